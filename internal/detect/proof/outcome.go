package proof

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/rawjson"
)

// outcome is how an object ceased to serve.
type outcome uint8

const (
	serving outcome = iota
	succeeded
	failed
	evicted
	deleted
)

// end is how a member ceased to serve.
type end struct {
	outcome outcome
	at      time.Time
	reason  string
	// by is the deleter, where a request showed it.
	by operation.Party
	// status is a hash of its last one, and statusBefore that of the member which it replaced.
	status, statusBefore uint64
}

// noteEnd follows what becomes of an object that was seen to be created.
func (all *families) noteEnd(op *operation.Operation) {
	if op.Verb == operation.Delete {
		if pile, ok := all.byKey.Get(pileKey(op)); ok {
			pile.remove()
		}
	}
	m, ok := all.members.Get(op.NameKey)
	if !ok || m.isDeleted {
		return
	}
	if m.end.outcome == serving {
		all.judgeEnd(op, m)
	}
	if op.Verb == operation.Delete {
		all.remove(op, m)
	}
}

func (all *families) judgeEnd(op *operation.Operation, m *member) {
	m.end.outcome = outcomeOf(op)
	if m.end.outcome == serving || m.end.outcome == succeeded || m.content == 0 {
		return
	}
	status := op.After.Object.Get("status")
	m.end.at = op.Time
	m.end.reason = shownReason(reasonOf(status))
	m.end.status = newContentHasher(op).value("status", status)
	copies := all.family(groupOf(op), m.copiesKey())
	copies.vacancies = bounded.Append(copies.vacancies, m, maxVacancies)
}

// successes are the words in which Pods and Jobs report one. Custom resources that borrow them may do so in any field of their status.
var successes = []string{`"Succeeded"`, `"Complete"`, `"Completed"`}

func outcomeOf(op *operation.Operation) outcome {
	status := op.After.Object.Get("status")
	hasSucceeded := false
	hasFailed := status.Get("phase").Raw() == `"Failed"`
	for member := range status.Children() {
		hasSucceeded = hasSucceeded || slices.Contains(successes, member.Raw())
	}
	for condition := range status.Get("conditions").Children() {
		if condition.Get("status").Raw() != `"True"` {
			continue
		}
		kind := condition.Get("type").Raw()
		// An evicted Pod whose containers exit with 0 has the phase Succeeded.
		if kind == `"DisruptionTarget"` {
			return evicted
		}
		hasSucceeded = hasSucceeded || slices.Contains(successes, kind)
		hasFailed = hasFailed || kind == `"Failed"`
	}
	switch {
	case status.Get("reason").Raw() == `"Evicted"`:
		return evicted
	case hasSucceeded:
		return succeeded
	case hasFailed:
		return failed
	case op.Verb == operation.Delete, op.After.Metadata("deletionTimestamp").Exists():
		return deleted
	default:
		return serving
	}
}

// reasonOf returns the reason that a status gives for a failure or an eviction.
func reasonOf(status rawjson.Value) rawjson.Value {
	reason := status.Get("reason")
	for condition := range status.Get("conditions").Children() {
		if kind := condition.Get("type").Text(); kind == "DisruptionTarget" || kind == "Failed" {
			reason = cmp.Or(reason, condition.Get("reason"))
		}
	}
	for container := range status.Get("containerStatuses").Children() {
		reason = cmp.Or(reason, container.Get("state").Get("terminated").Get("reason"))
	}
	return reason
}
