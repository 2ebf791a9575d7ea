{{- if .Values.serviceMonitor.enabled }}
{{- $endpoint := dict "port" "metrics" "scheme" (ternary "https" "http" .Values.metrics.tls) "interval" .Values.serviceMonitor.interval }}
{{- /* Prometheus would otherwise store each counter's created timestamp as a second series. */}}
{{- $_ := set $endpoint "metricRelabelings" (list (dict "sourceLabels" (list "__name__") "regex" "churn_.+_created" "action" "drop")) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "churn-exporter.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "churn-exporter.labelsWith" (list . .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "churn-exporter.selectorLabels" . | nindent 6 }}
  endpoints:
    # Without honorLabels, every write would carry the exporter's own namespace.
    - honorLabels: true
      {{- mergeOverwrite $endpoint (.Values.serviceMonitor.endpoint | default dict) | toYaml | nindent 6 }}
{{- end }}
