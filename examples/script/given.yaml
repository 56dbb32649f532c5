apiVersion: v1
kind: ConfigMap
metadata:
  name: preview-17
  labels: {expired: "true"}
