{{/*
The container's resources, without the default memory limit if the user's request is above it.
Helm merges the two, and the API server refuses a request above its limit.
*/}}
{{- define "churn-exporter.resources" -}}
{{- $resources := deepCopy (.Values.resources | default dict) -}}
{{- $request := toString ($resources.requests | default dict).memory -}}
{{- $unit := regexFind "[A-Za-z]*$" $request -}}
{{- $factor := get (dict "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776) $unit | default 1 -}}
{{- if and (eq (toString ($resources.limits | default dict).memory) "512Mi") (gt (mulf (trimSuffix $unit $request) $factor) 536870912.0) -}}
{{- $_ := unset $resources.limits "memory" -}}
{{- if not $resources.limits -}}
{{- $_ := unset $resources "limits" -}}
{{- end -}}
{{- end -}}
{{- toYaml $resources -}}
{{- end -}}
