apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  labels:
    app: demo
data:
  greeting: "grüß dich 🙂"
  since: 2024-01-02
  script: |
    echo a/b
    ---
    # kept
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels:
    app: demo
spec:
  replicas: 2
  paused: true
  selector:
    matchLabels:
      app: demo
  template:
    metadata:
      labels:
        app: demo
    spec:
      containers:
        - name: web
          image: web:1.10
          resources:
            limits:
              cpu: 0.5
      volumes:
        - name: config
          configMap:
            name: web
            defaultMode: 420
