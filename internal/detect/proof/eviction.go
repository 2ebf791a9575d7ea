package proof

import "time"

// Eviction describes a record that there was no room for, so that package finding can tell whether a loop may have gone with it.
type Eviction struct {
	// Kinds are what it could have helped to prove.
	Kinds []Kind
	// Count is how many operations it had taken, and Idle the time from the last of them until At.
	Count int
	Idle  time.Duration
	At    time.Time
}

// provedByPast holds the kinds that take an object's earlier writes to prove.
var provedByPast = []Kind{Undone, Returned, Reverted, Grown, NewValue}

func (o *object) eviction(now time.Time) Eviction {
	kinds := provedByPast
	if o.hasRolledOut {
		// Only the past tells an image that returns from a release.
		kinds = append([]Kind{Restart}, kinds...)
	}
	return Eviction{Kinds: kinds, Count: o.changes, Idle: now.Sub(o.lastAt), At: now}
}
