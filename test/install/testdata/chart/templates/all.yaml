apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  template:
    spec:
      containers:
        - name: manager
          args:
            - --level={{ required "level is needed" .Values.level }}
            - --workers={{ .Values.workers }}
            - --seen={{ len (lookup "v1" "Namespace" "" "default") }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: farewell
  annotations: {helm.sh/hook: pre-delete}
