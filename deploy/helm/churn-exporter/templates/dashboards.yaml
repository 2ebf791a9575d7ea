{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "churn-exporter.globalName" $ }}-{{ base $path | trimPrefix "churn-" | trimSuffix ".json" }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "churn-exporter.labelsWith" (list $ $.Values.dashboards.labels) | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The label, as it stands in a matcher, a list of labels or a legend. */}}
  {{- regexReplaceAll `([({] ?|, )namespace(=~|[,)}])` ($.Files.Glob $path).AsConfig (printf "${1}%s${2}" (include "churn-exporter.namespaceLabel" $)) | nindent 2 }}
{{- end }}
{{- end }}
