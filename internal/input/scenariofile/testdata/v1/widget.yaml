apiVersion: example.com/v1
kind: Widget
metadata: {name: big, namespace: team}
spec: {size: 9}
