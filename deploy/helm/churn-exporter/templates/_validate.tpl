{{/* Mistakes that involve several values. values.schema.json catches the rest. */}}
{{- define "churn-exporter.validate" -}}
{{- $v := .Values -}}
{{- if and $v.ui.expose (not $v.ui.enabled) -}}
{{- fail "ui.expose needs ui.enabled" -}}
{{- end -}}
{{- if and $v.ui.expose (not $v.ui.webConfigSecret) -}}
{{- fail "ui.expose needs ui.webConfigSecret: the UI shows object contents, so it is not opened without authentication" -}}
{{- end -}}
{{- if and $v.metrics.tls (not $v.metrics.webConfigSecret) -}}
{{- fail "metrics.tls needs metrics.webConfigSecret, which holds the certificate" -}}
{{- end -}}
{{- if ne 3 (list (int $v.metrics.port) (int $v.ui.port) (int $v.admission.port) | uniq | len) -}}
{{- fail "metrics.port, ui.port and admission.port must differ" -}}
{{- end -}}
{{- if and (not $v.serviceAccount.create) (not $v.serviceAccount.name) -}}
{{- fail "serviceAccount.create=false needs serviceAccount.name" -}}
{{- end -}}
{{- if and $v.rbac.wildcard $v.rbac.deniedGroups -}}
{{- fail "rbac.wildcard grants every group, so it cannot honour rbac.deniedGroups: use watch.excludeResources to stop watching a group" -}}
{{- end -}}
{{- if and $v.rbac.rules (or $v.rbac.wildcard $v.rbac.extraGroups $v.rbac.deniedGroups) -}}
{{- fail "rbac.rules replaces the generated rules, so it cannot be combined with rbac.wildcard, rbac.extraGroups or rbac.deniedGroups" -}}
{{- end -}}
{{- range list "secrets" "events" -}}
{{- if and (has . ($v.watch.resources | default list)) (not (get $v.watch .)) -}}
{{- fail (printf "watch.resources names %s, which also needs watch.%s=true" . .) -}}
{{- end -}}
{{- end -}}
{{- range $key, $value := ($v.config | default dict).thresholds -}}
{{- if not (kindIs "map" $value) -}}
{{- include "churn-exporter.validateDuration" (list $key $value (eq $key "minSpan" | ternary 0 1)) -}}
{{- else if $value.within -}}
{{- include "churn-exporter.validateDuration" (list (print $key ".within") $value.within 1) -}}
{{- end -}}
{{- end -}}
{{- if $v.admission.enabled -}}
{{- $rules := include "churn-exporter.webhookRules" . | fromJsonArray -}}
{{- if not $rules -}}
{{- fail "the webhook would be sent nothing: name its resources in admission.rules, or their groups in rbac.extraGroups" -}}
{{- end -}}
{{- $sentFromCore := list -}}
{{- range $rules -}}
{{- if or (has "" .apiGroups) (has "*" .apiGroups) }}{{ $sentFromCore = concat $sentFromCore .resources }}{{ end -}}
{{- end -}}
{{- range $v.admission.realUpdates -}}
{{- if has . (list "secrets" "leases" "leases.coordination.k8s.io") -}}
{{- fail (printf "admission.realUpdates names %s, which the webhook is never sent" .) -}}
{{- else if not (contains "." .) -}}
{{- if not (has . (include "churn-exporter.corePlurals" $ | fromJsonArray)) -}}
{{- fail (printf "admission.realUpdates names %s, which is no core resource: give the plural and the group, as in deployments.apps" .) -}}
{{- else if not (or (has . $sentFromCore) (has "*" $sentFromCore)) -}}
{{- fail (printf "admission.realUpdates names %s, which the webhook's rules leave out: see admission.rules" .) -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- with $v.admission.certificate -}}
{{- if ne (eq .source "existingSecret") (not (empty .existingSecret)) -}}
{{- fail "admission.certificate.existingSecret and admission.certificate.source=existingSecret must be set together" -}}
{{- end -}}
{{- if and .existingSecret (not .caBundle) (not (omit ($v.admission.annotations | default dict) "admissions.enforcer/disabled")) -}}
{{- fail "admission.certificate.existingSecret needs admission.certificate.caBundle, or admission.annotations for a CA injector" -}}
{{- end -}}
{{- if and .caBundle (not .existingSecret) -}}
{{- fail "admission.certificate.caBundle is used only with admission.certificate.source=existingSecret" -}}
{{- end -}}
{{- if and .issuerRef (ne .source "certManager") -}}
{{- fail "admission.certificate.issuerRef is used only with admission.certificate.source=certManager" -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- if and $v.auditPolicy.enabled (semverCompare "<1.30-0" .Capabilities.KubeVersion.Version) -}}
{{- fail "auditPolicy.enabled needs Kubernetes 1.30, for ValidatingAdmissionPolicy v1" -}}
{{- end -}}
{{- end -}}

{{/* Takes (list KEY DURATION LEAST_SECONDS). A schema cannot compare durations, and Helm parses one only to add it to a date. */}}
{{- define "churn-exporter.validateDuration" -}}
{{- $epoch := toDate "2006-01-02T15:04:05Z07:00" "1970-01-01T00:00:00Z" -}}
{{- $seconds := mustDateModify (index . 1) $epoch | unixEpoch | int -}}
{{- if or (lt $seconds (last .)) (gt $seconds 86400) -}}
{{- fail (printf "config.thresholds.%s must be from %ds to 24h" (first .) (last .)) -}}
{{- end -}}
{{- end -}}
