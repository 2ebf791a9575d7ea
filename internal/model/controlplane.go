package model

import (
	"slices"
	"strings"
)

// The lists follow the source of Kubernetes 1.38: the FieldManager options under pkg/, the client names in
// cmd/kube-controller-manager, and the roles in plugin/pkg/auth/authorizer/rbac/bootstrappolicy.
// After an edit, run `make generate`, which gives them to the alerts.

var controlPlaneManagers = []string{
	// Kubernetes' own programs, as field managers and as admission names their users.
	"kube-controller-manager", "kube-scheduler", "kubelet", "kube-apiserver", "apiserver",
	// Distributions that run those programs in one binary.
	"k3s", "kubelite",
	// Parts of kube-apiserver that write under a field manager of their own.
	"api-priority-and-fairness-config-consumer-v1", "api-priority-and-fairness-config-producer-v1",
	"kubernetes-service-cidr-controller",
	// Parts of kube-controller-manager that do.
	"ResourceClaimController", "clusterrole-aggregation-controller", "device-taint-eviction-controller",
	"evictionrequest-controller", "imperative-eviction-responder-controller", "service-cidr-controller",
	"storage-version-migrator-controller", "migration-runner-controller", "validatingadmissionpolicy-status",
}

// controlPlaneAccounts are listed by name because other people's controllers live in kube-system too.
var controlPlaneAccounts = []string{
	"attachdetach-controller", "bootstrap-signer", "certificate-controller", "cloud-provider",
	"clusterrole-aggregation-controller", "cronjob-controller", "daemon-set-controller", "deployment-controller",
	"device-taint-eviction-controller", "disruption-controller", "endpoint-controller", "endpointslice-controller",
	"endpointslicemirroring-controller", "ephemeral-volume-controller", "evictionrequest-controller", "expand-controller",
	"generic-garbage-collector", "horizontal-pod-autoscaler", "imperative-eviction-responder-controller", "job-controller",
	"kube-apiserver-serving-clustertrustbundle-publisher", "kube-service-serving-signer",
	"legacy-service-account-token-cleaner", "namespace-controller", "node-controller", "persistent-volume-binder",
	"pod-garbage-collector", "podcertificaterequestcleaner", "podgroup-protection-controller", "pv-protection-controller",
	"pvc-protection-controller", "replicaset-controller", "replication-controller", "resource-claim-controller",
	"resourcepoolstatusrequest-controller", "resourcequota-controller", "root-ca-cert-publisher", "route-controller",
	"selinux-warning-controller", "service-account-controller", "service-cidrs-controller", "service-controller",
	"statefulset-controller", "storage-version-garbage-collector", "storage-version-migrator-controller", "token-cleaner",
	"ttl-after-finished-controller", "ttl-controller", "validatingadmissionpolicy-status-controller",
	"volumeattributesclass-protection-controller",
}

// ControlPlaneNames returns the field managers of Kubernetes itself, and its service accounts in kube-system.
func ControlPlaneNames() (managers, accounts []string) {
	return slices.Clone(controlPlaneManagers), slices.Clone(controlPlaneAccounts)
}

// IsControlPlane reports whether a controller is part of Kubernetes itself.
func IsControlPlane(controller string) bool {
	if account, ok := strings.CutPrefix(controller, "sa:kube-system/"); ok {
		return slices.Contains(controlPlaneAccounts, account)
	}
	return slices.Contains(controlPlaneManagers, controller)
}
