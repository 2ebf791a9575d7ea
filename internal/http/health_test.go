package http

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestTheHeaderSaysLiveOnlyWhenAllIsWatched(t *testing.T) {
	for want, states := range map[string][]model.State{
		"Live":         {model.Watching, model.Watching},
		"Partial":      {model.Watching, model.Syncing},
		"Not watching": {model.Failing, model.Forbidden},
	} {
		s := newSite(t, Options{})
		s.coverage = []model.Coverage{{Resource: "pods", State: states[0]}, {Resource: "nodes", State: states[1]}}
		for _, path := range []string{"/", "/writes", "/controller?id=a", "/object?id=nodes/a"} {
			page := s.get(path, http.StatusOK)
			expect(t, page, `data-health="`+want+`"`)
			if want == "Live" {
				reject(t, page, "cannot be watched")
			} else {
				expect(t, page, "cannot be watched", "nodes ("+string(states[1])+")")
			}
		}
	}
	s := newSite(t, Options{Unavailable: func() []string { return []string{"metrics.k8s.io/v1beta1"} }})
	expect(t, s.get("/", http.StatusOK), `data-health="Partial"`, "metrics.k8s.io/v1beta1")
	s.coverage = nil
	reject(t, s.text("/"), "No open findings")
}

func TestAFindingSaysWhetherItIsSeenToGoOn(t *testing.T) {
	s := newSite(t, Options{})
	s.restamp(widget("shop", "web"), "stamper")
	pages := []string{"/", s.onlyFinding(), "/controller?id=stamper", "/object?id=widgets.a.example.com/shop/web"}
	for _, step := range []struct {
		watch       model.State
		lasts       time.Duration
		want, never []string
	}{
		{model.Watching, 0, nil, []string{"? unobserved", "✓ cleared"}},
		{model.Failing, time.Hour, []string{"? unobserved", "last seen"}, []string{"✓ cleared", "● open"}},
		{model.Watching, 2 * time.Minute, []string{"✓ cleared", "was warning", "while it ran"}, []string{"? unobserved", "● open", "badge open"}},
	} {
		s.coverage[0].State = step.watch
		s.state.Cover(s.coverage, s.now)
		s.now = s.now.Add(step.lasts)
		s.state.Cover(s.coverage, s.now)
		s.state.Advance(s.now)
		for _, path := range pages {
			expect(t, s.get(path, http.StatusOK), step.want...)
			reject(t, s.get(path, http.StatusOK), step.never...)
		}
	}
}

func TestAControllersCountsDoNotDependOnTheSample(t *testing.T) {
	s := newSite(t, Options{})
	for n := range 3000 {
		s.now = s.now.Add(100 * time.Millisecond)
		s.update(widget([]string{"shop", "shop", "bank"}[n%3], "web"), "stamper", stamped(n%50), stamped(n%50+1))
	}
	expect(t, s.get("/controller?id=stamper", http.StatusOK), `"Writes">2,000<`, `"Writes">1,000<`, "3,000 of 3,000 writes were wasted")
}

func TestARefusedConfigShowsOnPagesAndInTheStatus(t *testing.T) {
	var refusal error
	s := newSite(t, Options{ConfigError: func() error { return refusal }})
	reject(t, s.get("/api/v1/status", http.StatusOK), "configError")
	refusal = errors.New("line 7 has an unknown key")
	expect(t, s.get("/api/v1/status", http.StatusOK), `"configError":"line 7 has an unknown key"`)
	expect(t, s.text("/"), "line 7 has an unknown key")
}
