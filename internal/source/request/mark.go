package request

import "slices"

// IsNoOpMark reports whether the value of the audit annotation churn-exporter/no-op shows that the request was dropped.
//
// The chart's policy sets it to "true" when CEL finds object == oldObject. From Kubernetes 1.37, CEL compares
// the quantities in a built-in kind by value. A write that respells 1Gi as 1073741824 is then marked, although it is stored.
// Custom resources are compared as they are written. churntest has compared the versions, and sets "confirmed".
//
// The policy also marks a request whose first try ran on a stale copy of the object, so "true" can overcount under contention.
func (q *Request) IsNoOpMark(value string) bool {
	return value == "confirmed" || value == "true" && !q.mayWriteQuantity()
}

// The built-in API groups, and the resources of the core group, whose objects have quantities.
var (
	groupsWithQuantities        = []string{"apps", "autoscaling", "batch", "node.k8s.io", "resource.k8s.io", "storage.k8s.io"}
	coreResourcesWithQuantities = []string{
		"limitranges", "nodes", "persistentvolumeclaims", "persistentvolumes",
		"pods", "podtemplates", "replicationcontrollers", "resourcequotas",
	}
)

func (q *Request) mayWriteQuantity() bool {
	switch {
	case q.Subresource == "scale":
		return false
	case q.Group == "":
		return slices.Contains(coreResourcesWithQuantities, q.Resource)
	default:
		return slices.Contains(groupsWithQuantities, q.Group)
	}
}
