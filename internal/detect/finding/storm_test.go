package finding_test

import (
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func (s *scene) storm(events int, wakesPerMinute float64, class model.Class, path string) {
	const period = 8 * second
	r := &model.Repetition{Controller: "operator", Objects: 1, Object: model.Object{Resource: "pods", Name: "a"}}
	for i := range events {
		r.Times = append(r.Times, s.now.Add(time.Duration(i-events)*period))
	}
	r.Storm = &model.Storm{Writer: "kubelet", Class: class, Paths: []string{path}, WakesPerMinute: wakesPerMinute, Span: time.Duration(events) * period}
	s.sink.Measured(r, s.now)
}

func TestWhichWakeStormsAreRaised(t *testing.T) {
	const entry = "expected: [{resource: pods, pattern: wake-storm, controller: operator, maxPerMinute: 200}]"
	for _, c := range []struct {
		why, config    string
		events         int
		wakesPerMinute float64
		class          model.Class
		isRaised       bool
	}{
		{"a wake a second", "", 3, 60, model.TimestampOnly, true},
		{"a little less", "", 3, 50, model.TimestampOnly, false},
		{"for less than minSpan", "", 2, 300, model.TimestampOnly, false},
		{"real progress may be a rollout", "", 8, 300, model.Real, false},
		{"until it has gone on for minutes", "", 16, 300, model.Real, true},
		{"within its expected rate", entry, 3, 150, model.TimestampOnly, false},
		{"above it", entry, 3, 300, model.TimestampOnly, true},
		{"under an entry that does not name the pattern", "expected: [{resource: pods, maxPerMinute: 200}]", 3, 150, model.TimestampOnly, true},
	} {
		s := newSceneWith(t, c.config, true)
		s.storm(c.events, c.wakesPerMinute, c.class, "status.at")
		if got := s.raised(); (got == "wake-storm by operator") != c.isRaised {
			t.Errorf("%s: raised %q", c.why, got)
		}
	}
}

func TestAWakeStormClearsAsSoonAsItIsOver(t *testing.T) {
	for why, end := range map[string]func(*scene){
		"it is measured under the threshold": func(s *scene) { s.storm(3, 10, model.TimestampOnly, "status.at") },
		"it is no longer measured":           func(s *scene) { s.wait(46 * second) },
	} {
		s := newScene(t)
		s.repeat(20, 5*second, func(int) { s.storm(3, 300, model.TimestampOnly, "status.at") })
		end(s)
		if got := strings.Join(s.log, " "); got != "opened cleared" {
			t.Errorf("%s: %s", why, got)
		}
	}
}

func TestAWakeStormThatReturnsKeepsItsEpisodes(t *testing.T) {
	s := newScene(t)
	s.repeat(2, time.Hour, func(int) { s.storm(3, 300, model.TimestampOnly, "status.at") })
	if found := s.Raised(); len(found) != 1 || len(found[0].Episodes) != 2 || strings.Join(s.log, " ") != "opened cleared opened cleared" {
		t.Errorf("log %v, raised %+v", s.log, found)
	}
}
