{{- if .Values.admission.enabled }}
{{- $admission := .Values.admission }}
{{- $secret := include "churn-exporter.admissionSecret" . }}
{{- $annotations := deepCopy ($admission.annotations | default dict) }}
{{- $caBundle := b64enc $admission.certificate.caBundle }}
{{- if eq $admission.certificate.source "certManager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace $secret) }}
{{- else if eq $admission.certificate.source "generated" }}
{{- /* The Secret shares this file with the webhook because each call makes a different CA. */}}
{{- $data := include "churn-exporter.generatedCertificate" . | fromYaml }}
{{- $caBundle = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "churn-exporter.labels" . | nindent 4 }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
---
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "churn-exporter.globalName" . }}
  labels:
    {{- include "churn-exporter.labels" . | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
  # ChurnWebhookFailing finds the webhook by the first and last parts of this name.
  - name: no-op-writes.{{ include "churn-exporter.serviceHost" . }}
    admissionReviewVersions: [v1]
    sideEffects: None
    # These cannot be configured, because the webhook must never refuse a write or delay it for long.
    failurePolicy: Ignore
    timeoutSeconds: 1
    clientConfig:
      service:
        name: {{ include "churn-exporter.fullname" . }}
        namespace: {{ .Release.Namespace | quote }}
        path: /admission
        port: 443
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      {{- /* GKE calls the scope "*" unsafe, so cluster-scoped resources have rules of their own. */}}
      {{- range $scope := empty .Values.watch.namespaces | ternary (list "Namespaced" "Cluster") (list "Namespaced") }}
      {{- range include "churn-exporter.webhookRules" $ | fromJsonArray }}
      {{- $resources := list }}
      {{- range .resources }}
      {{- $resources = concat $resources (list . (print . "/status") (print . "/scale")) }}
      {{- end }}
      - operations: [UPDATE]
        scope: {{ $scope }}
        apiVersions: ["*"]
        apiGroups:
          {{- toYaml .apiGroups | nindent 10 }}
        resources:
          {{- toYaml $resources | nindent 10 }}
      {{- end }}
      {{- end }}
    {{- /* kube-node-lease holds only Leases, which are never sent, but GKE looks for its name. */}}
    {{- $excluded := append ($admission.excludeNamespaces | default list) "kube-node-lease" }}
    {{- if $admission.excludeOwnNamespace }}
    {{- $excluded = append $excluded .Release.Namespace }}
    {{- end }}
    {{- /* A namespace in watch.namespaces is never excluded, or a release that watches only its own would be sent nothing. */}}
    {{- range .Values.watch.namespaces }}
    {{- $excluded = without $excluded . }}
    {{- end }}
    {{- with include "churn-exporter.namespaceSelector" (list . $excluded) }}
    {{- . | nindent 4 }}
    {{- end }}
    matchConditions:
      # A review holds the whole object, and leader election must never wait for a webhook.
      - name: not-secrets-or-leases
        expression: >-
          !({{ include "churn-exporter.celResource" . }} in ["secrets", "leases.coordination.k8s.io"])
      {{- with include "churn-exporter.celExcluded" . }}
      - name: not-excluded
        expression: >-
          !{{ . }}
      {{- end }}
      - name: not-dry-run
        expression: "!has(request.dryRun) || !request.dryRun"
      - name: unchanged{{ if $admission.realUpdates }}-or-listed{{ end }}
        expression: >-
          {{- with $admission.realUpdates }}
          {{ include "churn-exporter.celResource" $ }} in {{ toJson . }} ||
          {{- end }}
          object == oldObject
{{- end }}
