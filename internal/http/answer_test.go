package http

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

// fixedState serves given findings and hotspots, whatever the engine would make of the writes.
type fixedState struct {
	State
	findings []model.Finding
	hotspots []model.Hotspot
}

func (f fixedState) Findings(model.Filter) []model.Finding { return slices.Clone(f.findings) }
func (f fixedState) Hotspots(model.Filter) []model.Hotspot { return f.hotspots }
func (f fixedState) Finding(string) (model.Finding, bool)  { return f.findings[0], true }

// inOrder fails unless text has all the parts, each after the one before.
func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing, or comes too early, in:\n%.4000s", part, text)
		}
	}
}

func TestOnlyCulpritsAreBold(t *testing.T) {
	for restorer, want := range map[string]int{"": 1, "applier": 0} {
		fight := model.Finding{
			ID: "1", Open: true, Severity: model.Warning, Pattern: model.Fight, Controllers: []string{"applier", "tidier"}, Restorer: restorer,
			Summary: "applier and tidier keep undoing each other.", Fix: "Give the field one owner.", AlsoOn: []string{"services"}, WritesPerMinute: 1200,
			LastSeen: time.Now(),
		}
		s := newSite(t, Options{State: fixedState{findings: []model.Finding{fight}}})
		inOrder(t, s.text("/"), fight.Summary, "Also on services", "warning", "Fix: Give the field one owner.", "1,200 writes/min")
		for _, path := range []string{"/", "/findings/1"} {
			page := s.get(path, http.StatusOK)
			if min(1, strings.Count(page, "<b>applier</b>")) != want || !strings.Contains(page, "<b>tidier</b>") {
				t.Errorf("%s, with %q as the restorer: %s", path, restorer, page)
			}
		}
	}
}

func TestAFindingWithoutTimesHasNoRate(t *testing.T) {
	s := newSite(t, Options{State: fixedState{findings: []model.Finding{{ID: "1", Open: true}}}})
	expect(t, s.text("/"), "rate unknown")
	reject(t, s.text("/")+s.text("/findings/1"), "writes/min")
}

func TestHotspotsOpenWithHintsAndFoldTheirReasons(t *testing.T) {
	s := newSite(t, Options{State: fixedState{hotspots: []model.Hotspot{
		{Controller: model.Unknown, Resource: "pods", WritesPerMinute: 900, NotRaised: "Below the threshold."},
		{Controller: "lister", ClientVersion: "v1.2.3", Resource: "nodes", ReadsPerMinute: 1500, RequestSecondsPerMinute: 12},
		{
			Controller: "counter", Resource: "configmaps", Namespace: "shop", Owner: &model.Owner{Kind: "Store", Name: "main"},
			LooksLike: model.VolatileValue, Advice: model.Advice{Steps: []string{"Keep the live value."}},
		},
	}}})
	inOrder(t, s.get("/", http.StatusOK),
		"counter", "busiest in shop, under Store main", "Looks like volatile-value", "Keep the live value.",
		"lister", "v1.2.3", "1,500 reads", "12 s in requests",
		"_unknown", "<details><summary>", "Below the threshold.",
	)
}

func TestAControllersPageOpensWithItsWaste(t *testing.T) {
	s := newSite(t, Options{})
	s.restamp(widget("shop", "a"), "stamper")
	s.update(widget("shop", "a"), "stamper", `{"spec":1}`, `{"spec":2}`)
	s.update(widget("shop", "a"), "worker", `{"spec":2}`, `{"spec":3}`)
	inOrder(t, s.text("/controller?id=Stamper"), "24 of 25 writes were wasted in the last 96 s", "Open findings")
	expect(t, s.text("/controller?id=worker"), "Its one write was not wasted")
	expect(t, s.text("/controller?id=nobody"), "No updates were seen")

	for path, columns := range map[string]string{
		"/writes":                   "ClassControllerObjectField",
		"/controller?id=stamper":    "ClassObjectField",
		"/object?id=widgets/shop/a": "ClassControllerField",
	} {
		expect(t, s.text(path), columns)
	}
	expect(t, s.text("/"), "ControllerObjects and fields")
	reject(t, s.text("/controller?id=stamper"), "ControllerObjects and fields")
}

func TestFilterTheWritesKeepsThePagesSubject(t *testing.T) {
	s := newSite(t, Options{})
	for n := range 2 * mostWrites {
		s.update(widget("shop", "a"), "stamper", stamped(n%50), stamped(n%50+1))
	}
	for path, want := range map[string]string{
		"/controller?limit=1000&id=stamper":    "controller=stamper",
		"/object?limit=1000&id=widgets/shop/a": "name=a&amp;namespace=shop&amp;resource=widgets.a.example.com",
	} {
		expect(t, s.get(path, http.StatusOK), `"./writes?`+want+`">Filter the writes`)
	}
}

func TestAnObjectsPageSaysWhetherItWasDeleted(t *testing.T) {
	const page = "/object?id=widgets/shop/a"
	const deleted = "This object was deleted"
	first := widget("shop", "a")
	second := first
	second.UID = "second"
	for _, tc := range []struct {
		why       string
		then      func(*site)
		isDeleted bool
	}{
		{"nothing follows", func(*site) {}, true},
		{"a finalizer is removed", func(s *site) { s.update(first, "writer", stamped(1), stamped(2)) }, true},
		{"it is created again", func(s *site) { s.pipeline.Created(s.event(second, "writer", stamped(0))) }, false},
		{"a successor is written", func(s *site) { s.update(second, "writer", stamped(0), stamped(1)) }, false},
	} {
		s := newSite(t, Options{})
		s.update(first, "writer", stamped(0), stamped(1))
		reject(t, s.text(page), deleted)
		s.pipeline.Deleted(s.event(first, "", stamped(1)))
		s.now = s.now.Add(time.Minute)
		tc.then(s)
		if strings.Contains(s.text(page), deleted) != tc.isDeleted {
			t.Errorf("%s: want deleted to be %t", tc.why, tc.isDeleted)
		}
	}
}

func TestWakesOpensWithTheQueueThatHasAFinding(t *testing.T) {
	timer := []model.QueueShare{{Origin: model.FromTimer, Share: 1}}
	wakes := model.Wakes{Queues: []model.Queue{{Name: "idle"}, {Name: "busiest", Origins: timer}, {Name: "stormy", Origins: timer}}}
	storm := model.Finding{ID: "1", Open: true, Pattern: model.WakeStorm, Storm: &model.Storm{Queue: "stormy"}}
	s := newSite(t, Options{State: fixedState{findings: []model.Finding{storm}}, Wakes: func() model.Wakes { return wakes }})
	inOrder(t, s.get("/wakes", http.StatusOK), "Queue stormy", `href="./findings/1"`, "Queue busiest", "Nothing was added to idle.")
}
