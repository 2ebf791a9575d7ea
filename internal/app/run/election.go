package run

import (
	"fmt"
	"time"

	"churn-exporter/internal/model"
)

// election follows a command's leader election. A command that waits for its Lease has not started yet.
type election struct {
	// heldLease is the latest read of a Lease that another process holds. It is zero once that Lease is won.
	heldLease model.Request
	// won holds the names of the Leases that the command has taken.
	won map[string]bool
}

func leaseName(r model.Request) string { return model.Namespaced(r.Namespace, r.Name) }

// observe takes a request of the election, and reports whether it ended the wait to lead.
func (e *election) observe(r model.Request) (hasWon bool) {
	name := leaseName(r)
	isLock := !r.IsEvent() && r.Resource != "leasecandidates"
	if !isLock || e.won[name] {
		return false
	}
	if r.LeaseDuration > 0 {
		e.heldLease = r
		return false
	}
	if r.Outcome != model.Stored && r.Outcome != model.Accepted {
		return false
	}
	if len(e.won) < maxNames {
		e.won[name] = true
	}
	if len(e.won) > 1 && name != leaseName(e.heldLease) {
		return false
	}
	e.heldLease = model.Request{}
	return true
}

// isWaiting reports whether the command is a candidate for a Lease. A candidate reads
// the Lease again before it runs out, so a command that does not has only looked at it.
func (e *election) isWaiting(now time.Time) bool {
	// OpenShift's operators, the slowest, ask every 26 to 57 s.
	const longestRetry = 70 * time.Second
	return now.Sub(e.heldLease.Time) < min(e.heldLease.LeaseDuration, longestRetry)
}

// timeout is long enough for the Lease of the previous start to run out.
func (e *election) timeout() time.Duration {
	const longest = 10 * time.Minute
	return min(3*e.heldLease.LeaseDuration, longest)
}

// neverWon returns an error if the command is still waiting for its first Lease.
func (e *election) neverWon(now time.Time) error {
	if !e.isWaiting(now) || len(e.won) > 0 {
		return nil
	}
	return fmt.Errorf("the command never won Lease %s; if it waits to lead, stop the copy that holds it, or turn leader election off", leaseName(e.heldLease))
}
