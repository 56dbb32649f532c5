apiVersion: apps/v1
kind: Deployment
metadata:
  name: website-operator
  namespace: system
spec:
  selector:
    matchLabels: {app: website-operator}
  template:
    metadata:
      labels: {app: website-operator}
    spec:
      serviceAccountName: website-operator
      containers:
        - name: manager
          image: website-operator
          args: [--webhooks, --metrics-bind-address=:8080]
          volumeMounts:
            - {name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
      volumes:
        - name: certificate
          secret: {secretName: webhook-certificate}
