apiVersion: example.com/v1
kind: Widget
metadata: {name: web}
spec: {replicas: {{ .Release.Revision }}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {clusterIP: None, ports: [{port: 80}]}
{{- if .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
{{- end }}
