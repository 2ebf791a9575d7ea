{{/*
A quoted pattern for Kubernetes' own controllers, as field managers and as admission
names them. Accounts are spelled out because other people's controllers live in
kube-system too. A test holds it to the list in internal/model/controlplane.go.
*/}}
{{- define "churn-exporter.controlPlane" -}}
{{- $components := list
  "kube-controller-manager" "kube-scheduler" "kubelet" "kube-apiserver" "apiserver" "k3s" "kubelite" "clusterrole-aggregation-controller" -}}
{{- $controllers := list
  "attachdetach" "certificate" "clusterrole-aggregation" "cronjob" "daemon-set" "deployment" "disruption"
  "endpoint" "endpointslice" "endpointslicemirroring" "ephemeral-volume" "expand" "job" "namespace" "node"
  "pv-protection" "pvc-protection" "replicaset" "replication" "resource-claim" "resourcequota" "route"
  "selinux-warning" "service-account" "service-cidrs" "service" "statefulset" "ttl-after-finished" "ttl"
  "validatingadmissionpolicy-status" "volumeattributesclass-protection" -}}
{{- $others := list
  "generic-garbage-collector" "horizontal-pod-autoscaler" "legacy-service-account-token-cleaner"
  "persistent-volume-binder" "pod-garbage-collector" "root-ca-cert-publisher" -}}
"{{ join "|" $components }}|sa:kube-system/(({{ join "|" $controllers }})-controller|{{ join "|" $others }})"
{{- end -}}
