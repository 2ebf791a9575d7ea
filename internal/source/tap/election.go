package tap

import (
	"time"

	"github.com/tidwall/gjson"

	"churn-exporter/internal/model"
)

const (
	electionReason = "LeaderElection"
	// leaderAnnotation holds the lock on a ConfigMap or Endpoints, in clients from before Leases.
	leaderAnnotation = `metadata.annotations.control-plane\.alpha\.kubernetes\.io/leader`
)

// isElection tells leader election from a controller's work, given the object that was answered.
func isElection(o model.Object, object []byte) bool {
	switch model.Qualified(o.Group, o.Resource) {
	case "leases.coordination.k8s.io", "leasecandidates.coordination.k8s.io":
		// Those of nodes are heartbeats, which monitors read.
		return o.Namespace != "kube-node-lease"
	case "configmaps", "endpoints":
		return gjson.GetBytes(object, leaderAnnotation).Exists()
	case "events", "events.events.k8s.io":
		return gjson.GetBytes(object, "reason").Str == electionReason
	}
	return false
}

// heldFor returns how long a lock lasts, or zero if nobody holds it.
func heldFor(lock []byte) time.Duration {
	holder := gjson.GetBytes(lock, "spec")
	if annotation := gjson.GetBytes(lock, leaderAnnotation); annotation.Exists() {
		holder = gjson.Parse(annotation.Str)
	}
	if holder.Get("holderIdentity").Str == "" {
		return 0
	}
	return time.Duration(holder.Get("leaseDurationSeconds").Int()) * time.Second
}
