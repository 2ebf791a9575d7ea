package finding_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
)

func TestAFloodOfNamesKeepsTheBoundsTheTotalsAndANewStorm(t *testing.T) {
	const flood, storm = 100000, 120
	s := newScene(t)
	s.repeat(flood, time.Millisecond, func(i int) {
		s.sink.Dropped(s.event(fmt.Sprint("manager", i), fmt.Sprintf("ns%d/name%[1]d", i), ""))
	})
	s.repeat(storm, second/2, func(int) { s.sink.Dropped(s.event("storm", "x", "")) })

	activity := s.Activity(model.Filter{}, s.now, flood)
	if activity.Total.Dropped != flood+storm || len(activity.Controllers) > 2001 {
		t.Errorf("%d writes by %d controllers", activity.Total.Dropped, len(activity.Controllers))
	}
	if kept := len(s.Writes(model.Filter{}, flood)); kept != 2000 || s.evicted[pipeline.StoreHistory] != flood+storm-kept {
		t.Errorf("%d writes kept, %d counted as evicted", kept, s.evicted[pipeline.StoreHistory])
	}
	if s.evicted[pipeline.StoreTracks] < flood-20000 || s.raised() != "no-op-loop by storm" {
		t.Errorf("%d tracks evicted, raised %q", s.evicted[pipeline.StoreTracks], s.raised())
	}
}

func TestAStormWiderThanTheTrackerShowsAndLeavesASlowFightAlone(t *testing.T) {
	const objects = 30000
	s := newScene(t)
	s.repeat(7, second, func(round int) {
		s.write("ab"[round%2:round%2+1], "slow", `{"spec":{"v":"v%d"}}`, round%2)
		s.repeat(objects, time.Millisecond, func(i int) { s.sink.Dropped(s.event("storm", fmt.Sprint(i), "")) })
	})
	if got := s.raised(); got != "fight by a+b, no-op-loop by storm" {
		t.Errorf("raised %q", got)
	}
	if got := s.Writes(model.Filter{Name: "slow"}, 10); len(got) != 7 {
		t.Errorf("the storm left %d of the fight's 7 writes", len(got))
	}
}

func TestOneBugInManyNamespacesFoldsAndHidesNothing(t *testing.T) {
	const namespaces = 1200
	for why, culprit := range map[string]func(i int) string{
		"one controller":                  func(int) string { return "storm" },
		"one installed in each namespace": func(i int) string { return fmt.Sprintf("sa:ns%d/storm", i) },
	} {
		s := newScene(t)
		s.repeat(15, second, func(int) {
			s.stamp("bystander", "x")
			s.repeat(namespaces, 3*second/namespaces, func(i int) { s.stamp(culprit(i), fmt.Sprintf("ns%d/x", i)) })
		})
		open := s.Findings(model.Filter{})
		objects := 0
		for _, f := range open {
			objects += f.Objects
		}
		if len(open) > 25 || objects != namespaces+1 || len(s.log) != len(open) {
			t.Errorf("%s: %d findings on %d objects, and %d lines of log", why, len(open), objects, len(s.log))
		}
		if own := s.Findings(model.Filter{Namespace: "shop"}); len(own) != 1 || own[0].Summary != "bystander keeps restamping status.at on Thing shop/x." {
			t.Errorf("%s: beside the storm: %+v", why, own)
		}
		if folded := s.Findings(model.Filter{Namespace: "ns500"}); len(folded) != 1 || folded[0].Namespace != model.Other || !strings.Contains(folded[0].Summary, "more namespaces") {
			t.Errorf("%s: a folded namespace has %d findings", why, len(folded))
		}
		if first := s.Activity(model.Filter{}, s.now, 1).Controllers[0]; why == "one controller" && (first.Identity.Controller != "storm" || first.Total.Writes() != 15*namespaces) {
			t.Errorf("%s has %d writes", first.Identity.Controller, first.Total.Writes())
		}
	}
}

func TestFindingsAreCappedWithoutFlappingAndANewOneStillOpens(t *testing.T) {
	s := newScene(t)
	flood := func(int) {
		for i := range 700 {
			s.write(fmt.Sprint("manager", i), fmt.Sprint(i), `{"status":{"f%d":%q}}`, i, s.now.Format(time.RFC3339))
		}
	}
	s.repeat(15, 4*second, flood)
	s.repeat(15, 4*second, func(i int) {
		flood(i)
		s.drop("late", "y")
	})
	if open := len(s.Findings(model.Filter{})); open != 500 || s.evicted[pipeline.StoreFindings] == 0 || !strings.Contains(s.raised(), "no-op-loop by late") || len(s.log) > 505 {
		t.Errorf("%d open, %d evicted, %d lines of log", open, s.evicted[pipeline.StoreFindings], len(s.log))
	}
}

func TestAMapWithEverNewKeysLeavesASlowFightAlone(t *testing.T) {
	s := newScene(t)
	s.repeat(7, second, func(round int) {
		s.write("ab"[round%2:][:1], "slow", `{"spec":{"v":"v%d"}}`, round%2)
		s.repeat(250, 100*time.Millisecond, func(i int) {
			s.write("a", "keys", `{"data":{%s"k":"v"}}`, strings.ReplaceAll(`"a#":"v","b#":"v","c#":"v","d#":"v","e#":"v","f#":"v","g#":"v","h#":"v","i#":"v",`, "#", fmt.Sprint(round, i)))
		})
	})
	if got := s.raised(); got != "fight by a+b, volatile-value by a" {
		t.Errorf("raised %q", got)
	}
}

func TestDeletedObjectsLeaveNothingBehind(t *testing.T) {
	s := newScene(t)
	s.repeat(25000, time.Millisecond, func(i int) {
		name := fmt.Sprint("job", i)
		s.sink.Created(s.event("a", name, ""))
		s.write("a", name, `{"spec":{"done":true}}`)
		s.sink.Deleted(s.event("a", name, ""))
	})
	if evicted := s.evicted[pipeline.StoreTracks]; evicted > 0 {
		t.Errorf("%d tracks had to be evicted", evicted)
	}
}

func TestActivityIsTheLastHourByWaste(t *testing.T) {
	s := newSceneWith(t, "", false)
	s.repeat(180, minute, func(i int) {
		s.sink.Dropped(s.event("wasteful", "x", ""))
		s.write("busy", "y", `{"spec":{"v":%d}}`, i)
		for _, name := range []string{"z1", "z2"} {
			s.write("busy", name, `{"metadata":{"annotations":{"control-plane.alpha.kubernetes.io/leader":%q}}}`, s.now.Format(time.RFC3339))
		}
	})
	got := s.Activity(model.Filter{}, s.now.Add(-second), 1)
	if got.Total.ByClass != [4]int{60, 120, 0, 60} || got.Controllers[0].Identity.Controller != "wasteful" || got.MoreControllers != 1 {
		t.Errorf("got %+v, first %s, %d more", got.Total, got.Controllers[0].Identity.Controller, got.MoreControllers)
	}
}

func TestAnEvictionMayHideALoopOnlyIfWhatWasEvictedCouldReachAThreshold(t *testing.T) {
	// Each scene writes to half as many objects again as there is room for. The loud twin differs only in its pace.
	const objects = 30000
	scenes := []struct {
		why string
		// quiet and loud are the times that one pass over all objects takes.
		quiet, loud time.Duration
		write       func(s *scene, name string)
	}{
		{
			why:   "dropped writes add up to 300 a minute if each of these objects has one every 7 minutes, and not every 20",
			quiet: 20 * minute, loud: 7 * minute,
			write: func(s *scene, name string) { s.drop("a", name) },
		},
		{
			why:   "a flip every 14 minutes is a loop, so an object must be remembered for that long",
			quiet: 30 * minute, loud: 14 * minute,
			write: func(s *scene, name string) { s.write("a", name, `{"spec":{"v":"v%d"}}`, s.now.Unix()) },
		},
	}
	for _, c := range scenes {
		for _, loud := range []bool{false, true} {
			s := newScene(t)
			s.repeat(objects, pick(loud, c.quiet, c.loud)/objects, func(i int) { c.write(s, fmt.Sprint(i)) })
			if s.MayHaveMissed() != loud {
				t.Errorf("%s: may have missed a loop is %t, want %t", c.why, !loud, loud)
			}
			if evicted := s.evicted[pipeline.StoreTracks]; evicted != objects-20000 {
				t.Errorf("%s: %d evictions were counted", c.why, evicted)
			}
		}
	}
}

func TestALoopThatHasBeenRaisedMakesNoEvictionSuspect(t *testing.T) {
	s := newScene(t)
	s.repeat(20000, second, func(i int) { s.drop("a", fmt.Sprint(i)) })
	s.wait(24 * time.Hour)
	s.repeat(1200, 100*time.Millisecond, func(int) { s.drop("b", "storm") })
	s.drop("a", "one-more")
	if s.MayHaveMissed() || s.evicted[pipeline.StoreTracks] == 0 || s.raised() != "no-op-loop by b" {
		t.Errorf("may have missed a loop is %t, with %d evictions and the findings %q", s.MayHaveMissed(), s.evicted[pipeline.StoreTracks], s.raised())
	}
}

// An image that returns every 25 minutes is a loop, and a setting that does is not.
func TestAWorkloadThatRolledOutIsMissedForLonger(t *testing.T) {
	const workload = `{"spec":{"paused":%t,"template":{"spec":{"containers":[{"name":"c","image":%q}]}}}}`
	for _, rollsOut := range []bool{false, true} {
		s := newScene(t)
		s.resource = "deployments.apps"
		s.objects["x"] = fmt.Sprintf(workload, false, "old")
		s.write("a", "x", workload, !rollsOut, pick(rollsOut, "old", "new"))
		// These evict each record 20 minutes after its write.
		s.repeat(21000, 60*time.Millisecond, func(i int) { s.write("a", fmt.Sprint(i), `{"spec":{"v":"v%d"}}`, i) })
		if s.MayHaveMissed() != rollsOut {
			t.Errorf("with a rollout %t, may have missed a loop is %t", rollsOut, !rollsOut)
		}
	}
}
