package run

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/tap"
)

func TestWhatIsAllowedAfterARestart(t *testing.T) {
	stamp := model.Request{
		Time:       epoch,
		Controller: "operator",
		Verb:       "patch",
		Object:     widgets,
		Outcome:    model.Stored,
		Effect:     model.Effect{Class: model.TimestampOnly, Cause: model.Timestamp, Paths: []string{"status.at", "status.since"}},
	}
	event := func(eventType string) model.Request {
		return model.Request{Verb: "create", Object: model.Object{Resource: "events"}, Reasons: model.Reasons{EventType: eventType}}
	}
	for _, c := range []struct {
		why      string
		request  model.Request
		entry    config.Expected
		isStrict bool
		want     model.Allowance
	}{
		{why: "a Normal Event is no waste", request: event("Normal"), want: model.NormalEvent},
		{why: "unless the run is strict", request: event("Normal"), isStrict: true},
		{why: "a Warning is a complaint", request: event("Warning")},
		{why: "an entry covers the fields", request: stamp, entry: config.Expected{Path: config.Globs{"status"}, MaxPerMinute: 1}, want: model.ExpectedEntry},
		{why: "it covers only one of them", request: stamp, entry: config.Expected{Path: config.Globs{"status.at"}, MaxPerMinute: 1}},
		{why: "it names the pattern", request: stamp, entry: config.Expected{Pattern: config.Globs{"timestamp-loop"}, MaxPerMinute: 1}, want: model.ExpectedEntry},
		{why: "it names another", request: stamp, entry: config.Expected{Pattern: config.Globs{"no-op-loop"}, MaxPerMinute: 1}},
		{why: "it is about another resource", request: stamp, entry: config.Expected{Resource: config.Globs{"pods"}, MaxPerMinute: 1}},
		{why: "it has lapsed", request: stamp, entry: config.Expected{Until: config.Until{Time: at(-1)}, MaxPerMinute: 1}},
		{why: "it is built in", request: stamp, entry: config.Expected{BuiltIn: true, MaxPerMinute: 1}},
	} {
		a := allowances{isStrict: c.isStrict, expected: []config.Expected{c.entry}}
		a.reset(epoch)
		if got := a.allow(c.request); got != c.want {
			t.Errorf("%s: allowed by %q, want %q", c.why, got, c.want)
		}
	}
}

func TestAnExpectedRateHoldsForEachStart(t *testing.T) {
	a := NewActivity(restartPlan, []config.Expected{{MaxPerMinute: 2}})
	for _, writes := range []int{2, 2, 3} {
		a.beginStart(epoch, false)
		for range writes {
			r := dropped
			r.Time = epoch
			a.Request(r)
		}
	}
	got := map[model.Allowance]int{}
	for _, row := range a.AfterRestart() {
		got[row.AllowedBy] += row.Count
	}
	if got[model.ExpectedEntry] != 4 || got[""] != 1 {
		t.Errorf("got %v, want 4 expected writes and 1 too many", got)
	}
}

type querySink struct {
	tap.Sink
	count int
}

func (s *querySink) Queried(model.Query) { s.count++ }

func TestOnlyReadsThatOneProcessRepeatsCanBeALoop(t *testing.T) {
	for _, c := range []struct {
		why       string
		restarts  int
		selectors []uint64
		want      int
	}{
		{"four different LISTs at each start", 3, []uint64{1, 2, 3, 4}, 0},
		{"one LIST four times counts in the last start alone", 3, []uint64{1, 1, 1, 1}, 3},
		{"without restarts, the only start is the last", 0, []uint64{1, 1, 1, 1}, 3},
	} {
		a := NewActivity(Plan{Restarts: c.restarts}, nil)
		sink := &querySink{}
		for range c.restarts + 1 {
			a.beginStart(epoch, false)
			for i, selector := range c.selectors {
				a.WithoutStartupReads(sink).Queried(model.Query{Time: at(i), Verb: "list", Object: configMaps, Selector: selector, By: model.Requester{Waited: time.Duration(i)}})
				a.WithoutStartupReads(sink).Queried(model.Query{Time: at(i), Verb: "list", Object: configMaps, Selector: selector, IsPartial: true})
			}
		}
		if sink.count != c.want {
			t.Errorf("%s: %d reads were passed on, want %d", c.why, sink.count, c.want)
		}
	}
}

func TestRowName(t *testing.T) {
	for want, r := range map[string]model.Request{
		"job-*":              {Object: model.Object{Resource: "jobs", Name: "job-x7k2p"}, GenerateName: "job-"},
		"web.*":              {Object: model.Object{Resource: "events", Name: "web.1896c3a5e0f1b2d4"}},
		"a.1896c3a5e0f1b2d4": {Object: model.Object{Resource: "configmaps", Name: "a.1896c3a5e0f1b2d4"}},
	} {
		if got := rowName(r); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATallyIsBoundedAndLosesNoCount(t *testing.T) {
	const requests = 5 * maxRows
	tally := NewTally()
	for i := range requests {
		tally.Add(model.Request{Object: model.Object{Resource: fmt.Sprint("r", i), Name: "a"}}, "")
	}
	sum := 0
	for _, row := range tally.Rows() {
		sum += row.Count
	}
	if rows := len(tally.Rows()); rows != 2*maxRows+1 || sum != requests {
		t.Errorf("%d rows count %d requests", rows, sum)
	}
}

func TestEmptyResources(t *testing.T) {
	pods := func(n int) model.ObjectCount { return model.ObjectCount{Resource: "pods", Objects: n} }
	custom := func(n int) model.ObjectCount {
		return model.ObjectCount{Group: widgets.Group, Resource: widgets.Resource, Objects: n}
	}
	for _, c := range []struct {
		why   string
		given []model.ObjectCount
		want  []string
	}{
		{"nothing was listed", nil, nil},
		{"the only resource is empty", []model.ObjectCount{pods(0)}, []string{"pods"}},
		{"it has objects", []model.ObjectCount{pods(1)}, nil},
		{"built-in objects are no sample", []model.ObjectCount{pods(9), custom(0)}, []string{"widgets.shop.example.com"}},
		{"a sample has no dependents yet", []model.ObjectCount{pods(0), custom(1)}, nil},
	} {
		if got := EmptyResources(c.given); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}
