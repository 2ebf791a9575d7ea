{{/* The container's arguments, one a line. */}}
{{- define "churn-exporter.args" -}}
{{- $watch := .Values.watch -}}
{{- $resources := $watch.resources -}}
{{- with include "churn-exporter.optIns" . | fromJsonArray -}}
{{- $resources = concat ($resources | default (list "*")) . | uniq -}}
{{- end -}}
{{- /* A denied group is excluded too, or it would be reported as forbidden for ever. */ -}}
{{- $excluded := $watch.excludeResources | default list -}}
{{- range .Values.rbac.deniedGroups -}}
{{- $excluded = append $excluded (print "*." .) -}}
{{- end -}}
serve
--web.listen-address=:{{ .Values.metrics.port }}
{{- if .Values.metrics.webConfigSecret }}
--web.config.file=/etc/churn-exporter/metrics/web-config.yaml
{{- end }}
{{- if .Values.ui.enabled }}
--ui.listen-address={{ if not .Values.ui.expose }}127.0.0.1{{ end }}:{{ .Values.ui.port }}
{{- if .Values.ui.webConfigSecret }}
--ui.config.file=/etc/churn-exporter/ui/web-config.yaml
{{- end }}
{{- if .Values.ui.showValues }}
--show-values
{{- end }}
{{- else }}
--ui.listen-address=
{{- end }}
{{- if .Values.admission.enabled }}
--admission.listen-address=:{{ .Values.admission.port }}
--admission.tls-cert-file=/etc/churn-exporter/admission/tls.crt
--admission.tls-key-file=/etc/churn-exporter/admission/tls.key
{{- end }}
{{- with $watch.namespaces }}
--namespaces={{ join "," . }}
{{- end }}
{{- with $watch.excludeNamespaces }}
--exclude-namespaces={{ join "," . }}
{{- end }}
{{- with $resources }}
--resources={{ join "," . }}
{{- end }}
{{- with $excluded }}
--exclude-resources={{ join "," . }}
{{- end }}
--config=/etc/churn-exporter/values-config/config.yaml
--log.level={{ .Values.log.level }}
--log.format={{ .Values.log.format }}
{{- end -}}
