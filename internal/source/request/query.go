package request

import (
	"net/http"
	"net/url"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/model"
)

// IsQuery reports whether a request counts as a model.Query: a GET, LIST or watch of objects, an access review
// or a token request. The reads of a Lease in leader election do not count, nor does a request that was not answered or not authenticated.
func IsQuery(q *model.Query, status Status) bool {
	if q.Resource == "" || status.isServerFault() && !status.isOverload() {
		return false
	}
	switch q.Verb {
	case "get":
		return ReturnsObject(q.Subresource) && !IsLeaderLease(q.Object)
	case "list", "watch":
		return true
	case "create":
		return isReview(q.Group) || q.Resource == "serviceaccounts" && q.Subresource == "token"
	}
	return false
}

// IsPartial returns model.Query's IsPartial. Clients are meant to ask for the next page, and to retry what the server failed.
func IsPartial(parameters url.Values, status Status) bool {
	return parameters.Get("continue") != "" || status.isOverload()
}

func (s Status) isOverload() bool {
	return s.isServerFault() && (s.Code == http.StatusTooManyRequests || s.Code >= http.StatusInternalServerError)
}

// SelectorHash returns model.Query's Selector. Only the hash is kept, because a selector may hold any text.
func SelectorHash(parameters url.Values) uint64 {
	labels := parameters.Get("labelSelector")
	fields := parameters.Get("fieldSelector")
	if labels == "" && fields == "" {
		return 0
	}
	return xxhash.Sum64String(labels + "\x00" + fields)
}

// ReturnsObject reports whether a GET of the subresource returns a stored object, unlike a log or a proxy.
func ReturnsObject(subresource string) bool {
	return subresource == "" || subresource == "status" || subresource == "scale"
}

// IsLeaderLease reports whether an object serves leader election. The nodes' Leases are heartbeats, and do not.
func IsLeaderLease(o model.Object) bool {
	return o.Group == "coordination.k8s.io" && o.Namespace != "kube-node-lease"
}

// isReview reports whether the API group holds questions that are sent as creations.
func isReview(group string) bool {
	return group == "authorization.k8s.io" || group == "authentication.k8s.io"
}
