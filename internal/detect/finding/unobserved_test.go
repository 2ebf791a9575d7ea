package finding_test

import (
	"slices"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

// pass lets time go by as the daemon does, with the watch on things in one state.
func (s *scene) pass(d time.Duration, state model.State, deniedIn ...string) {
	for end := s.now.Add(d); s.now.Before(end); s.wait(2 * second) {
		s.Cover([]model.Coverage{{Group: "example.com", Resource: "things", State: state, DeniedIn: deniedIn}}, s.now)
	}
}

func (s *scene) expectState(t *testing.T, want string) {
	t.Helper()
	got := "cleared"
	if open := s.Findings(model.Filter{}); len(open) > 0 {
		got = pick(open[0].Unobserved, "open", "unobserved")
	}
	if got != want {
		t.Errorf("the finding is %s, want %s", got, want)
	}
}

func restamping(t *testing.T, watch model.State) *scene {
	t.Helper()
	s := newScene(t)
	for range 30 {
		s.stamp("a", "x")
		s.pass(2*second, watch)
	}
	s.expectState(t, "open")
	return s
}

func TestAFindingStaysWhileItCannotBeSeen(t *testing.T) {
	for name, c := range map[string]struct {
		before, during model.State
		deniedIn       []string
		want           string
	}{
		"still watched":                  {model.Watching, model.Watching, nil, "cleared"},
		"the server is down":             {model.Watching, model.Failing, nil, "unobserved"},
		"a relist hangs":                 {model.Watching, model.Syncing, nil, "unobserved"},
		"forbidden":                      {model.Watching, model.Forbidden, nil, "unobserved"},
		"forbidden in its namespace":     {model.Watching, model.Forbidden, []string{"shop"}, "unobserved"},
		"forbidden in another":           {model.Watching, model.Forbidden, []string{"other"}, "cleared"},
		"seen by another source, always": {model.Forbidden, model.Forbidden, nil, "cleared"},
	} {
		t.Run(name, func(t *testing.T) {
			s := restamping(t, c.before)
			s.pass(3*time.Hour, c.during, c.deniedIn...)
			s.expectState(t, c.want)
		})
	}
}

func TestAFindingGetsItsFullQuietTimeOnceItIsSeenAgain(t *testing.T) {
	s := restamping(t, model.Watching)
	for range 2 {
		s.pass(50*second, model.Watching)
		s.expectState(t, "open")
		s.pass(10*minute, model.Failing)
	}
	s.pass(56*second, model.Watching)
	s.expectState(t, "open")
	if f := s.Findings(model.Filter{})[0]; f.ClearsAfter != minute || len(f.Paths) != 1 || f.WritesPerMinute < 25 {
		t.Errorf("it clears after %s, and has %v at %g a minute", f.ClearsAfter, f.Paths, f.WritesPerMinute)
	}
	s.pass(10*second, model.Watching)
	s.expectState(t, "cleared")
}

func TestAnUninstalledResourcesFindingClears(t *testing.T) {
	s := restamping(t, model.Watching)
	s.pass(minute, model.Failing)
	s.Cover(nil, s.now)
	s.wait(2 * minute)
	s.expectState(t, "cleared")
}

func TestASlowLoopGoesOnAcrossAnOutage(t *testing.T) {
	s := newScene(t)
	restart := func() {
		for range 8 {
			s.template("a", "app:1", s.now.String()+" rendered")
			s.pass(3*minute, model.Watching)
		}
	}
	restart()
	s.pass(5*time.Hour, model.Failing)
	restart()
	open := s.Findings(model.Filter{})
	if len(open) != 1 || slices.Contains(s.log, "cleared") || open[0].ClearsAfter > 30*minute {
		t.Errorf("the log is %v, and open are %+v", s.log, open)
	}
}
