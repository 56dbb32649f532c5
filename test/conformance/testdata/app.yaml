apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: demo}}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: main, image: "web:1", ports: [{containerPort: 80}]}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: web, labels: {app: demo}}
spec: {color: red}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web, labels: {app: demo}}
