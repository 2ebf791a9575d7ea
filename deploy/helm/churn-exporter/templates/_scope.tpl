{{/*
What the exporter may see. RBAC and the webhook both follow it, so that by default
the webhook is never sent an object that the service account may not list.
Each template yields a JSON array.
*/}}

{{/* The core group is granted by name, because its wildcard would include Secrets. */}}
{{- define "churn-exporter.coreResources" -}}
{{- $names := list "configmaps" "endpoints" "limitranges" "persistentvolumeclaims" "pods" "podtemplates" "replicationcontrollers" "resourcequotas" "serviceaccounts" "services" -}}
{{- if not .Values.watch.namespaces -}}
{{- $names = concat $names (list "namespaces" "nodes" "persistentvolumes") -}}
{{- end -}}
{{- sortAlpha $names | toJson -}}
{{- end -}}

{{/* Every API group but the core group, the denied ones and their subgroups. */}}
{{- define "churn-exporter.groups" -}}
{{- /* Every cluster serves this group, but Helm's offline list lacks it. */ -}}
{{- $found := append (.Values.rbac.extraGroups | default list) "apiregistration.k8s.io" -}}
{{- range .Capabilities.APIVersions -}}
{{- /* Entries read "v1", "v1/Pod", "apps/v1" or "apps/v1/Deployment". A kind starts with a capital. */ -}}
{{- if regexMatch "^[^/]+/[a-z]" . -}}
{{- $found = append $found (splitList "/" . | first) -}}
{{- end -}}
{{- end -}}
{{- $groups := list -}}
{{- range $group := without (uniq $found) "events.k8s.io" -}}
{{- $denied := false -}}
{{- range $.Values.rbac.deniedGroups -}}
{{- $denied = or $denied (eq $group .) (hasSuffix (print "." .) $group) -}}
{{- end -}}
{{- if not $denied -}}
{{- $groups = append $groups $group -}}
{{- end -}}
{{- end -}}
{{- sortAlpha $groups | toJson -}}
{{- end -}}

{{/* Pairs of apiGroups and resources. The opt-in Secrets and Events are added in rbac.yaml, so that they do not reach the webhook. */}}
{{- define "churn-exporter.scope" -}}
{{- if .Values.rbac.rules -}}
{{- toJson .Values.rbac.rules -}}
{{- else if .Values.rbac.wildcard -}}
{{- dict "apiGroups" (list "*") "resources" (list "*") | list | toJson -}}
{{- else -}}
{{- $scope := include "churn-exporter.groupRules" . | fromJsonArray -}}
{{- with include "churn-exporter.keptCore" (list . (include "churn-exporter.coreResources" . | fromJsonArray)) | fromJsonArray -}}
{{- $scope = prepend $scope (dict "apiGroups" (list "") "resources" .) -}}
{{- end -}}
{{- toJson $scope -}}
{{- end -}}
{{- end -}}

{{/* Resources that are neither granted nor watched unless switched on. */}}
{{- define "churn-exporter.optIns" -}}
{{- $names := list -}}
{{- if .Values.watch.secrets }}{{ $names = append $names "secrets" }}{{ end -}}
{{- if .Values.watch.events }}{{ $names = append $names "events" }}{{ end -}}
{{- toJson $names -}}
{{- end -}}
