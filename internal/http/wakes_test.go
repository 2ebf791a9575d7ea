package http

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"churn-exporter/internal/model"
)

func TestWakes(t *testing.T) {
	const hostile = "<script>syncer"
	stamps := model.Wake{
		Type: model.DeliveredUpdate, Resource: "configmaps", Kind: "ConfigMap", Namespace: "shop", Objects: 1, Examples: []string{"shop/settings"},
		Watcher: "operator", Writer: hostile, Effect: model.Effect{Class: model.TimestampOnly, Paths: []string{"metadata.annotations.at"}},
	}
	s := newSite(t, Options{Tap: true, Wakes: func() model.Wakes {
		return model.Wakes{Items: []model.Wake{stamps}, Queues: []model.Queue{{Name: "widget", Origins: []model.QueueShare{
			{Origin: model.FromWrites, Share: 0.97, AddsPerEvent: 40, Wake: &stamps}, {Origin: model.FromTimer, Share: 0.03},
		}}}}
	}})
	body := func(s *site, target string) string { return s.get(target, http.StatusOK) }
	if page := body(s, "/wakes"); !strings.Contains(page, "97%") || !strings.Contains(page, "A timer") || !strings.Contains(page, "syncer") || strings.Contains(page, hostile) {
		t.Error(page)
	}
	for query, want := range map[string]string{
		"": "[1,1]", "controller=operator&name=settings": "[1,1]", "controller=widget": "[0,1]", "namespace=other": "[0,0]", "resource=pods": "[0,0]",
	} {
		if got := gjson.Get(body(s, "/api/v1/wakes?"+query), "[items.#,queues.#]").Raw; got != want {
			t.Errorf("%q: items and queues are %s, want %s", query, got, want)
		}
	}
	off := newSite(t, Options{})
	if !strings.Contains(body(off, "/wakes"), "not measured") || !strings.Contains(body(off, "/api/v1/wakes"), "not measured") {
		t.Error("wakes that are not measured look like none")
	}

	// These findings have no samples, and a LIST has no object.
	var times []time.Time
	for i := range 30 {
		times = append(times, s.now.Add(time.Duration(i-30)*time.Second))
	}
	reader := model.Requester{Controller: "operator"}
	for _, at := range times {
		for range 3 {
			s.pipeline.Queried(model.Query{Time: at, Object: model.Object{Resource: "configmaps"}, By: reader, Verb: "list"})
		}
	}
	s.pipeline.Measured(&model.Repetition{
		Controller: "operator", Object: model.Object{Resource: "configmaps", Name: "settings"}, Objects: 1, Times: times,
		Storm: &model.Storm{Writer: "syncer", WakesPerMinute: 280, Span: time.Minute},
	}, s.now)
	findings := s.state.Findings(model.Filter{Controller: "operator"})
	for _, f := range findings {
		if page := body(s, "/findings/"+f.ID); strings.Contains(page, "create whole objects") || !strings.Contains(body(s, "/"), f.ID) {
			t.Error(page)
		}
	}
	if len(findings) != 2 {
		t.Errorf("got %+v, want a read-loop and a wake-storm", findings)
	}
}
