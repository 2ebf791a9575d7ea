package finding

import (
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
)

func TestRepetitionsAndTheirTwins(t *testing.T) {
	began := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	repeated := func(pattern model.Pattern, verb string, n int, every time.Duration, objects int) *model.Repetition {
		r := &model.Repetition{Pattern: pattern, Verb: verb, Controller: "operator", Objects: objects, Object: model.Object{Resource: "pods", Name: "a"}}
		for i := range n {
			r.Times = append(r.Times, began.Add(time.Duration(i)*every))
		}
		r.Busiest = r.Times[:n/objects]
		return r
	}
	reads := func(verb string, n int, every time.Duration, objects int) *model.Repetition {
		return repeated(model.ReadLoop, verb, n, every, objects)
	}
	storm := func(n int, wakesPerMinute float64, class model.Class, path string) *model.Repetition {
		r := repeated(model.WakeStorm, "", n, 8*time.Second, 1)
		r.Storm = &model.Storm{Writer: "kubelet", Class: class, Paths: []string{path}, WakesPerMinute: wakesPerMinute, Span: time.Duration(n) * 8 * time.Second}
		return r
	}
	expected := func(perMinute float64) []config.Expected {
		return []config.Expected{{Resource: config.Globs{"pods"}, Pattern: config.Globs{"wake-storm"}, Controller: config.Globs{"operator"}, MaxPerMinute: perMinute}}
	}
	for why, c := range map[string]struct {
		*model.Repetition
		expected []config.Expected
		want     model.Severity
	}{
		"a wake a second":                             {storm(3, 60, model.TimestampOnly, "status.at"), nil, model.Warning},
		"a little less":                               {storm(3, 50, model.TimestampOnly, "status.at"), nil, ""},
		"for less than minSpan":                       {storm(2, 300, model.TimestampOnly, "status.at"), nil, ""},
		"real progress may be a rollout":              {storm(8, 300, model.Real, "status.readyReplicas"), nil, ""},
		"until it has gone on for minutes":            {storm(16, 300, model.Real, "status.readyReplicas"), nil, model.Warning},
		"a storm within its expected rate":            {storm(3, 300, model.TimestampOnly, "status.at"), expected(400), ""},
		"and one above it":                            {storm(3, 300, model.TimestampOnly, "status.at"), expected(200), model.Warning},
		"a LIST for each object at the start":         {reads("list", 10, time.Millisecond, 1), nil, model.Info},
		"a few LISTs at the start":                    {reads("list", 9, time.Millisecond, 1), nil, ""},
		"a LIST a second":                             {reads("list", 30, time.Second, 1), nil, model.Warning},
		"a tool polls one object while it waits":      {reads("get", 100, 2*time.Second, 1), nil, ""},
		"each pass reads one object":                  {reads("get", 40, time.Millisecond, 1), nil, model.Info},
		"each object is read once, however many":      {reads("get", 1000, 50*time.Millisecond, 1000), nil, ""},
		"each object is read again and again":         {reads("get", 1000, 50*time.Millisecond, 100), nil, model.Warning},
		"one Event is recorded on each pass":          {repeated(model.RecreateLoop, "patch", 5, 10*time.Second, 1), nil, model.Info},
		"many Events are each recorded a second time": {repeated(model.RecreateLoop, "patch", 40, time.Second, 40), nil, ""},
	} {
		cfg, err := config.Load("")
		if err != nil {
			t.Fatal(err)
		}
		cfg.Expected = append(c.expected, cfg.Expected...)
		var news []model.Finding
		s := NewStore(cfg, Listener{Changed: func(f model.Finding) {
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
