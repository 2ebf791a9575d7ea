{{- if .Values.rbac.create }}
{{- $scope := include "churn-exporter.scope" . | fromJsonArray }}
{{- with include "churn-exporter.keptCore" (list . (include "churn-exporter.optIns" . | fromJsonArray)) | fromJsonArray }}
{{- $scope = append $scope (dict "apiGroups" (list "") "resources" .) }}
{{- end }}
{{- $name := include "churn-exporter.globalName" . }}
{{- /* The empty namespace stands for the whole cluster. */}}
{{- range $namespace := .Values.watch.namespaces | default (list "") }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "churn-exporter.labels" $ | nindent 4 }}
rules:
  {{- range $scope }}
  - verbs: [list, watch]
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "churn-exporter.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "churn-exporter.serviceAccountName" $ }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
