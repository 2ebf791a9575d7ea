package model

import (
	"slices"
	"strings"
)

// components are the names under which Kubernetes' own programs write: their field managers, those of
// distributions that run them in one binary, and the names that admission gives their users.
var components = []string{
	"kube-controller-manager", "kube-scheduler", "kubelet", "kube-apiserver", "apiserver", "k3s", "kubelite",
	// The one controller that applies under a manager name of its own.
	"clusterrole-aggregation-controller",
}

// controllerAccounts are the service accounts of kube-controller-manager 1.34. They
// are listed by name because other people's controllers live in kube-system too.
var controllerAccounts = []string{
	"attachdetach-controller", "certificate-controller", "clusterrole-aggregation-controller", "cronjob-controller",
	"daemon-set-controller", "deployment-controller", "disruption-controller", "endpoint-controller",
	"endpointslice-controller", "endpointslicemirroring-controller", "ephemeral-volume-controller", "expand-controller",
	"generic-garbage-collector", "horizontal-pod-autoscaler", "job-controller", "legacy-service-account-token-cleaner",
	"namespace-controller", "node-controller", "persistent-volume-binder", "pod-garbage-collector",
	"pv-protection-controller", "pvc-protection-controller", "replicaset-controller", "replication-controller",
	"resource-claim-controller", "resourcequota-controller", "root-ca-cert-publisher", "route-controller",
	"selinux-warning-controller", "service-account-controller", "service-cidrs-controller", "service-controller",
	"statefulset-controller", "ttl-after-finished-controller", "ttl-controller",
	"validatingadmissionpolicy-status-controller", "volumeattributesclass-protection-controller",
}

// IsControlPlane reports whether a controller is part of Kubernetes itself.
func IsControlPlane(controller string) bool {
	if account, ok := strings.CutPrefix(controller, "sa:kube-system/"); ok {
		return slices.Contains(controllerAccounts, account)
	}
	return slices.Contains(components, controller)
}
