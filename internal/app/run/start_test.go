package run

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/detect/workqueue"
	"churn-exporter/internal/model"
)

var (
	epoch       = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	restartPlan = Plan{For: time.Minute, Settle: 5 * time.Second, Restarts: 1}
	configMaps  = model.Object{Resource: "configmaps", Namespace: "shop"}
	widgets     = model.Object{Group: "shop.example.com", Resource: "widgets"}
)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

// step is what a simulated command does in one second of a start.
type step func(s *start, second int)

func once(when int, do step) step {
	return func(s *start, second int) {
		if second == when {
			do(s, second)
		}
	}
}

func every(period int, do step) step {
	return func(s *start, second int) {
		if second%period == 0 {
			do(s, second)
		}
	}
}

func until(end int, do step) step {
	return func(s *start, second int) {
		if second < end {
			do(s, second)
		}
	}
}

func send(r model.Request) step {
	return func(s *start, second int) {
		r.Time = at(second)
		s.observeRequest(r, false)
	}
}

func discover(api string, code int) step {
	return send(model.Request{Verb: "get", Discovery: api, Code: code, Outcome: model.Passed})
}

func list(o model.Object, code int) step {
	return send(model.Request{Verb: "list", Object: o, Code: code, Outcome: model.Read})
}

func fillCache(o model.Object) step {
	return func(s *start, second int) {
		list(o, http.StatusOK)(s, second)
		s.observeList(model.Delivery{Time: at(second), Object: o})
	}
}

func scrape(status workqueue.Status) step {
	return func(s *start, second int) {
		status.Time = at(second)
		s.observeQueues(status)
	}
}

var (
	startUp     = once(0, fillCache(configMaps))
	dropped     = model.Request{Verb: "update", Object: configMaps, Code: http.StatusOK, Outcome: model.Dropped}
	write       = send(dropped)
	idleQueue   = scrape(workqueue.Status{})
	busyQueue   = scrape(workqueue.Status{Busy: []string{"widget"}})
	leaseObject = model.Object{Group: "coordination.k8s.io", Resource: "leases", Namespace: "shop", Name: "lock"}
	readLease   = send(model.Request{Verb: "get", Object: leaseObject, Code: http.StatusOK, Election: true, LeaseDuration: 15 * time.Second})
	takeLease   = send(model.Request{Verb: "update", Object: leaseObject, Code: http.StatusOK, Election: true, Outcome: model.Stored})
)

type startCase struct {
	why        string
	steps      []step
	change     func(*Plan)
	previous   *warmUp
	hasMetrics bool

	want       ending
	wantSecond int
	// wantDoubt is a part of the reason why the start proves nothing, or is empty if it does prove something.
	wantDoubt string
}

func (c startCase) check(t *testing.T) {
	plan := restartPlan
	if c.change != nil {
		c.change(&plan)
	}
	s := newStart(plan, c.previous, epoch, c.hasMetrics)
	end := running
	second := -1
	for end == running && second < 1000 {
		second++
		for _, do := range c.steps {
			do(s, second)
		}
		end = s.ending(at(second), false)
	}
	if end != c.want || second != c.wantSecond {
		t.Errorf("ending %d after %d s, want %d after %d s", end, second, c.want, c.wantSecond)
	}
	doubt := errors.Join(s.election.neverWon(at(second)), s.doubt(end, at(second)), s.notReady(false))
	isAsWanted := doubt == nil && c.wantDoubt == "" || doubt != nil && c.wantDoubt != "" && strings.Contains(doubt.Error(), c.wantDoubt)
	if !isAsWanted {
		t.Errorf("the doubt is %v, want %q", doubt, c.wantDoubt)
	}
}

func TestWhenAStartSettles(t *testing.T) {
	quick := &warmUp{hasCache: true}
	withReady := func(p *Plan) { p.Ready = "true" }
	for _, c := range []startCase{
		{why: "a first start is watched for one retry period", steps: []step{startUp}, want: settled, wantSecond: 12},
		{why: "a short --for shortens that", steps: []step{startUp}, change: func(p *Plan) { p.For = 7 * time.Second }, want: settled, wantSecond: 7},
		{why: "a restart needs only --settle", steps: []step{startUp}, previous: quick, want: settled, wantSecond: 5},
		{why: "a write starts the wait again", steps: []step{startUp, once(3, write)}, previous: quick, want: settled, wantSecond: 8},
		{
			why: "an allowed write does not", previous: quick, want: settled, wantSecond: 5,
			steps: []step{startUp, func(s *start, second int) {
				r := dropped
				r.Time = at(second)
				s.observeRequest(r, true)
			}},
		},
		{why: "a restart gets as long as the first write took", steps: []step{startUp}, previous: &warmUp{duration: 8 * time.Second}, want: settled, wantSecond: 13},
		{why: "writes until --for are a loop", steps: []step{startUp, every(2, write)}, want: stillWriting, wantSecond: 62},
		{
			why: "settling begins when the caches are filled", want: settled, wantSecond: 25,
			steps: []step{once(0, discover("apps/v1", http.StatusOK)), once(20, fillCache(configMaps))},
		},
		{why: "a command without caches gets all of --for", steps: []step{once(0, list(configMaps, http.StatusOK))}, want: settled, wantSecond: 60},
		{
			why: "one that never gets past discovery has not worked", want: settled, wantSecond: 60, wantDoubt: "did not read or write any object",
			steps: []step{once(0, discover("apps/v1", http.StatusOK))},
		},
		{
			why: "a restart must fill its caches again", previous: quick, want: outOfTime, wantSecond: 71, wantDoubt: "did not fill its caches",
			steps: []step{once(0, list(widgets, http.StatusOK))},
		},
		{
			why: "a streaming list must end", want: outOfTime, wantSecond: 71, wantDoubt: "streaming list of widgets.shop.example.com",
			steps: []step{startUp, once(0, func(s *start, _ int) { s.observeList(model.Delivery{Time: epoch, Object: widgets, Incomplete: true}) })},
		},
		{
			why: "repeated reads are followed until they can be proved a loop", previous: quick, want: settled, wantSecond: 30,
			steps: []step{startUp, func(s *start, second int) { s.observeRepeatedRead(at(second)) }},
		},
		{
			why: "settling begins when --ready succeeds", change: withReady, want: settled, wantSecond: 25,
			steps: []step{startUp, once(20, func(s *start, second int) { s.markReady(at(second)) })},
		},
		{why: "--ready must succeed", steps: []step{startUp}, change: withReady, want: outOfTime, wantSecond: 71, wantDoubt: "--ready"},
		{
			why: "waiting for a Lease is not being quiet", want: settled, wantSecond: 32,
			steps: []step{until(20, every(2, readLease)), once(20, takeLease), once(20, fillCache(configMaps))},
		},
		{why: "a Lease must be won", steps: []step{every(2, readLease)}, want: outOfTime, wantSecond: 61, wantDoubt: "never won Lease shop/lock"},
		{why: "without restarts, a start lasts for --for", steps: []step{startUp}, change: func(p *Plan) { p.Restarts = 0 }, want: outOfTime, wantSecond: 61},
	} {
		t.Run(c.why, c.check)
	}
}

func TestWhatTheMetricsProve(t *testing.T) {
	for _, c := range []startCase{
		{why: "an idle queue adds no wait", steps: []step{startUp, idleQueue}, want: settled, wantSecond: 12},
		{why: "a timer's short reconciles add none either", steps: []step{startUp, idleQueue, every(5, busyQueue)}, want: settled, wantSecond: 12},
		{
			why: "a slow reconcile is waited for", want: settled, wantSecond: 24,
			steps: []step{startUp, until(20, busyQueue), func(s *start, second int) {
				if second >= 20 {
					idleQueue(s, second)
				}
			}},
		},
		{why: "one that never ends proves nothing", steps: []step{startUp, busyQueue}, want: outOfTime, wantSecond: 71, wantDoubt: `queue "widget" was never idle`},
		{
			why: "nor do reconciles that all fail", want: settled, wantSecond: 12, wantDoubt: `every reconcile of controller "widget"`,
			steps: []step{startUp, scrape(workqueue.Status{Failing: []string{"widget"}})},
		},
		{
			why: "the figures of the previous process do not count", want: outOfTime, wantSecond: 71, wantDoubt: "connection refused",
			steps: []step{startUp, func(s *start, _ int) {
				s.observeQueues(workqueue.Status{Time: at(-1), Err: errors.New("connection refused")})
			}},
		},
	} {
		c.hasMetrics = true
		t.Run(c.why, c.check)
	}
}

func TestWhatKeepsACommandFromWorking(t *testing.T) {
	const api = "shop.example.com/v1"
	missing := discover(api, http.StatusNotFound)
	served := discover(api, http.StatusOK)
	forbiddenWrite := send(model.Request{Verb: "create", Object: widgets, Code: http.StatusForbidden, Outcome: model.Refused})
	for _, c := range []startCase{
		{why: "a missing CRD is asked for again", steps: []step{every(10, missing)}, want: blocked, wantSecond: 10, wantDoubt: api + " was answered 404"},
		{why: "an optional API is probed once", steps: []step{once(0, missing)}, want: settled, wantSecond: 12},
		{why: "or once for each object", steps: []step{until(4, missing)}, want: settled, wantSecond: 12},
		{why: "or between writes", steps: []step{until(20, missing), until(20, write)}, want: settled, wantSecond: 24},
		{
			why: "the first attempt may be hidden in aggregated discovery", want: blocked, wantSecond: 20, wantDoubt: "install its CRD",
			steps: []step{once(10, missing), once(20, missing)},
		},
		{
			why: "a short run waits for the retry", steps: []step{every(10, missing)}, want: outOfTime, wantSecond: 10, wantDoubt: "install its CRD",
			change: func(p *Plan) { *p = Plan{For: 3 * time.Second} },
		},
		{
			why: "--ready overrules a missing API", change: func(p *Plan) { p.Ready = "true" }, want: settled, wantSecond: 12,
			steps: []step{every(10, missing), once(1, func(s *start, second int) { s.markReady(at(second)) })},
		},
		{why: "the CRD may come in time", steps: []step{once(0, missing), once(10, served), once(10, fillCache(widgets))}, want: settled, wantSecond: 22},
		{why: "a kind is missing from a served version", steps: []step{every(10, served)}, want: blocked, wantSecond: 20, wantDoubt: "keeps asking"},
		{why: "all discovery is refreshed", steps: []step{every(10, served), every(10, discover("apps/v1", http.StatusOK))}, want: settled, wantSecond: 12},
		{why: "a LIST meets 401", steps: []step{list(widgets, 401)}, want: blocked, wantSecond: 10, wantDoubt: "list widgets.shop.example.com was answered 401"},
		{why: "a LIST meets 404", steps: []step{list(widgets, 404)}, want: blocked, wantSecond: 5, wantDoubt: "install its CRD"},
		{why: "a LIST meets 429", steps: []step{list(widgets, 429)}, want: blocked, wantSecond: 10, wantDoubt: "429 Too Many Requests"},
		{why: "a LIST meets a reset", steps: []step{list(widgets, 0)}, want: blocked, wantSecond: 10, wantDoubt: "got no answer"},
		{why: "a LIST is throttled for a while", steps: []step{until(8, list(widgets, 429)), once(8, fillCache(widgets))}, want: settled, wantSecond: 13},
		{
			why: "a LIST stalls until the command is stopped", want: settled, wantSecond: 12, wantDoubt: "had stalled for 12s",
			steps: []step{once(0, send(model.Request{Verb: "list", Object: widgets, Duration: 13 * time.Second, Outcome: model.Read}))},
		},
		{
			why: "a slow LIST ends", want: settled, wantSecond: 12,
			steps: []step{once(0, send(model.Request{Verb: "list", Object: widgets, Code: http.StatusOK, Duration: 9 * time.Second, Outcome: model.Read}))},
		},
		{why: "a write is forbidden three times", steps: []step{until(3, forbiddenWrite)}, want: settled, wantSecond: 12, wantDoubt: "403 Forbidden"},
		{why: "a write is forbidden once", steps: []step{once(0, forbiddenWrite)}, want: settled, wantSecond: 12},
	} {
		// Each command also has a cache that works.
		c.steps = append(c.steps, startUp)
		t.Run(c.why, c.check)
	}
}
