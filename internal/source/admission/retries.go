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
//
// A request can still count twice if its retry comes late, if the requester has several
// requests for the object under way, or if it matches two of the exporter's webhooks.
const (
	// retryTime covers a webhook that runs into its default timeout of 10 s.
	retryTime = 11 * time.Second
	// A write right after a no-op is usually the same reconcile's next step. With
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
	// mayBeRetried is set when a later review may be a retry of this request, and may count instead.
	mayBeRetried bool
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
	h, known := s.drops.histories.Get(uid)
	if !known {
		h = &history{}
		s.drops.histories.Add(uid, h)
	}
	return h
}

// follow adds a to the history, and decides which of a and the attempt before it may count.
func (h *history) follow(a *attempt) {
	if i := slices.IndexFunc(h.latest, func(other *attempt) bool { return other.by == a.by }); i >= 0 {
		previous := h.latest[i]
		if previous.version != a.version && a.at.Before(previous.retryUntil) {
			a.counted = previous.counted
			previous.mayBeRetried = true
		}
		h.latest = slices.Delete(h.latest, i, i+1)
	} else if len(h.latest) == maxRequesters {
		h.latest = slices.Delete(h.latest, 0, 1)
	}
	h.latest = append(h.latest, a)
}

// replaced shortens the time in which the attempts that u overtook may be retried.
func (h *history) replaced(u *successor) {
	for _, a := range h.latest {
		if a.version != u.OldResourceVersion || u.Time.After(a.retryUntil) {
			continue
		}
		own := u.madeBy(a.by)
		near := u.Time.Sub(a.at) < settleTime
		switch {
		case own && near:
			a.retryUntil = u.Time.Add(settleTime)
		case own: // it went on to write, so it had its answer
			a.retryUntil = time.Time{}
		case near:
			a.retryUntil = a.at.Add(closeRetryTime)
		}
	}
}
