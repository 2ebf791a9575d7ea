apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "churn-exporter.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "churn-exporter.labels" . | nindent 4 }}
data:
  config.yaml: |
    {{- toYaml (.Values.config | default dict) | nindent 4 }}
