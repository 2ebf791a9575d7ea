package pipeline_test

import (
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
)

// restamp writes only a timestamp, twice a second.
func restamp(p *pipeline.Pipeline, resource string, from time.Time, length time.Duration) {
	const every = time.Second / 2
	version := func(at time.Time) string {
		return fmt.Sprintf(`{"metadata":{"name":"a"},"status":{"at":%q}}`, at.Format(time.RFC3339Nano))
	}
	object := model.Object{Group: "example.com", Resource: resource, Namespace: "shop", Name: "a", UID: resource}
	for at := from; at.Sub(from) < length; at = at.Add(every) {
		event := model.Event{Time: at, Object: object, JSON: version(at), By: &model.Requester{Controller: resource + "-operator"}}
		p.Updated(model.Update{Event: event, OldJSON: version(at.Add(-every))})
	}
}

func TestThePastIsJudgedInItsOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg, err := config.Load("")
		if err != nil {
			t.Fatal(err)
		}
		state := pipeline.NewState(cfg, pipeline.StateOptions{})
		counted := &counter{}
		live := pipeline.New(state, counted, false)
		past, release := live.Past(pipeline.Discard{})
		now := time.Now()
		// Admission may report a write while the past is still being read.
		go live.Dropped(model.Event{Time: now, Object: model.Object{Resource: "services", Name: "a", UID: "a"}})
		synctest.Wait()

		const reach = 30 * time.Second
		restamp(past, "ended", now.Add(-time.Hour), time.Minute)
		restamp(past, "busy", now.Add(-reach), reach)
		state.Cover([]model.Coverage{{Group: "example.com", Resource: "busy", State: model.Watching, Since: now.Add(-reach)}}, now)
		state.Advance(now)
		release()
		synctest.Wait()

		if open := state.Findings(model.Filter{}); len(open) != 1 || open[0].Resource != "busy" {
			t.Errorf("open: %+v", open)
		}
		if cleared := state.Cleared(model.Filter{}); len(cleared) != 1 || cleared[0].Resource != "ended" {
			t.Errorf("cleared: %+v", cleared)
		}
		rates := map[string]float64{}
		for _, h := range state.Hotspots(model.Filter{}) {
			rates[h.Resource] = h.WritesPerMinute
		}
		isOverItsReach := math.Abs(rates["busy"]-120) < 6
		if !isOverItsReach || rates["ended"] != 0 || rates["services"] == 0 {
			t.Errorf("writes a minute: %v, want 120 on busy, some on services and none on ended", rates)
		}
		if counted.last.Resource != "services" {
			t.Errorf("a past write to %s was counted", counted.last.Resource)
		}
	})
}
