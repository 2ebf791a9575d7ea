package admission

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"churn-exporter/internal/record"
)

// A reconcile often follows its no-op with a real write, long before settleTime. On an object
// where that has happened, a glance, a probe sent almost at once, shows that the reviewed copy
// was not stale. The write may still have come before the server's look. But then the request
// is retried, and that shows as one more write or one more review. So the review is carried
// over to the successor, and counts if that version settles and its requester stays silent.
const (
	// glanceDelay leaves the server time for its look. A PUT that loses the race ends in a 409, which nothing shows.
	glanceDelay      = 10 * time.Millisecond
	glancesPerSecond = 10
	glancesAtOnce    = 4
	maxGlances       = 16
)

type glance struct {
	target  record.Object
	attempt *attempt
}

func newGlanceBudget() *rate.Limiter { return rate.NewLimiter(glancesPerSecond, maxGlances) }

// askGlance does nothing when the budget is spent. The caller holds mu.
func (s *Source) askGlance(target record.Object, a *attempt) {
	if !s.drops.glanceBudget.Allow() {
		return
	}
	select {
	case s.drops.glances <- glance{target, a}:
		a.glanced = true
	default:
	}
}

// sendGlances runs until ctx ends.
func (s *Source) sendGlances(ctx context.Context, cluster Cluster) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for range glancesAtOnce {
		workers.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case g := <-s.drops.glances:
					time.Sleep(time.Until(g.attempt.at.Add(glanceDelay)))
					version, _, err := cluster.Probe(ctx, g.target)
					g.attempt.fresh.Store(err == nil && version == g.attempt.version)
				}
			}
		})
	}
}

// carry moves a lone, glanced review to the version that u stored, and reports whether it did.
func (s *Source) carry(group *suspects, u *successor) bool {
	r := group.reviews[0]
	if len(group.reviews) > 1 || !r.glanced || r.version != group.version || r.provedBy(u) || u.mayBeRewrite {
		return false
	}
	delete(s.drops.byVersion, versionKey{u.UID, group.version})
	next := s.groupOf(group.target, u.ResourceVersion)
	next.reviews = append(next.reviews, suspectReview{attempt: r.attempt, due: time.Now().Add(settleTime)})
	return true
}
