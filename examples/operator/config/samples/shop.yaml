apiVersion: web.example.com/v1
kind: Website
metadata:
  name: shop
spec:
  html: Open
  replicas: 1
  closed: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: directory
data:
  blog: /blog
