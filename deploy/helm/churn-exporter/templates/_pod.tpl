{{/* The chart's volumes, as a JSON array. Each is mounted at /etc/churn-exporter/NAME. */}}
{{- define "churn-exporter.volumes" -}}
{{- /* The configuration is mounted even when it is empty, so that adding the first entry does not restart the Pod. */ -}}
{{- $volumes := list (dict "name" "values-config" "configMap" (dict "name" (include "churn-exporter.fullname" .))) -}}
{{- range $name, $secret := dict
  "metrics" .Values.metrics.webConfigSecret
  "ui" (and .Values.ui.enabled .Values.ui.webConfigSecret)
  "admission" (and .Values.admission.enabled (include "churn-exporter.admissionSecret" .)) -}}
{{- if $secret -}}
{{- $volumes = append $volumes (dict "name" $name "secret" (dict "secretName" $secret)) -}}
{{- end -}}
{{- end -}}
{{- toJson $volumes -}}
{{- end -}}

{{- define "churn-exporter.podAnnotations" -}}
{{- $annotations := dict -}}
{{- /* With both annotations and a ServiceMonitor, some set-ups would scrape the Pod twice. */ -}}
{{- if and .Values.metrics.scrapeAnnotations (not .Values.serviceMonitor.enabled) -}}
{{- $annotations = dict
  "prometheus.io/scrape" "true"
  "prometheus.io/port" (.Values.metrics.port | int | toString)
  "prometheus.io/scheme" (ternary "https" "http" .Values.metrics.tls) -}}
{{- end -}}
{{- with mergeOverwrite $annotations (.Values.podAnnotations | default dict) }}{{ toYaml . }}{{ end -}}
{{- end -}}

{{/* Takes (list $ PROBE PATH). A probe that has its own handler is not changed. */}}
{{- define "churn-exporter.probe" -}}
{{- $probe := index . 1 | default dict | deepCopy -}}
{{- if not (pick $probe "httpGet" "tcpSocket") -}}
{{- $_ := set $probe "httpGet" (dict "path" (last .) "port" "metrics" "scheme" (ternary "HTTPS" "HTTP" (first .).Values.metrics.tls)) -}}
{{- end -}}
{{- toYaml $probe -}}
{{- end -}}
