package finding_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestAReportKeepsAWarningThatCameBackAsInfo(t *testing.T) {
	s := newScene(t)
	s.repeat(60, 5*second, func(int) { s.drop("a", "x") })
	s.wait(time.Hour)
	s.repeat(20, 15*second, func(int) { s.drop("a", "x") })
	if open := s.Findings(model.Filter{}); len(open) != 1 || open[0].Severity != model.Info {
		t.Errorf("the present episode is no warning, and got %+v", open)
	}
	if got := s.raised(); got != "no-op-loop by a" {
		t.Errorf("raised %q", got)
	}
}

func TestAReportKeepsALoopThatSlowedToAnAcceptedRate(t *testing.T) {
	s := newSceneWith(t, "expected: [{resource: things.example.com, maxPerMinute: 20}]", true)
	s.repeat(300, second, func(int) { s.stamp("a", "x") })
	s.repeat(100, 4*second, func(int) { s.stamp("a", "x") })
	if open := s.Findings(model.Filter{}); len(open) != 0 {
		t.Errorf("it is accepted now, and got %+v", open)
	}
	if got := s.raised(); got != "timestamp-loop by a" {
		t.Errorf("raised %q", got)
	}
}

func TestALoopThatComesInBurstsSoonStopsClearingBetweenThem(t *testing.T) {
	s := newScene(t)
	s.repeat(12, 5*minute, func(int) {
		s.repeat(40, second, func(int) { s.stamp("a", "x") })
	})
	if want := []string{"opened", "cleared", "opened", "cleared", "opened"}; !slices.Equal(s.log, want) {
		t.Errorf("got %v, want %v", s.log, want)
	}
	s.wait(20 * minute)
	if open := s.Findings(model.Filter{}); len(open) != 0 {
		t.Errorf("four of its pauses have passed, and got %+v", open)
	}
}

func TestWritesThatAreReadLateCountAtTheirOwnTime(t *testing.T) {
	for _, isFast := range []bool{false, true} {
		s := newScene(t)
		start := s.now
		// The second half hour is read before the first.
		for _, offset := range []time.Duration{30 * minute, 0, time.Hour} {
			s.now = start.Add(offset)
			s.repeat(60, pick(isFast, 30*second, 3*second), func(int) { s.stamp("a", "x") })
		}
		if got, want := s.raised(), pick(isFast, "", "timestamp-loop by a"); got != want {
			t.Errorf("raised %q, want %q", got, want)
		}
	}
}

func TestALoopIsFoundAfterOneWriteWithAClockFarAhead(t *testing.T) {
	s := newScene(t)
	start := s.now
	s.now = start.Add(24 * time.Hour)
	s.drop("a", "x")
	s.now = start
	s.repeat(100, second, func(int) { s.drop("a", "x") })
	if got := s.raised(); got != "no-op-loop by a" {
		t.Errorf("raised %q", got)
	}
}

func TestReplicasThatReadOneObjectCountItOnce(t *testing.T) {
	s := newScene(t)
	s.repeat(600, second/5, func(int) {
		s.query("a", "get", "x", 1)
		s.query("a", "get", "x", 2)
	})
	if found := s.Findings(model.Filter{}); len(found) != 1 || found[0].Objects != 1 || found[0].WritesPerMinute != 600 {
		t.Errorf("got %+v", found)
	}
}

func TestAFindingInOneNamespaceHoldsNoObjectOfAnother(t *testing.T) {
	s := newScene(t)
	s.repeat(60, 2*second, func(int) {
		for _, name := range []string{"east/x", "west/x"} {
			s.write("a", name, `{%s,"status":{"at":%q}}`, owned, s.now.Format(time.RFC3339))
		}
	})
	var got []string
	for _, f := range s.Raised() {
		got = append(got, fmt.Sprint(f.Objects, " in ", f.Namespace))
	}
	slices.Sort(got)
	if want := []string{"1 in east", "1 in west"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnObjectThatWasOnceCreatedAgainStillHasItsOwnFollowOns(t *testing.T) {
	s := newScene(t)
	s.live("kubectl", "kubectl", "x", `{"spec":{}}`, nil)
	s.member("kubectl", "x", `{"spec":{}}`)
	s.wait(time.Hour)
	const object = `{"metadata":{"generation":%d},"spec":{"env":[%s]},"status":{"seen":%q}}`
	seen := ""
	s.repeat(60, 2*second, func(i int) {
		env := []string{`{"name":"A"},{"name":"B"}`, `{"name":"B"},{"name":"A"}`}[i%2]
		s.write("a", "x", object, i, env, seen)
		seen = s.now.Format(time.RFC3339)
		s.write("innocent", "x", object, i, env, seen)
	})
	found := s.Raised()
	if len(found) != 1 || len(found[0].FollowOn) != 1 || found[0].FollowOn[0].Controller != "innocent" {
		t.Errorf("raised %q: %+v", s.raised(), found)
	}
}

func TestATimeToLiveIsBlamedOnlyWhereNobodyElseDeletes(t *testing.T) {
	for deleter, isBlamed := range map[string]bool{kcm: true, "pruner": false} {
		s := newScene(t)
		s.resource = "jobs.batch"
		s.repeat(10, 30*second, func(int) { s.live("a", deleter, "x", `{"spec":{"ttlSecondsAfterFinished":600}}`, nil) })
		found := s.Raised()
		if len(found) != 1 || strings.Contains(found[0].Fix, "ttlSecondsAfterFinished") != isBlamed {
			t.Errorf("deleted by %s: %+v", deleter, found)
		}
	}
}

func TestAnAnswerIsExcusedThoughTheCulpritWritesItsOwnStatusFirst(t *testing.T) {
	s := newScene(t)
	const object = `{"metadata":{"generation":%d},"spec":{"v":"v%d"},"status":{"own":%q,"seen":%q}}`
	own := ""
	seen := ""
	s.repeat(60, 2*second, func(i int) {
		s.write("a", "x", object, i, i%2, own, seen)
		own = s.now.Format(time.RFC3339)
		s.write("a", "x", object, i, i%2, own, seen)
		seen = own
		s.write("innocent", "x", object, i, i%2, own, seen)
	})
	if got := s.raised(); got != "flip-flop by a" {
		t.Errorf("raised %q", got)
	}
}

func TestALoopThatDipsAndRecoversToJustUnderItsThresholdStaysOpen(t *testing.T) {
	s := newScene(t)
	s.repeat(30, 5*second, func(int) { s.stamp("a", "x") })
	s.repeat(4, 15*second, func(int) { s.stamp("a", "x") })
	s.repeat(100, 7*second, func(int) { s.stamp("a", "x") })
	if !slices.Equal(s.log, []string{"opened"}) {
		t.Errorf("log %v", s.log)
	}
}

func TestOneObjectUnderARaisedThresholdMakesNoTotal(t *testing.T) {
	for objects, want := range map[int]string{1: "", 2: "timestamp-loop by a"} {
		s := newSceneWith(t, "thresholds: {timestamp-loop: {count: 500}}", true)
		s.repeat(300, second/2, func(i int) { s.stamp("a", fmt.Sprint("x", i%objects)) })
		if got := s.raised(); got != want {
			t.Errorf("%d objects: raised %q, want %q", objects, got, want)
		}
	}
}
