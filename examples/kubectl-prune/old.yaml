apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  labels: {app: demo}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: retired
  labels: {app: demo}
