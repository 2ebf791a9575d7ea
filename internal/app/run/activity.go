package run

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"churn-exporter/internal/model"
)

// Activity follows the command through the tap. It is a tap.Observer.
type Activity struct {
	mu      sync.Mutex
	current start
	// restarted is when the second start began.
	restarted time.Time

	// controllers holds the names under which the command has sent requests.
	controllers               map[string]bool
	all, afterRestart, wasted *Tally
	// recent holds the current start's writes, in two generations of which the older is thrown away.
	recent      [2]*Tally
	recentSince time.Time
	recentSpan  time.Duration
}

// start is what is known of one start of the command.
type start struct {
	at time.Time
	// answered is true once the API server has answered a request with anything but 401.
	requested, answered bool
	// began is its first request, or else when it won its Lease. active is its last sign of not having settled.
	began, active time.Time
	filled        map[string]bool

	// lease is the last read of a Lease that was held, until it is won.
	lease model.Request
	leads map[string]bool

	lastWrite model.Request
	progress
}

// maxNames bounds the controllers, resources and Leases that are remembered.
const maxNames = 1 << 12

// NewActivity returns an Activity for a plan.
func NewActivity(plan Plan) *Activity {
	return &Activity{controllers: map[string]bool{}, all: NewTally(), afterRestart: NewTally(), wasted: NewTally(), recentSpan: plan.Settle}
}

func (a *Activity) starting(now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.current.at.IsZero() && a.restarted.IsZero() {
		a.restarted = now
	}
	a.current = start{at: now, filled: map[string]bool{}, leads: map[string]bool{}, progress: progress{obstacles: map[string]obstacle{}}}
	a.recent, a.recentSince = [2]*Tally{NewTally(), NewTally()}, now
}

func (a *Activity) snapshot() start {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.current
}

// Request implements tap.Observer.
func (a *Activity) Request(r model.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := &a.current
	if !s.requested {
		s.requested, s.began, s.active = true, r.Time, r.Time
	}
	s.answered = s.answered || r.Code != 0 && r.Code != http.StatusUnauthorized
	if len(a.controllers) < maxNames {
		a.controllers[r.Controller] = true
	}
	s.note(r)
	if r.IsWaste() {
		a.wasted.Add(r)
	}
	switch {
	case r.Election:
		s.elect(r)
	case r.Outcome == model.Read:
		a.all.Add(summed(r))
	case r.Outcome.IsWrite():
		s.lastWrite, s.active = r, time.Now()
		a.all.Add(summed(r))
		if !a.restarted.IsZero() && r.Time.After(a.restarted) {
			a.afterRestart.Add(r)
		}
		if r.Time.Sub(a.recentSince) > a.recentSpan {
			a.recent, a.recentSince = [2]*Tally{a.recent[1], NewTally()}, r.Time
		}
		a.recent[1].Add(r)
	}
}

// summed leaves out what would give each object a row of its own.
func summed(r model.Request) model.Request {
	r.Name, r.Effect = "", model.Effect{}
	return r
}

func (s *start) elect(r model.Request) {
	name := leaseName(r)
	switch {
	case s.leads[name] || strings.HasPrefix(r.Resource, "event") || r.Resource == "leasecandidates":
	case r.LeaseDuration > 0:
		s.lease = r
	case r.Outcome == model.Stored || r.Outcome == model.Accepted:
		if len(s.leads) < maxNames {
			s.leads[name] = true
		}
		if len(s.leads) == 1 || name == leaseName(s.lease) {
			s.lease, s.began, s.active = model.Request{}, r.Time, time.Now()
		}
	}
}

func leaseName(r model.Request) string { return r.Namespace + "/" + r.Name }

// awaitsLease is false for a command that has read a Lease and not come back for it: a candidate asks again before it runs out.
func (s start) awaitsLease(now time.Time) bool {
	// OpenShift's operators, the slowest, ask every 26 to 57 s.
	const longestRetry = 70 * time.Second
	return now.Sub(s.lease.Time) < min(s.lease.LeaseDuration, longestRetry)
}

// Delivered implements tap.Observer. A controller that is still filling its caches has not yet had its chance to write.
func (a *Activity) Delivered(d model.Delivery) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s, name := &a.current, model.Qualified(d.Group, d.Resource)+"/"+d.Namespace
	if d.Type == model.DeliveredList && !s.filled[name] && len(s.filled) < maxNames {
		s.filled[name], s.active = true, time.Now()
	}
}

// IsCommand reports whether a controller's name is one of the command's.
func (a *Activity) IsCommand(controller string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.controllers[controller]
}

// Wasted returns the command's wasted writes.
func (a *Activity) Wasted() []model.RequestCount { return a.wasted.Rows() }

// Requests returns its writes and its uncached reads, by resource.
func (a *Activity) Requests() []model.RequestCount { return a.all.Rows() }

// AfterRestart returns its writes since it was first restarted.
func (a *Activity) AfterRestart() []model.RequestCount { return a.afterRestart.Rows() }

// inconclusive says why the current start may have done nothing wrong only for lack of the chance, or is nil.
func (a *Activity) inconclusive() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.current.doubt()
}

func (a *Activity) lastWrites() []model.RequestCount {
	a.mu.Lock()
	defer a.mu.Unlock()
	both := NewTally()
	for _, generation := range a.recent {
		for _, row := range generation.Rows() {
			both.add(row)
		}
	}
	return both.Rows()
}
