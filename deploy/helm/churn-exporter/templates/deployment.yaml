{{- include "churn-exporter.validate" . }}
{{- $volumes := include "churn-exporter.volumes" . | fromJsonArray }}
{{- $mounts := list }}
{{- range $volumes }}
{{- $mounts = append $mounts (dict "name" .name "mountPath" (print "/etc/churn-exporter/" .name) "readOnly" true) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "churn-exporter.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "churn-exporter.labels" . | nindent 4 }}
spec:
  # A second Pod would count every stored write again and take half of the webhook's calls.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "churn-exporter.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "churn-exporter.labelsWith" (list . .Values.podLabels) | nindent 8 }}
      {{- with include "churn-exporter.podAnnotations" . }}
      annotations:
        {{- . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "churn-exporter.serviceAccountName" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- range $field, $value := dict
        "securityContext" .Values.podSecurityContext
        "imagePullSecrets" .Values.imagePullSecrets
        "priorityClassName" .Values.priorityClassName
        "nodeSelector" .Values.nodeSelector
        "tolerations" .Values.tolerations
        "affinity" .Values.affinity
        "volumes" (concat $volumes (.Values.extraVolumes | default list)) }}
      {{- with $value }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: churn-exporter
          image: {{ include "churn-exporter.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- concat (include "churn-exporter.args" . | splitList "\n") (.Values.extraArgs | default list) | toYaml | nindent 12 }}
          ports:
            - name: metrics
              containerPort: {{ .Values.metrics.port }}
            {{- if .Values.ui.expose }}
            - name: ui
              containerPort: {{ .Values.ui.port }}
            {{- end }}
            {{- if .Values.admission.enabled }}
            - name: admission
              containerPort: {{ .Values.admission.port }}
            {{- end }}
          livenessProbe:
            {{- include "churn-exporter.probe" (list . .Values.livenessProbe "/healthz") | nindent 12 }}
          readinessProbe:
            {{- include "churn-exporter.probe" (list . .Values.readinessProbe "/readyz") | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- range $field, $value := dict
            "securityContext" .Values.securityContext
            "resources" (include "churn-exporter.resources" . | fromYaml)
            "env" .Values.extraEnv
            "volumeMounts" (concat $mounts (.Values.extraVolumeMounts | default list)) }}
          {{- with $value }}
          {{- dict $field . | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}
