package run

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"churn-exporter/internal/detect/workqueue"
	"churn-exporter/internal/model"
)

// ending says why a start is over.
type ending int

const (
	// running is a start that is not over.
	running ending = iota
	exited
	interrupted
	settled
	// stillWriting is a start that wrote until its time was up.
	stillWriting
	// blocked is a start that keeps retrying a request that it cannot do without.
	blocked
	outOfTime
)

const (
	// maxNames bounds each set of controllers, caches, Leases, obstacles or queries.
	maxNames = 1 << 12
	// loopSpan is long enough for the findings engine to prove a loop.
	loopSpan = 30 * time.Second
	// minUnjudged is how many patches of unknown effect make a start inconclusive, if they are the majority.
	minUnjudged = 3
)

// start is what is known of one start of the command.
type start struct {
	Plan
	// previous is what the first start showed. It is nil in the first start.
	previous *warmUp
	launched time.Time
	// began is the time of the first request, or of winning the Lease. It is zero until then.
	began time.Time
	// isAnswered is true once the API server has answered a request with anything but 401.
	isAnswered bool
	// lastActive is the latest sign of work: a write, a cache that was filled, a busy queue, or becoming ready.
	lastActive time.Time

	election  election
	obstacles obstacles
	// caches says of each cache whether it is complete, by resource and namespace.
	caches        map[string]bool
	lastCacheFill time.Time
	isReady       bool
	// queues is nil without metrics.
	queues *queues

	lastWrite model.Request
	// firstWrite is the time of any write, and lastFailingWrite of one that would fail the run after a restart.
	firstWrite, lastFailingWrite time.Time
	// judged counts the writes whose effect is known, and unjudged the repeated ones whose effect is not.
	judged, unjudged int
	// firstRepeatedRead and lastRepeatedRead are the times of reads that this start had sent before.
	firstRepeatedRead, lastRepeatedRead time.Time
}

// warmUp is how a command gets going. Each restart is expected to do the same.
type warmUp struct {
	hasCache bool
	// duration is the time that it took to fill its caches and to send its first write.
	duration time.Duration
}

// queues is what the command's metrics have shown during one start.
type queues struct {
	latest workqueue.Status
	// busySince is zero while the queues are idle.
	busySince, lastIdle time.Time
}

func newStart(plan Plan, previous *warmUp, now time.Time, hasMetrics bool) *start {
	s := &start{
		Plan:     plan,
		previous: previous,
		launched: now,
		election: election{won: map[string]bool{}},
		// With --ready, the author says when the command works, whichever APIs are missing.
		obstacles: obstacles{byRequest: map[string]obstacle{}, allowsMissingAPIs: plan.Ready != ""},
		caches:    map[string]bool{},
	}
	if hasMetrics {
		s.queues = &queues{latest: workqueue.Status{Err: errors.New("it has not been read yet")}}
	}
	return s
}

// clone returns a copy that later requests do not change.
func (s *start) clone() *start {
	c := *s
	c.election.won = maps.Clone(s.election.won)
	c.obstacles.byRequest = maps.Clone(s.obstacles.byRequest)
	c.caches = maps.Clone(s.caches)
	if s.queues != nil {
		c.queues = new(*s.queues)
	}
	return &c
}

func (s *start) hasRequested() bool { return !s.began.IsZero() }

func (s *start) markActive(at time.Time) {
	if at.After(s.lastActive) {
		s.lastActive = at
	}
}

func (s *start) markReady(now time.Time) {
	s.isReady = true
	s.markActive(now)
}

// observeRequest takes a request. A write that is allowed after a restart does not keep the start from settling.
func (s *start) observeRequest(r model.Request, isAllowed bool) {
	ended := r.Time.Add(r.Duration)
	if !s.hasRequested() {
		s.began = r.Time
		s.markActive(r.Time)
	}
	if r.Code != 0 && r.Code != http.StatusUnauthorized {
		s.isAnswered = true
	}
	if r.Election {
		if hasWon := s.election.observe(r); hasWon {
			s.began = r.Time
			s.markActive(ended)
		}
		return
	}
	s.obstacles.observe(r, s.began)
	if !r.Outcome.IsWrite() {
		return
	}
	s.lastWrite = r
	if s.firstWrite.IsZero() {
		s.firstWrite = ended
	}
	if !isAllowed {
		s.lastFailingWrite = ended
		s.markActive(ended)
	}
	if r.IsUnjudgedRepeat {
		s.unjudged++
	} else if r.Outcome == model.Stored || r.Outcome == model.Dropped {
		s.judged++
	}
}

// observeList takes the filling of a cache. Until its caches are filled, a controller has had no chance to write.
func (s *start) observeList(d model.Delivery) {
	name := describeCollection(d.Object)
	isComplete, isKnown := s.caches[name]
	if isComplete || !isKnown && len(s.caches) >= maxNames {
		return
	}
	s.caches[name] = !d.Incomplete
	s.lastCacheFill = d.Time
	s.markActive(d.Time)
}

func (s *start) observeRepeatedRead(at time.Time) {
	if s.firstRepeatedRead.IsZero() {
		s.firstRepeatedRead = at
	}
	s.lastRepeatedRead = at
}

// observeQueues takes the latest scrape. Only a long stretch of work counts as activity,
// since a controller that resyncs on a timer is caught in a short one again and again.
func (s *start) observeQueues(status workqueue.Status) {
	const longStretch = time.Second
	q := s.queues
	if status.Time.Before(s.launched) {
		// The figures are those of an earlier process, or there are none.
		if status.Err != nil {
			q.latest.Err = status.Err
		}
		return
	}
	q.latest = status
	switch {
	case len(status.Busy) == 0:
		q.busySince = time.Time{}
		q.lastIdle = status.Time
	case q.busySince.IsZero():
		q.busySince = status.Time
	case status.Time.Sub(q.busySince) >= longStretch:
		s.markActive(status.Time)
	}
}

func (s *start) warmUp() *warmUp {
	return &warmUp{
		hasCache: len(s.caches) > 0,
		duration: max(0, s.lastCacheFill.Sub(s.began), s.firstWrite.Sub(s.began)),
	}
}

// ending says whether the start is over, and why.
func (s *start) ending(now time.Time, isTapBusy bool) ending {
	elapsed := now.Sub(s.began)
	switch {
	case !s.hasRequested():
		return outOfTimeIf(now.Sub(s.launched) > s.For)
	case s.election.isWaiting(now):
		return outOfTimeIf(elapsed > max(s.For, s.election.timeout()))
	case s.Restarts == 0:
		return outOfTimeIf(elapsed > s.For && !s.awaitsRetry(now))
	case s.obstacles.isBlocked():
		return blocked
	case s.lastFailingWrite.Sub(s.began) > s.For:
		return stillWriting
	case s.awaitsRetry(now), elapsed < s.For && s.mayShowMore(now):
		return running
	case now.Sub(s.lastActive) >= s.Settle && s.notReady(isTapBusy) == nil:
		return settled
	}
	// A start that went quiet within --for still gets its time to settle.
	return outOfTimeIf(elapsed > s.For+2*s.Settle)
}

func outOfTimeIf(isOver bool) ending {
	if isOver {
		return outOfTime
	}
	return running
}

// awaitsRetry reports whether a request has failed so recently that it is not yet known if the
// command can do without it. That may take the first start a little past --for.
func (s *start) awaitsRetry(now time.Time) bool {
	isWithinLimit := now.Sub(s.began) < s.For+2*maxRetryPause
	return s.previous == nil && isWithinLimit && s.obstacles.awaitsRetry(now)
}

// mayShowMore reports whether a start is worth watching for longer, although it may be quiet.
func (s *start) mayShowMore(now time.Time) bool {
	elapsed := now.Sub(s.began)
	isRepeatingReads := now.Sub(s.lastRepeatedRead) < s.Settle && now.Sub(s.firstRepeatedRead) < loopSpan
	switch {
	case isRepeatingReads:
		return true
	case s.previous != nil:
		return elapsed < s.previous.duration+s.Settle
	case len(s.caches) == 0 && !s.isReady:
		// It may be slow to start, or have no caches. Only time can tell.
		return true
	}
	// A controller whose CRD is missing may show that only when it retries.
	return elapsed < maxRetryPause
}

// notReady says what the start is still waiting for, or returns nil.
func (s *start) notReady(isTapBusy bool) error {
	if err := s.incompleteCache(); err != nil {
		return err
	}
	switch {
	case isTapBusy:
		return errors.New("the API server had not answered one of its requests")
	case s.previous != nil && s.previous.hasCache && len(s.caches) == 0:
		return errors.New("it did not fill its caches again after the restart")
	case s.Ready != "" && !s.isReady:
		return errNeverReady
	case s.queues == nil:
		return nil
	case s.queues.latest.Err != nil:
		return s.queues.unreadable()
	case len(s.queues.latest.Busy) > 0:
		return fmt.Errorf("queue %q was still busy", s.queues.latest.Busy[0])
	}
	return nil
}

var errNeverReady = errors.New("the --ready command never succeeded")

func (q *queues) unreadable() error {
	return fmt.Errorf("--workqueue.metrics-url could not be read: %w", q.latest.Err)
}

// hasWrittenForLong reports whether the start has written for so long that a loop, if one is raised, will not end by itself.
func (s *start) hasWrittenForLong() bool {
	return s.Restarts > 0 && s.lastFailingWrite.Sub(s.began) > loopSpan
}

// doubt says why a start that is over may only have lacked the chance to do wrong, or returns nil.
func (s *start) doubt(end ending, endTime time.Time) error {
	if err := s.obstacles.errAt(endTime); err != nil {
		return fmt.Errorf("the command could not do its work: %w", err)
	}
	// A command that ends by itself, or is interrupted, is not expected to have got far.
	hadItsTime := end != exited && end != interrupted
	if hadItsTime {
		if err := s.neverStarted(endTime); err != nil {
			return fmt.Errorf("the command could not do its work: %w", err)
		}
	}
	switch {
	case s.Ready != "" && !s.isReady:
		return errNeverReady
	case s.unjudged >= minUnjudged && s.unjudged > s.judged:
		return fmt.Errorf("%d patches cannot be judged: others write the same objects, and the command neither watches nor reads them. "+
			"churn-exporter check would show both sides", s.unjudged)
	case s.queues == nil:
		return nil
	case s.queues.latest.Time.IsZero():
		return s.queues.unreadable()
	case len(s.queues.latest.Failing) > 0:
		return fmt.Errorf("every reconcile of controller %q returned an error; its log should say why", s.queues.latest.Failing[0])
	case hadItsTime && len(s.queues.latest.Busy) > 0 && !s.queues.lastIdle.After(s.lastCacheFill):
		return fmt.Errorf("queue %q was never idle, so its first pass may not have ended", s.queues.latest.Busy[0])
	}
	return nil
}

// neverStarted returns an error if the command read no object at all, or if a cache has been filling for too long.
func (s *start) neverStarted(endTime time.Time) error {
	if !s.obstacles.hasSucceeded {
		return errors.New("it did not read or write any object")
	}
	if endTime.Sub(s.lastCacheFill) < stallAfter {
		return nil
	}
	return s.incompleteCache()
}

func (s *start) incompleteCache() error {
	for _, name := range slices.Sorted(maps.Keys(s.caches)) {
		if !s.caches[name] {
			return fmt.Errorf("the streaming list of %s did not end", name)
		}
	}
	return nil
}
