apiVersion: v1
kind: Service
metadata:
  name: webhook-service
  namespace: system
spec:
  selector: {app: website-operator}
  ports:
    - {port: 443, targetPort: 9443}
