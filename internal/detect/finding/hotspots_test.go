package finding_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestHotspotsRankEveryWriterAndSayWhy(t *testing.T) {
	s := newSceneWith(t, "", false)
	notes := strings.Repeat("x", 100000)
	s.repeat(4*120+1, second/2, func(i int) {
		s.resource = "leases.coordination.k8s.io"
		s.write("leader", fmt.Sprint(i%2), `{"spec":{"renewTime":%q}}`, s.now.Format(time.RFC3339))
		s.resource = "things.example.com"
		s.stamp("poller", fmt.Sprint("p", i%120))
		if i%4 == 0 {
			s.stamp("spinner", "x")
		}
		if i%6 == 0 {
			const item = `{"status":{"notes":%q,"items":[{"name":"i%d","state":%q}]}}`
			s.objects["huge"] = fmt.Sprintf(item, notes, i, "queued")
			s.write("sweeper", "huge", item, notes, i, "read")
		}
	})
	got := s.Hotspots(model.Filter{})
	names := make([]string, len(got))
	for i, h := range got {
		names[i] = h.Controller
	}
	if !slices.Equal(names, []string{"poller", "spinner", "sweeper", "leader"}) {
		t.Fatalf("ranked %v", names)
	}
	poller := got[0]
	spinner := got[1]
	leader := got[3]
	if poller.Drive != model.Timer || poller.PeriodSeconds != 60 || !near(poller.WritesPerMinute, 120) || poller.Objects != 120 ||
		!slices.Equal(poller.Paths, []string{"status.at"}) || !strings.Contains(poller.NotRaised, "Below the threshold (10/min per object, 60/min in total).") || poller.Findings != nil {
		t.Errorf("got %+v", poller)
	}
	if spinner.Drive != model.Self || spinner.NotRaised != "" || !slices.Equal(spinner.Findings, []string{s.Findings(model.Filter{Controller: "spinner"})[0].ID}) {
		t.Errorf("got %+v", spinner)
	}
	if !strings.Contains(leader.NotRaised, "heartbeat") {
		t.Errorf("got %+v", leader)
	}
	if few := model.Busiest(got, 2); few[1].Controller != "sweeper" || !near(few[1].BytesPerMinute, 2e6) || !strings.Contains(few[1].NotRaised, "Nothing proves a loop") {
		t.Errorf("the heaviest is not shown: %+v", few)
	}
	if elsewhere := s.Hotspots(model.Filter{Namespace: "other"}); len(elsewhere) > 0 || len(s.Hotspots(model.Filter{Namespace: "shop", Resource: "things"})) != 3 {
		t.Errorf("the filters let through %+v", elsewhere)
	}
	s.wait(11 * minute)
	if len(s.Hotspots(model.Filter{})) > 0 {
		t.Error("hotspots outlive their writes")
	}
}

func TestAHotspotsRateIsRightWhenFewPassesWereSeen(t *testing.T) {
	s := newScene(t)
	for pass := range 3 {
		s.wait(time.Duration(min(pass, 1)) * minute)
		s.repeat(50, 0, func(i int) { s.stamp("a", fmt.Sprint(i)) })
	}
	if got := s.Hotspots(model.Filter{})[0]; !near(got.WritesPerMinute, 50) {
		t.Errorf("three passes over 50 objects, a minute apart, give %v a minute", got.WritesPerMinute)
	}
}

func TestALoopThatEndedEarlyInALongInputKeepsItsRate(t *testing.T) {
	s := newScene(t)
	s.repeat(450, 2*second, func(int) { s.stamp("a", "x") })
	s.wait(time.Hour)
	if got := s.Hotspots(model.Filter{})[0]; !near(got.WritesPerMinute, 30) {
		t.Errorf("a write every 2 s gives %v a minute", got.WritesPerMinute)
	}
}

func TestAFieldOfManyItemsIsOnePath(t *testing.T) {
	s := newScene(t)
	s.repeat(5, minute, func(i int) {
		const items = `{"metadata":{"annotations":{"a.io/b":"%d"}},"status":{"items":[{"name":"a]","n":%d},{"name":"b","n":%[2]d}]}}`
		s.objects["x"] = fmt.Sprintf(items, i, i)
		s.write("a", "x", items, i+1, i+1)
	})
	if got := s.Hotspots(model.Filter{})[0].Paths; !slices.Equal(got, []string{"status.items[*].n", `metadata.annotations["a.io/b"]`}) {
		t.Errorf("got %q", got)
	}
}

func TestWritesWithoutBodiesStillMakeAHotspot(t *testing.T) {
	s := newScene(t)
	s.repeat(100, 2*second, func(int) { s.sink.Unclassified(s.event("a", "x", "")) })
	if got := s.Hotspots(model.Filter{})[0]; got.Drive != model.Self || !near(got.WritesPerMinute, 30) || !strings.Contains(got.NotRaised, "would show the field") || s.raised() != "" {
		t.Errorf("got %+v, raised %q", got, s.raised())
	}
}
