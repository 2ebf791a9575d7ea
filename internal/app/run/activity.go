package run

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/tap"
)

// Activity follows the command through the tap. It is a tap.Observer, and is safe for concurrent use.
type Activity struct {
	plan                      Plan
	all, afterRestart, wasted *Tally

	mu      sync.Mutex
	current *start
	// starts counts the current start too.
	starts     int
	allowances allowances
	// controllers holds the names under which the command has sent requests.
	controllers map[string]bool
	// given counts the different objects that the command was sent, by resource.
	given map[resource]*bounded.Distinct
	// queries holds the reads that the current start has sent.
	queries map[model.Query]bool
	// newerWrites holds the current start's writes since newerSince, and olderWrites those of the period before.
	olderWrites, newerWrites *Tally
	newerSince               time.Time
}

type resource struct{ group, name string }

// NewActivity returns an Activity for a plan, and for the `expected:` entries of the configuration.
func NewActivity(plan Plan, expected []config.Expected) *Activity {
	return &Activity{
		plan:         plan,
		all:          NewTally(),
		afterRestart: NewTally(),
		wasted:       NewTally(),
		allowances:   allowances{isStrict: plan.Strict, expected: expected},
		controllers:  map[string]bool{},
		given:        map[resource]*bounded.Distinct{},
	}
}

// beginStart must be called before each start of the command, once the tap has reported all of the last one.
func (a *Activity) beginStart(now time.Time, hasMetrics bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var previous *warmUp
	if a.current != nil {
		previous = cmp.Or(a.current.previous, a.current.warmUp())
	}
	a.current = newStart(a.plan, previous, now, hasMetrics)
	a.starts++
	a.allowances.reset(now)
	a.queries = map[model.Query]bool{}
	a.olderWrites = NewTally()
	a.newerWrites = NewTally()
	a.newerSince = now
}

// currentStart returns a copy.
func (a *Activity) currentStart() *start {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.current.clone()
}

func (a *Activity) update(change func(*start)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(a.current)
}

// Request implements tap.Observer.
func (a *Activity) Request(r model.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.controllers) < maxNames {
		a.controllers[r.Controller] = true
	}
	if r.IsWaste() {
		a.wasted.Add(r, "")
	}
	var allowance model.Allowance
	switch {
	case r.Election:
	case r.Outcome.IsWrite():
		allowance = a.allowances.allow(r)
		a.countWrite(r, allowance)
	case r.Outcome == model.Read:
		a.all.Add(withoutObject(r), "")
	}
	if fillsCache(r) && r.Outcome != model.Passed && !isFailure(r) {
		// A resource without objects is listed too.
		a.givenOf(r.Object)
	}
	a.current.observeRequest(r, allowance != "")
}

func (a *Activity) countWrite(r model.Request, allowance model.Allowance) {
	a.all.Add(withoutObject(r), "")
	if a.starts > 1 {
		a.afterRestart.Add(r, allowance)
	}
	if r.Time.Sub(a.newerSince) > a.plan.Settle {
		a.olderWrites = a.newerWrites
		a.newerWrites = NewTally()
		a.newerSince = r.Time
	}
	a.newerWrites.Add(r, allowance)
}

// withoutObject leaves out what would give each object a row of its own.
func withoutObject(r model.Request) model.Request {
	r.Name = ""
	r.GenerateName = ""
	r.Effect = model.Effect{}
	return r
}

// Delivered implements tap.Observer.
func (a *Activity) Delivered(d model.Delivery) {
	switch {
	case d.Type == model.DeliveredList:
		a.update(func(s *start) { s.observeList(d) })
	case d.Type == model.DeliveredCreation && !d.Own:
		a.Listed(d.Object)
	}
}

// Listed counts an object that the command was given.
func (a *Activity) Listed(o model.Object) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.givenOf(o).Add(bounded.Hash(o.Namespace, o.Name))
}

func (a *Activity) givenOf(o model.Object) *bounded.Distinct {
	key := resource{o.Group, o.Resource}
	if a.given[key] == nil && len(a.given) >= maxNames {
		key = resource{name: model.Other}
	}
	if a.given[key] == nil {
		a.given[key] = &bounded.Distinct{}
	}
	return a.given[key]
}

// WithoutStartupReads returns a sink that passes on only the reads that can be part of a loop.
//
// Every process fills its caches and makes a first pass, so a read counts only when the same
// process sends it again. Only the last start counts, so that restarts do not add up to a loop.
func (a *Activity) WithoutStartupReads(sink tap.Sink) tap.Sink { return readFilter{sink, a} }

type readFilter struct {
	tap.Sink
	activity *Activity
}

func (f readFilter) Queried(q model.Query) {
	// The later pages of a LIST would pass for repeats of the first.
	if !q.IsPartial && f.activity.isRepeatedInLastStart(q) {
		f.Sink.Queried(q)
	}
}

func (a *Activity) isRepeatedInLastStart(q model.Query) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.starts <= a.plan.Restarts {
		return false
	}
	key := model.Query{Object: q.Object, Verb: q.Verb, Subresource: q.Subresource, Selector: q.Selector}
	if !a.queries[key] && len(a.queries) < maxNames {
		a.queries[key] = true
		return false
	}
	a.current.observeRepeatedRead(q.Time)
	return true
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

// Given returns how many objects it was sent of each resource that it listed or watched. The result is never nil.
func (a *Activity) Given() []model.ObjectCount {
	a.mu.Lock()
	defer a.mu.Unlock()
	counts := []model.ObjectCount{}
	for key, objects := range a.given {
		counts = append(counts, model.ObjectCount{Group: key.group, Resource: key.name, Objects: objects.Count()})
	}
	slices.SortFunc(counts, func(x, y model.ObjectCount) int {
		return cmp.Or(cmp.Compare(x.Resource, y.Resource), cmp.Compare(x.Group, y.Group))
	})
	return counts
}

// recentWrites returns the writes of the current start's last one or two settling periods.
func (a *Activity) recentWrites() []model.RequestCount {
	a.mu.Lock()
	defer a.mu.Unlock()
	both := NewTally()
	for _, row := range slices.Concat(a.olderWrites.Rows(), a.newerWrites.Rows()) {
		both.addRow(row)
	}
	return both.Rows()
}
