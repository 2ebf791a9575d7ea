package admission

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"churn-exporter/internal/model"
)

// A reconcile often follows its no-op with a real write, long before settleTime. On an object
// where that has happened, an early probe, sent almost at once, shows that the reviewed copy
// was not stale. The write may still have come before the server's check. But then the request
// is retried, and that shows as one more write or one more review. So the review is carried
// over to the successor, and counts if that version settles and its requester sends no further review.
const (
	// earlyDelay gives the server time to check the version. A PUT that loses that race ends in a 409, which the webhook never sees.
	earlyDelay     = 10 * time.Millisecond
	earlyPerSecond = 10
	earlyAtOnce    = 4
	maxEarly       = 16
)

type earlyProbe struct {
	target  model.Object
	attempt *attempt
}

func newEarlyBudget() *rate.Limiter { return rate.NewLimiter(earlyPerSecond, maxEarly) }

// askEarlyProbe does nothing when the budget is spent. The caller holds mu.
func (s *Source) askEarlyProbe(target model.Object, a *attempt) {
	if !s.drops.earlyBudget.Allow() {
		return
	}
	select {
	case s.drops.earlyProbes <- earlyProbe{target, a}:
		a.probedEarly = true
	default:
	}
}

// sendEarlyProbes runs until ctx ends.
func (s *Source) sendEarlyProbes(ctx context.Context, cluster Cluster) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for range earlyAtOnce {
		workers.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case probe := <-s.drops.earlyProbes:
					time.Sleep(time.Until(probe.attempt.at.Add(earlyDelay)))
					version, _, err := cluster.Probe(ctx, probe.target)
					probe.attempt.fresh.Store(err == nil && version == probe.attempt.version)
				}
			}
		})
	}
}

// carry moves a lone review that was probed early to the version that u stored, and reports whether it did.
func (s *Source) carry(group *pendingReviews, u *successor) bool {
	r := group.reviews[0]
	wasCarried := r.version != group.version
	isCandidate := len(group.reviews) == 1 && r.probedEarly && !wasCarried
	if !isCandidate || r.provedBy(u) || u.mayBeRewrite {
		return false
	}
	// A probe that is under way still holds the group, and must find nothing in it to count.
	group.reviews = nil
	delete(s.drops.byVersion, versionKey{u.UID, group.version})
	next := s.groupOf(group.target, u.ResourceVersion)
	next.reviews = append(next.reviews, pendingReview{attempt: r.attempt, due: time.Now().Add(settleTime)})
	return true
}
