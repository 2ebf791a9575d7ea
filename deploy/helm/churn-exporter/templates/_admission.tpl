{{/* Each certificate source has its own Secret, so that after a switch Helm and cert-manager never both own one. */}}
{{- define "churn-exporter.admissionSecret" -}}
{{- with .Values.admission.certificate -}}
{{- .existingSecret | default (printf "%s-%s" (include "churn-exporter.fullname" $) (eq .source "certManager" | ternary "admission-issued" "admission")) -}}
{{- end -}}
{{- end -}}

{{/* The name that the API server expects in the webhook's certificate. */}}
{{- define "churn-exporter.serviceHost" -}}
{{- include "churn-exporter.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{/* The generated Secret's data: what the cluster already holds, or else a new certificate. */}}
{{- define "churn-exporter.generatedCertificate" -}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "churn-exporter.admissionSecret" .)).data | default dict -}}
{{- if and (get $kept "ca.crt") (get $kept "tls.crt") (get $kept "tls.key") -}}
{{- pick $kept "ca.crt" "tls.crt" "tls.key" | toYaml -}}
{{- else -}}
{{- $host := include "churn-exporter.serviceHost" . -}}
{{- $ca := genCA "churn-exporter-ca" 3650 -}}
{{- $leaf := genSignedCert "churn-exporter" nil (list $host) 3650 $ca -}}
{{- dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) | toYaml -}}
{{- end -}}
{{- end -}}

{{/* Takes (list $ EXCLUDED_NAMESPACES). Yields nothing when every namespace matches. */}}
{{- define "churn-exporter.namespaceSelector" -}}
{{- $watch := (first .).Values.watch -}}
{{- $terms := list -}}
{{- with $watch.namespaces -}}
{{- $terms = append $terms (dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" .) -}}
{{- end -}}
{{- $excluded := last . -}}
{{- /* A label selector cannot express a glob. The exporter ignores what it is sent from those namespaces. */ -}}
{{- range $watch.excludeNamespaces -}}
{{- if not (regexMatch "[*?]" .) }}{{ $excluded = append $excluded . }}{{ end -}}
{{- end -}}
{{- with uniq $excluded -}}
{{- $terms = append $terms (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" .) -}}
{{- end -}}
{{- with $terms -}}
{{- dict "namespaceSelector" (dict "matchExpressions" .) | toYaml -}}
{{- end -}}
{{- end -}}

{{/* A CEL expression for the request's resource, spelled as kubectl does. */}}
{{- define "churn-exporter.celResource" -}}
(request.resource.group == "" ? request.resource.resource : request.resource.resource + "." + request.resource.group)
{{- end -}}
