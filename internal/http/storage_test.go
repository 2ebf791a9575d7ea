package http

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func (s *site) storage(query string) (storage model.Storage) {
	s.t.Helper()
	reply := s.request(http.MethodGet, "localhost", "/api/v1/storage"+query)
	if err := json.Unmarshal(reply.Body.Bytes(), &storage); err != nil {
		s.t.Fatal(err)
	}
	return storage
}

func TestOldRevisionsLastOneCompactionPeriod(t *testing.T) {
	s := newSite(t, Options{Census: func(model.Filter, time.Time) model.Census { return model.Census{} }})
	const short = `{"metadata":{"managedFields":[{"manager":"maker"}]}}`
	s.update(widget("shop", "a"), "early", stamped(0), stamped(1))
	s.now = s.now.Add(4 * time.Minute)
	s.restamp(widget("shop", "b"), "stamper")
	s.pipeline.Dropped(s.event(widget("shop", "b"), "idler", stamped(0)))
	s.pipeline.Created(s.event(widget("shop", "c"), "keeper", stamped(0)))
	s.pipeline.Deleted(s.event(widget("shop", "d"), "", short))

	holding := func(controller string, count, bytes int) model.Holding {
		return model.Holding{Controller: controller, Group: "a.example.com", Resource: "widgets", Namespace: "shop", Amount: model.Amount{Count: count, Bytes: bytes}}
	}
	// A dropped write stores nothing, a creation supersedes nothing, and a deleted object is its creator's.
	want := []model.Holding{holding("stamper", 24, 24*len(stamped(0))), holding("maker", 1, len(short))}
	if got := s.storage("").Revisions; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := s.storage("?limit=1"); !got.Truncated || len(got.Revisions) != 1 || got.RevisionsTotal.Count != 25 {
		t.Errorf("the limit gives %+v", got)
	}
}

func TestStorageSaysWhatItDoesNotSee(t *testing.T) {
	s := newSite(t, Options{Census: func(model.Filter, time.Time) model.Census { return model.Census{} }})
	s.coverage = append(s.coverage, model.Coverage{Resource: "secrets", State: model.Watching}, model.Coverage{Resource: "pods", State: model.Forbidden})
	if got := s.storage("").Unseen; !slices.Equal(got, []string{"events", "pods (forbidden)"}) {
		t.Errorf("got %q", got)
	}
	saved := newSite(t, Options{Saved: &Saved{}})
	for _, path := range []string{"/storage", "/api/v1/storage"} {
		if reply := saved.request(http.MethodGet, "localhost", path); reply.Code != http.StatusNotImplemented || !strings.Contains(reply.Body.String(), "Saved input") {
			t.Errorf("%s of saved input: %d", path, reply.Code)
		}
	}
}

func TestOldRevisionsOfAResourceSeenBrieflyAreScaledUp(t *testing.T) {
	s := newSite(t, Options{Census: func(model.Filter, time.Time) model.Census { return model.Census{} }})
	s.restamp(widget("shop", "a"), "stamper")
	for _, c := range []struct {
		why                   string
		widgets, others       time.Duration
		wantCount, wantPeriod int
		wantOnPage            string
	}{
		{"both are seen for long enough", time.Hour, time.Hour, 24, 300, "in the last 5 min"},
		{"both are seen as briefly", time.Minute, time.Minute, 24, 60, "in the last 60s"},
		{"widgets are seen for a fifth of the period", time.Minute, time.Hour, 120, 300, "120 estimated from 60s"},
	} {
		s.coverage[0].Since = s.now.Add(-c.widgets)
		s.coverage = append(s.coverage[:1], model.Coverage{Resource: "pods", State: model.Watching, Since: s.now.Add(-c.others)})
		if got := s.storage(""); got.RevisionsTotal.Count != c.wantCount || got.RevisionSeconds != c.wantPeriod {
			t.Errorf("%s: got %d revisions in %d s", c.why, got.RevisionsTotal.Count, got.RevisionSeconds)
		}
		expect(t, s.text("/storage"), c.wantOnPage)
	}
}
