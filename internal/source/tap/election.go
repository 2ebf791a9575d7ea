package tap

import (
	"strconv"
	"strings"
	"time"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

// electionReason is that of the Event which a new leader records.
const electionReason = "LeaderElection"

// isElection tells leader election from a controller's work, given the object in the response.
func isElection(o model.Object, object rawjson.Value) bool {
	switch {
	case o.IsEvent():
		return object.Get("reason").Text() == electionReason
	case o.Group == "" && (o.Resource == "configmaps" || o.Resource == "endpoints"):
		return lockAnnotation(object).Exists()
	default:
		return request.IsLeaderLease(o)
	}
}

// sendsElectionEvent looks at the request, in any encoding, because the response to a refused Event does not show its reason.
func (x *exchange) sendsElectionEvent() bool {
	return x.IsEvent() && strings.Contains(x.requestBody.Data, electionReason)
}

// lockAnnotation returns the lock on a ConfigMap or Endpoints, which clients from before Leases use.
func lockAnnotation(object rawjson.Value) rawjson.Value {
	return object.Get("metadata").Get("annotations").Get("control-plane.alpha.kubernetes.io/leader")
}

// leaseDuration returns how long a lock lasts, or zero if nobody holds it.
func leaseDuration(lock rawjson.Value) time.Duration {
	record := lock.Get("spec")
	if annotation := lockAnnotation(lock); annotation.Exists() {
		record, _ = rawjson.Parse(annotation.Text()) // One that is not JSON has no holder.
	}
	seconds, err := strconv.Atoi(record.Get("leaseDurationSeconds").Text())
	if err != nil || record.Get("holderIdentity").Text() == "" {
		return 0
	}
	return time.Duration(seconds) * time.Second
}
