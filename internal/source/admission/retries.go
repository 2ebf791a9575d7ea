package admission

import (
	"slices"
	"sync/atomic"
	"time"

	"churn-exporter/internal/model"
)

// A request that waits for another webhook while a real write lands is tried again, and
// reviewed again under a new uid. Nothing marks that review as a retry. So when a requester's
// next review of an object is on another version, and comes soon, only one of the two may count.
// A run of such pairs counts once. What "soon" means depends on the write between them:
//
//   - the requester's own, within settleTime of the review: settleTime after that write;
//   - the requester's own, and later: never, as it must have had its answer;
//   - any other, within settleTime of the review: closeRetryTime;
//   - any other, and later: retryTime.
//
// A write is known as the requester's own if real updates are reviewed too, or if the no-op
// names a fieldManager whose time in managedFields the write moved.
const (
	// retryTime covers a webhook that runs into its default timeout of 10 s.
	retryTime = 11 * time.Second
	// A write on the heels of a no-op is mostly the same reconcile's next step. With
	// retryTime, a controller that does this every few seconds would never be counted.
	closeRetryTime = 2 * time.Second

	maxHistories  = 8192
	maxRequesters = 8
)

// attempt is one review of an unchanged update.
type attempt struct {
	by      model.Requester
	version string
	at      time.Time
	// retryUntil is how long a review on another version may be the same request.
	retryUntil time.Time
	// counted is set once the request has been counted, by this review or an earlier one.
	counted bool
	// yielded is set when a later review may count in this one's place.
	yielded bool
	// probedEarly is set if an early probe was sent, and fresh if it found version.
	probedEarly bool
	fresh       atomic.Bool
}

// history is what is remembered of an object that gets unchanged updates.
type history struct {
	// latest holds each requester's last attempt. A controller works on an object in one worker at a time.
	latest []*attempt
	// wasOvertaken is set once a write has replaced a version whose reviews still awaited proof.
	wasOvertaken bool
}

func (s *Source) historyOf(uid string) *history {
	t, known := s.drops.histories.Get(uid)
	if !known {
		t = &history{}
		s.drops.histories.Add(uid, t)
	}
	return t
}

// follow adds a to the history, and settles which of a and the attempt before it may count.
func (t *history) follow(a *attempt) {
	if i := slices.IndexFunc(t.latest, func(other *attempt) bool { return other.by == a.by }); i >= 0 {
		if previous := t.latest[i]; previous.version != a.version && a.at.Before(previous.retryUntil) {
			a.counted, previous.yielded = previous.counted, true
		}
		t.latest = slices.Delete(t.latest, i, i+1)
	} else if len(t.latest) == maxRequesters {
		t.latest = slices.Delete(t.latest, 0, 1)
	}
	t.latest = append(t.latest, a)
}

// replaced shortens the time in which the attempts that u overtook may be retried.
func (t *history) replaced(u *successor) {
	for _, a := range t.latest {
		if a.version != u.OldResourceVersion || u.Time.After(a.retryUntil) {
			continue
		}
		switch own, near := u.madeBy(a.by), u.Time.Sub(a.at) < settleTime; {
		case own && near:
			a.retryUntil = u.Time.Add(settleTime)
		case own: // it went on to write, so it had its answer
			a.retryUntil = time.Time{}
		case near:
			a.retryUntil = a.at.Add(closeRetryTime)
		}
	}
}
