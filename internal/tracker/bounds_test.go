package tracker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/record"
	"churn-exporter/internal/tracker"
)

func TestAFloodOfNamesKeepsTheBoundsTheTotalsAndANewStorm(t *testing.T) {
	const flood, storm = 100000, 120
	s := newScene(t)
	s.repeat(flood, time.Millisecond, func(i int) {
		s.sink.Dropped(s.event(fmt.Sprint("manager", i), fmt.Sprintf("ns%d/name%[1]d", i), ""))
	})
	s.repeat(storm, second/2, func(int) { s.sink.Dropped(s.event("storm", "x", "")) })

	activity := s.Activity(record.Filter{}, s.now, flood)
	if activity.Total.Dropped != flood+storm || len(activity.Controllers) > 1001 {
		t.Errorf("%d writes by %d controllers", activity.Total.Dropped, len(activity.Controllers))
	}
	if kept := len(s.Writes(record.Filter{}, flood)); kept != 2000 || s.evicted[tracker.StoreHistory] != flood+storm-kept {
		t.Errorf("%d writes kept, %d counted as evicted", kept, s.evicted[tracker.StoreHistory])
	}
	if s.evicted[tracker.StoreTracks] < flood-20000 || s.raised() != "no-op-loop by storm" {
		t.Errorf("%d tracks evicted, raised %q", s.evicted[tracker.StoreTracks], s.raised())
	}
}

func TestAStormWiderThanTheTrackerShowsAndLeavesASlowFightAlone(t *testing.T) {
	const objects = 30000
	s := newScene(t)
	s.repeat(6, second, func(round int) {
		s.write("ab"[round%2:round%2+1], "slow", `{"spec":{"v":"v%d"}}`, round%2)
		s.repeat(objects, time.Millisecond, func(i int) { s.sink.Dropped(s.event("storm", fmt.Sprint(i), "")) })
	})
	if got := s.raised(); got != "fight by a+b, no-op-loop by storm" {
		t.Errorf("raised %q", got)
	}
	if got := s.Writes(record.Filter{Name: "slow"}, 10); len(got) != 6 {
		t.Errorf("the storm left %d of the fight's 6 writes", len(got))
	}
}

func TestFindingsAreCappedAndANewOneStillOpens(t *testing.T) {
	s := newScene(t)
	flood := func(int) {
		for i := range 2000 {
			s.sink.Dropped(s.event(fmt.Sprint("manager", i), "x", ""))
		}
	}
	s.repeat(5, 10*second, flood)
	s.repeat(5, second, func(i int) {
		flood(i)
		s.repeat(10, second, func(int) { s.stamp("storm", "y") })
	})
	if open := len(s.Findings(record.Filter{})); open != 500 || s.evicted[tracker.StoreFindings] == 0 || !strings.Contains(s.raised(), "timestamp-loop by storm") {
		t.Errorf("%d open, %d evicted, and %d for the storm", open, s.evicted[tracker.StoreFindings], len(s.Findings(record.Filter{Controller: "storm"})))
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
	if evicted := s.evicted[tracker.StoreTracks]; evicted > 0 {
		t.Errorf("%d tracks had to be evicted", evicted)
	}
}

func TestActivityIsTheLastHourByWaste(t *testing.T) {
	s := newScene(t)
	s.repeat(180, minute, func(i int) {
		s.sink.Dropped(s.event("wasteful", "x", ""))
		s.write("busy", "y", `{"spec":{"v":%d}}`, i)
		for _, name := range []string{"z1", "z2"} {
			s.write("busy", name, `{"metadata":{"annotations":{"control-plane.alpha.kubernetes.io/leader":%q}}}`, s.now.Format(time.RFC3339))
		}
	})
	got := s.Activity(record.Filter{}, s.now.Add(-second), 1)
	if got.Total.ByClass != [4]int{60, 120, 0, 60} || got.Controllers[0].Controller != "wasteful" || got.MoreControllers != 1 {
		t.Errorf("got %+v, first %s, %d more", got.Total, got.Controllers[0].Controller, got.MoreControllers)
	}
}
