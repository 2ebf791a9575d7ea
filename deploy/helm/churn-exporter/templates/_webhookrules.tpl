{{/*
Which resources the webhook is called for. Only discovery can resolve a short name
such as `deploy`, so a resource that may match is sent, and the exporter ignores it if it does not.
*/}}

{{/* The plural of every core resource that can be updated, as a JSON array. */}}
{{- define "churn-exporter.corePlurals" -}}
{{- concat (include "churn-exporter.coreResources" . | fromJsonArray) (list "events" "namespaces" "nodes" "persistentvolumes" "secrets") | uniq | toJson -}}
{{- end -}}

{{/*
Takes (list $ GROUP CORE_RESOURCE), one of the two empty. Yields nothing if
watch.resources cannot select it. Outside the core group only the group is
compared, since `sts.apps` looks as much like a plural as `statefulsets.apps`.
*/}}
{{- define "churn-exporter.mayBeWatched" -}}
{{- $group := index . 1 -}}
{{- $resource := last . -}}
{{- $core := include "churn-exporter.corePlurals" (first .) | fromJsonArray -}}
{{- range (first .).Values.watch.resources | default (list "*") -}}
{{- $parts := splitList "." (lower .) -}}
{{- $qualifier := rest $parts | join "." -}}
{{- $unversioned := regexReplaceAll "^v[0-9][a-z0-9]*([.]|$)" $qualifier "" -}}
{{- if has (lower .) $core -}}
{{- if eq (lower .) $resource }}yes{{ end -}}
{{- else if or (not $unversioned) (regexMatch "[*?[]" $qualifier) (has $group (list $qualifier $unversioned | compact)) -}}
yes
{{- else if and (regexMatch "[*?[]" (first $parts)) (hasSuffix (print "." $qualifier) $group) -}}
yes
{{- end -}}
{{- end -}}
{{- end -}}

{{/*
apiGroups and resources pairs, as a JSON array: admission.rules, or else what is both
granted and watched. GKE flags a webhook on the resources that keep a cluster running,
so those are left out. Autopilot refuses a wildcard of groups, so the groups are listed by name.
*/}}
{{- define "churn-exporter.webhookRules" -}}
{{- $rules := .Values.admission.rules | default list -}}
{{- if not $rules -}}
{{- $core := without (include "churn-exporter.coreResources" . | fromJsonArray) "nodes" "persistentvolumes" -}}
{{- range $granted := include "churn-exporter.scope" . | fromJsonArray -}}
{{- $candidates := .apiGroups -}}
{{- if has "*" $candidates -}}
{{- $candidates = prepend (include "churn-exporter.groups" $ | fromJsonArray) "" -}}
{{- end -}}
{{- $resources := list -}}
{{- range has "" $candidates | ternary $core list -}}
{{- if and (or (has . $granted.resources) (has "*" $granted.resources)) (include "churn-exporter.mayBeWatched" (list $ "" .)) -}}
{{- $resources = append $resources . -}}
{{- end -}}
{{- end -}}
{{- with $resources }}{{ $rules = append $rules (dict "apiGroups" (list "") "resources" .) }}{{ end -}}
{{- $groups := list -}}
{{- range without $candidates "" "authentication.k8s.io" "authorization.k8s.io" "certificates.k8s.io" "coordination.k8s.io" -}}
{{- if include "churn-exporter.mayBeWatched" (list $ . "") }}{{ $groups = append $groups . }}{{ end -}}
{{- end -}}
{{- with $groups }}{{ $rules = append $rules (dict "apiGroups" . "resources" $granted.resources) }}{{ end -}}
{{- end -}}
{{- end -}}
{{- toJson $rules -}}
{{- end -}}

{{/* A CEL test for watch.excludeResources, or nothing. A webhook rule cannot exclude a resource. */}}
{{- define "churn-exporter.celExcluded" -}}
{{- $core := include "churn-exporter.corePlurals" . | fromJsonArray -}}
{{- $patterns := list -}}
{{- range .Values.watch.excludeResources -}}
{{- $name := lower . -}}
{{- if regexMatch "^[a-z0-9.*?-]+$" $name -}}
{{- $pattern := $name | replace "." "[.]" | replace "*" ".*" | replace "?" "." -}}
{{- /* A bare name means the core group's, or else that plural in every group. */ -}}
{{- if not (or (contains "." $name) (has $name $core)) -}}
{{- $pattern = print ($name | replace "*" "[^.]*" | replace "?" "[^.]") "([.].*)?" -}}
{{- end -}}
{{- $patterns = append $patterns $pattern -}}
{{- end -}}
{{- end -}}
{{- with $patterns -}}
{{- include "churn-exporter.celResource" $ }}.matches("^({{ join "|" . }})$")
{{- end -}}
{{- end -}}
