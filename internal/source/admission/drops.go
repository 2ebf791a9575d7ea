package admission

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// An unchanged update of version r was dropped if r was still the newest when the
// API server checked again, just after our answer. A watch alone cannot show that,
// for it may lag or stall unnoticed. So a probe, a consistent read begun settleTime
// after the review, fixes a resourceVersion F that is later than the server's check.
// The review counts when one of these holds:
//
//  1. the probe was of the object itself, and found r;
//  2. the watch is complete up to F, and still holds r;
//  3. the watch brings r's successor, and that is later than F.
//
// Through 2 and 3, one probe serves every object of a resource. early.go keeps some of the
// reviews that none of these proves, and retries.go keeps a request from counting twice.
const (
	settleTime = 250 * time.Millisecond
	// Equal Scales may still store new managedFields in the parent, so that write gets time to land.
	scaleSettleTime = time.Second
	// lagTime is how long a review waits for the watch to bring its object, or its successor.
	lagTime = 3 * time.Second
	// confirmTime is how long a review waits for proof. A quiet watch advances only by bookmarks, which come once a minute.
	confirmTime = 3 * time.Minute

	settleInterval  = 100 * time.Millisecond
	probesPerSecond = 10
	probeBurst      = 200
	probesAtOnce    = 16
	probeRetry      = 2 * time.Second

	maxPending = 20_000
)

// drops holds the unchanged updates that await proof.
type drops struct {
	byVersion map[versionKey]*pendingReviews
	count     int
	// histories are by uid.
	histories   *simplelru.LRU[string, *history]
	earlyProbes chan earlyProbe
	earlyBudget *rate.Limiter
}

func newDrops() drops {
	histories := bounded.NewLRU[string, *history](maxHistories, nil)
	return drops{byVersion: map[versionKey]*pendingReviews{}, histories: histories, earlyProbes: make(chan earlyProbe, maxEarly), earlyBudget: newEarlyBudget()}
}

// pendingReviews are the unchanged updates of one version, oldest first.
type pendingReviews struct {
	target    model.Object
	version   string
	reviews   []pendingReview
	nextProbe time.Time
}

type pendingReview struct {
	*attempt
	due time.Time
	// fence is F above, or 0 before a probe.
	fence uint64
}

// provedBy is rule 3.
func (r *pendingReview) provedBy(u *successor) bool {
	return r.fence != 0 && model.VersionNumber(u.ResourceVersion) > r.fence
}

// awaitProof holds the review of an unchanged update until it is proved to have been dropped, or cannot be.
func (s *Source) awaitProof(r *review) {
	at := r.at
	a := &attempt{by: r.by, version: r.version, at: at, retryUntil: at.Add(retryTime)}
	history := s.historyOf(r.target.UID)
	history.follow(a)
	if a.counted {
		s.opts.Reviewed(OutcomeSuperseded)
		return
	}
	if s.drops.count >= maxPending {
		s.opts.Shed(model.ShedAdmissionQueue)
		s.opts.Reviewed(OutcomeShed)
		return
	}
	group := s.groupOf(r.target, r.version)
	due := at.Add(settleTime)
	if r.scale {
		due = at.Add(scaleSettleTime)
	} else if history.wasOvertaken && len(group.reviews) == 0 {
		s.askEarlyProbe(r.target, a)
	}
	group.reviews = append(group.reviews, pendingReview{attempt: a, due: due})
	s.drops.count++
}

func (s *Source) groupOf(target model.Object, version string) *pendingReviews {
	key := versionKey{target.UID, version}
	if s.drops.byVersion[key] == nil {
		s.drops.byVersion[key] = &pendingReviews{target: target, version: version}
	}
	return s.drops.byVersion[key]
}

// decide ends each review for which outcomeOf returns an outcome. It appends the dropped writes to proved, which the caller passes to count.
func (s *Source) decide(proved []model.Event, group *pendingReviews, outcomeOf func(*pendingReview) string) []model.Event {
	kept := group.reviews[:0]
	for i := range group.reviews {
		r := &group.reviews[i]
		outcome := outcomeOf(r)
		if outcome == "" {
			kept = append(kept, *r)
			continue
		}
		wasCarried := r.version != group.version
		mayHaveBeenStale := wasCarried && !r.fresh.Load()
		if outcome == OutcomeCounted && (r.mayBeRetried || mayHaveBeenStale) {
			outcome = OutcomeSuperseded
		}
		if outcome == OutcomeCounted {
			r.counted = true
			proved = append(proved, model.Event{Time: r.at, Object: group.target, ResourceVersion: r.version, By: new(r.by)})
		} else {
			s.opts.Reviewed(outcome)
		}
		s.drops.count--
	}
	group.reviews = kept
	if len(kept) == 0 {
		delete(s.drops.byVersion, versionKey{group.target.UID, group.version})
	}
	return proved
}

// count hands dropped writes to the sink. The caller must not hold mu.
func (s *Source) count(proved []model.Event, describe func(model.Object) (kind, json string)) {
	var kind, json string
	for i, e := range proved {
		if i == 0 || e.UID != proved[i-1].UID {
			kind, json = describe(e.Object)
		}
		e.Kind = kind
		e.JSON = json
		s.Dropped(e)
		s.opts.Reviewed(OutcomeCounted)
	}
}

// supersede applies rule 3, and ends the reviews that it does not prove as superseded.
func (s *Source) supersede(replaced versionKey, u *successor) []model.Event {
	group := s.drops.byVersion[replaced]
	if history, known := s.drops.histories.Peek(u.UID); known {
		history.replaced(u)
		history.wasOvertaken = history.wasOvertaken || group != nil
	}
	if group == nil || s.carry(group, u) {
		return nil
	}
	return s.decide(nil, group, func(r *pendingReview) string {
		if r.provedBy(u) {
			return OutcomeCounted
		}
		return OutcomeSuperseded
	})
}

// settle sweeps and probes for as long as anything is held, and otherwise sleeps until pending is signalled.
func (s *Source) settle(ctx context.Context, cluster Cluster, pending <-chan struct{}) {
	budget := rate.NewLimiter(probesPerSecond, probeBurst)
	for busy := false; ; {
		if !busy {
			select {
			case <-pending:
			case <-ctx.Done():
				return
			}
		}
		select {
		case <-time.After(settleInterval):
		case <-ctx.Done():
			return
		}
		s.mu.Lock()
		now := time.Now()
		s.expireProposals(now)
		proved, unproved := s.sweep(cluster, now)
		busy = len(s.proposals)+s.drops.count > 0
		s.mu.Unlock()
		s.count(proved, cluster.Describe)

		unproved = unproved[:min(len(unproved), probesAtOnce, int(budget.Tokens()))]
		if len(unproved) > 0 && budget.AllowN(time.Now(), len(unproved)) {
			s.count(s.probe(ctx, cluster, unproved), cluster.Describe)
		}
	}
}

// sweep applies rule 2 and the time limits. It returns what counts, and the groups worth a probe, most urgent first.
func (s *Source) sweep(cluster Cluster, now time.Time) (proved []model.Event, unproved []*pendingReviews) {
	for _, group := range s.drops.byVersion {
		cached, asOf := cluster.Cached(group.target)
		overtaken := model.VersionNumber(cached) > model.VersionNumber(group.version)
		complete := model.VersionNumber(asOf)
		proved = s.decide(proved, group, func(r *pendingReview) string {
			age := now.Sub(r.at)
			switch {
			case cached == group.version && r.fence != 0 && complete >= r.fence:
				return OutcomeCounted
			case cached == "" && age > lagTime:
				return OutcomeUnwatched
			case overtaken && age > lagTime:
				return OutcomeSuperseded
			case age > confirmTime:
				return OutcomeUnconfirmed
			}
			return ""
		})
		isDue := len(group.reviews) > 0 && now.After(group.reviews[0].due) && now.After(group.nextProbe)
		mayBeNewest := cached != "" && !overtaken
		if isDue && mayBeNewest {
			unproved = append(unproved, group)
		}
	}
	// Reviews without a fence come first: their probe sets the fence for a whole resource, and an earlier fence proves more.
	slices.SortFunc(unproved, func(a, b *pendingReviews) int {
		x := &a.reviews[0]
		y := &b.reviews[0]
		if (x.fence == 0) != (y.fence == 0) {
			return int(min(x.fence, 1)) - int(min(y.fence, 1))
		}
		return x.at.Compare(y.at)
	})
	return proved, unproved
}

// probe reads each group's object, applies rule 1, and sets fences.
func (s *Source) probe(ctx context.Context, cluster Cluster, groups []*pendingReviews) (proved []model.Event) {
	type result struct {
		version, asOf string
		err           error
	}
	results := make([]result, len(groups))
	began := time.Now()
	var probes sync.WaitGroup
	for i, group := range groups {
		probes.Go(func() {
			r := &results[i]
			r.version, r.asOf, r.err = cluster.Probe(ctx, group.target)
			if r.err != nil {
				s.opts.Log.Debug().Err(r.err).Msg("cannot confirm a dropped write")
			}
		})
	}
	probes.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	fences := map[[2]string]uint64{}
	for i, group := range groups {
		r := results[i]
		switch {
		case r.err != nil:
			group.nextProbe = time.Now().Add(probeRetry)
			continue
		case r.version != group.version:
			group.nextProbe = began.Add(confirmTime) // it will never be the newest again
		case len(group.reviews) > 0: // Updated may have ended them meanwhile
			group.nextProbe = began.Add(settleTime)
			proved = s.decide(proved, group, func(r *pendingReview) string {
				if began.After(r.due) {
					return OutcomeCounted
				}
				return ""
			})
		}
		fences[[2]string{group.target.Group, group.target.Resource}] = model.VersionNumber(results[i].asOf)
	}
	for _, group := range s.drops.byVersion {
		fence := fences[[2]string{group.target.Group, group.target.Resource}]
		for i := range group.reviews {
			r := &group.reviews[i]
			if r.fence == 0 && began.After(r.due) {
				r.fence = fence
			}
		}
	}
	return proved
}
