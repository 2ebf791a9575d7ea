package model

import "time"

// State is how the watch on a resource is doing.
type State string

// The values of the state label.
const (
	Syncing   State = "syncing"
	Watching  State = "watching"
	Forbidden State = "forbidden"
	Failing   State = "failing"
)

// Coverage describes the watch on one resource. With one watch per namespace,
// State is the worst of them.
type Coverage struct {
	Group, Version, Resource, Kind string
	Namespaced                     bool
	// ClusterWide is true when no namespace filter hides any object of the resource.
	ClusterWide bool
	State       State
	// Reason is the last error, for the forbidden and failing states.
	Reason string
	// DeniedIn lists the namespaces that need a Role. It is empty when the
	// resource needs a ClusterRole.
	DeniedIn []string
	// Since is the time from which writes have been seen, those of the past included. It is zero until there is one.
	Since   time.Time
	Objects int
	// Evicted counts those of the Objects whose contents were evicted for lack of memory.
	Evicted int
	// Gaps counts objects that changed unseen across a relist. It only grows.
	Gaps uint64
}

// ShedReason says why something was thrown away before it was counted.
type ShedReason string

// The values of the reason label.
const (
	// ShedOversize is an object past the limits on size or nesting.
	ShedOversize ShedReason = "oversize"
	// ShedAdmissionQueue is a review that found the admission queue full.
	ShedAdmissionQueue ShedReason = "admission_queue"
	// ShedAdmissionBody is a review that was too large or unreadable.
	ShedAdmissionBody ShedReason = "admission_body"
	// ShedTapQueue is a body or a watch event that the tap forwarded, and had no room to analyse.
	ShedTapQueue ShedReason = "tap_queue"
	// ShedTapStalled is a response that the tap ended because its client had stopped reading.
	ShedTapStalled ShedReason = "tap_stalled"
	// ShedWakeKinds is an event of one more kind than the analysis of wakes has room for.
	ShedWakeKinds ShedReason = "wake_kinds"
)

// ShedReasons lists every reason, so that each series can start at zero.
func ShedReasons() []ShedReason {
	return []ShedReason{ShedOversize, ShedAdmissionQueue, ShedAdmissionBody, ShedTapQueue, ShedTapStalled, ShedWakeKinds}
}
