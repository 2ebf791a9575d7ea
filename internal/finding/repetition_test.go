package finding

import (
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/record"
)

func TestRepetitionsAndTheirTwins(t *testing.T) {
	began := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	repeated := func(pattern record.Pattern, verb string, n int, every time.Duration, objects int) *record.Repetition {
		r := &record.Repetition{Pattern: pattern, Verb: verb, Controller: "operator", Objects: objects, Object: record.Object{Resource: "pods", Name: "a"}}
		for i := range n {
			r.Times = append(r.Times, began.Add(time.Duration(i)*every))
		}
		r.Busiest = r.Times[:n/objects]
		return r
	}
	reads := func(verb string, n int, every time.Duration, objects int) *record.Repetition {
		return repeated(record.ReadLoop, verb, n, every, objects)
	}
	storm := func(n int, wakesPerMinute float64, class record.Class, path string) *record.Repetition {
		r := repeated(record.WakeStorm, "", n, 8*time.Second, 1)
		r.Storm = &record.Storm{Writer: "kubelet", Class: class, Paths: []string{path}, WakesPerMinute: wakesPerMinute, Span: time.Duration(n) * 8 * time.Second}
		return r
	}
	expected := func(perMinute float64) []config.Expected {
		return []config.Expected{{Resource: config.Globs{"pods"}, Pattern: config.Globs{"wake-storm"}, Controller: config.Globs{"operator"}, MaxPerMinute: perMinute}}
	}
	for why, c := range map[string]struct {
		*record.Repetition
		expected []config.Expected
		want     record.Severity
	}{
		"a wake a second":                             {storm(3, 60, record.TimestampOnly, "status.at"), nil, record.Warning},
		"a little less":                               {storm(3, 50, record.TimestampOnly, "status.at"), nil, ""},
		"for less than minSpan":                       {storm(2, 300, record.TimestampOnly, "status.at"), nil, ""},
		"real progress may be a rollout":              {storm(8, 300, record.Real, "status.readyReplicas"), nil, ""},
		"until it has gone on for minutes":            {storm(16, 300, record.Real, "status.readyReplicas"), nil, record.Warning},
		"a storm within its expected rate":            {storm(3, 300, record.TimestampOnly, "status.at"), expected(400), ""},
		"and one above it":                            {storm(3, 300, record.TimestampOnly, "status.at"), expected(200), record.Warning},
		"a LIST for each object at the start":         {reads("list", 10, time.Millisecond, 1), nil, record.Info},
		"a few LISTs at the start":                    {reads("list", 9, time.Millisecond, 1), nil, ""},
		"a LIST a second":                             {reads("list", 30, time.Second, 1), nil, record.Warning},
		"a tool polls one object while it waits":      {reads("get", 100, 2*time.Second, 1), nil, ""},
		"each pass reads one object":                  {reads("get", 40, time.Millisecond, 1), nil, record.Info},
		"each object is read once, however many":      {reads("get", 1000, 50*time.Millisecond, 1000), nil, ""},
		"each object is read again and again":         {reads("get", 1000, 50*time.Millisecond, 100), nil, record.Warning},
		"one Event is recorded on each pass":          {repeated(record.RecreateLoop, "patch", 5, 10*time.Second, 1), nil, record.Info},
		"many Events are each recorded a second time": {repeated(record.RecreateLoop, "patch", 40, time.Second, 40), nil, ""},
	} {
		cfg, err := config.Load("")
		if err != nil {
			t.Fatal(err)
		}
		cfg.Expected = append(c.expected, cfg.Expected...)
		var news []record.Finding
		s := NewStore(cfg, Listener{Changed: func(f record.Finding) {
			if f.Accepted == nil {
				news = append(news, f)
			}
		}})
		last := c.Times[len(c.Times)-1]
		// The same measure comes again for minutes after the last event, and must open one finding, once.
		for _, after := range []time.Duration{0, 5 * time.Second, 4 * time.Minute, 5 * time.Minute} {
			s.Advance(last.Add(after))
			s.Measured(c.Repetition, last.Add(after))
		}
		switch {
		case c.want == "" && len(news) > 0:
			t.Errorf("%s: raised %+v", why, news[0])
		case c.want != "" && (len(news) != 2 || news[0].Severity != c.want || news[0].WritesPerMinute == 0 || !news[0].Open || news[1].Open):
			t.Errorf("%s: want one %s finding that opens and clears, got %+v", why, c.want, news)
		}
	}
}
