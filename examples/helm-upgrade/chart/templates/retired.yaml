{{- if .Values.retired }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: retired
{{- end }}
