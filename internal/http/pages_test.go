package http

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestEmptyStates(t *testing.T) {
	s := newSite(t, Options{})
	for target, want := range map[string]string{
		"/":                       "No open findings",
		"/?namespace=shop":        "No open findings match these filters",
		"/writes":                 "No update has been seen yet",
		"/overwrites":             "No overwrite has been seen",
		"/coverage?resource=pods": "No resource called pods is selected",
		"/controller?id=nobody":   "No recent update carries this name",
		"/controller?id=_other":   "folded together",
		"/object?id=pods/shop/a":  "No recent update of this object",
	} {
		expect(t, s.text(target), want)
	}
}

func TestBadPageRequests(t *testing.T) {
	s := newSite(t, Options{})
	expect(t, s.get("/?limit=x", http.StatusBadRequest), "limit")
	expect(t, s.get("/object?id=pods", http.StatusBadRequest), "RESOURCE/NAMESPACE/NAME")
	expect(t, s.get("/controller", http.StatusBadRequest), "parameter &#34;id&#34;")
	expect(t, s.get("/findings/0123", http.StatusNotFound), "a restart forgets them")
	expect(t, s.get("/metrics", http.StatusNotFound), "--web.listen-address")
}

func TestAlertLinksFilterAndCarry(t *testing.T) {
	s := newSite(t, Options{})
	s.repeat(func(n int) {
		s.update(widget("shop", "a"), "sa:shop/one", stamped(n), stamped(n+1))
		s.update(widget("mail", "b"), "mailer", stamped(n), stamped(n+1))
	})
	const alert = "/?namespace=shop&resource=widgets&controller=&utm_source=chat"
	expect(t, s.text(alert), "1 open finding", "sa:shop/one keeps restamping status.checked")
	reject(t, s.text(alert), "mailer")
	for _, link := range links(s.get(alert, http.StatusOK)) {
		// The logo and Clear lead to the unfiltered overview.
		if link != "./" && !strings.HasPrefix(link, "./assets/") {
			expect(t, link, "namespace=shop&resource=widgets")
		}
	}
	expect(t, s.text("/?namespace=_other&controller=mailer"), "not filtered by namespace", "1 open finding", "mailer keeps")
}

func TestFindingOutlivesItsLoop(t *testing.T) {
	s := newSite(t, Options{})
	s.restamp(widget("shop", "a"), "stamper")
	page := s.onlyFinding()
	expect(t, s.text(page), "● open", "How to stop it", "Copy as Markdown", "### timestamp-loop")

	s.now = s.now.Add(10 * time.Minute)
	s.state.Advance(s.now)
	expect(t, s.text(page), "✓ cleared", "10 min ago")
	expect(t, s.get(page, http.StatusOK), "12:00:<mark>23Z</mark>", "12:00:<mark>24Z</mark>")
	expect(t, s.text("/"), "No open findings", "Recently cleared", "stamper keeps")
	expect(t, s.get("/api/v1/cleared", http.StatusOK), `"controllers":["stamper"]`, `"open":false`)
}

func TestFindingsWithoutADiff(t *testing.T) {
	dropped := newSite(t, Options{Admission: true})
	dropped.repeat(func(int) { dropped.pipeline.Dropped(dropped.event(widget("shop", "a"), "idler", stamped(0))) })
	expect(t, dropped.text(dropped.onlyFinding()), "There is no diff", "the API server dropped it")
	expect(t, dropped.text("/"), "Dropped no-ops24")
	reject(t, dropped.text("/")+dropped.text("/coverage"), "not measured")

	recreated := newSite(t, Options{})
	recreated.repeat(func(n int) {
		o := widget("shop", "a")
		o.UID = fmt.Sprint(n)
		recreated.pipeline.Created(recreated.event(o, "creator", stamped(0)))
		recreated.pipeline.Deleted(recreated.event(o, "", stamped(0)))
	})
	expect(t, recreated.text(recreated.onlyFinding()), "recreate-loop", "create whole objects")
}

func TestDroppedNoOpsAreNotZeroWithoutAdmission(t *testing.T) {
	s := newSite(t, Options{})
	s.restamp(widget("shop", "a"), "stamper")
	expect(t, s.text("/"), "Dropped no-opsnot measured")
	expect(t, s.text("/controller?id=stamper"), "Dropped no-opsnot measured")
	expect(t, s.text("/coverage"), "Dropped no-ops: not measured", "admission.enabled")

	tapped := newSite(t, Options{Tap: true})
	tapped.restamp(widget("shop", "a"), "stamper")
	expect(t, tapped.text("/"), "Dropped no-opsnone through the tap")
}

func TestMaskedChangeSaysHowToSeeIt(t *testing.T) {
	for _, show := range []bool{false, true} {
		s := newSite(t, Options{ShowValues: show})
		s.update(widget("shop", "a"), "rotator", `{"spec":{"password":"first"}}`, `{"spec":{"password":"second"}}`)
		if text := s.text("/writes"); show {
			expect(t, text, `"second"`)
		} else {
			expect(t, text, "The value differs", "--show-values")
			reject(t, text, "second")
		}
	}
}

func TestOwnersTellManagersApart(t *testing.T) {
	s := newSite(t, Options{})
	for _, kind := range []string{"Database", "Queue"} {
		owned := `{"metadata":{"ownerReferences":[{"apiVersion":"b.example.com/v1","kind":%q,"name":"x","controller":true}]},"spec":{"n":%d}}`
		s.update(widget("shop", kind), "manager", fmt.Sprintf(owned, kind, 1), fmt.Sprintf(owned, kind, 2))
	}
	expect(t, s.text("/controller?id=manager"), "The owners below tell them apart", "Database b.example.com/v1", "Queue b.example.com/v1")
}

func TestUntracedOverwrite(t *testing.T) {
	s := newSite(t, Options{})
	const version = `{"metadata":{"labels":{%s},"managedFields":[
		{"manager":"applier","operation":"Update","time":"2026-03-01T11:00:00Z","fieldsV1":{"f:metadata":{"f:labels":{%s}}}},
		{"manager":"cleaner","operation":"Update","time":"2026-03-01T11:00:00Z","fieldsV1":{"f:spec":{"f:n":{}}}}]},"spec":{"n":1}}`
	compact := strings.NewReplacer("\n", "", "\t", "").Replace(version)
	s.update(widget("shop", "a"), "", fmt.Sprintf(compact, `"a":"1","b":"1"`, `"f:a":{},"f:b":{}`), fmt.Sprintf(compact, `"a":"1"`, `"f:a":{}`))
	expect(t, s.text("/overwrites?controller=applier"), "_unknown", "metadata.labels.b may have overwritten applier", "absent")
	expect(t, s.text("/controller?id=_unknown"), "is not one program", "cleaner for 1 write")
}

func TestObjectPageHoldsOneObject(t *testing.T) {
	s := newSite(t, Options{})
	s.update(model.Object{Resource: "services", Namespace: "shop", Name: "a"}, "core-writer", stamped(1), stamped(2))
	s.update(model.Object{Group: "b.example.com", Resource: "services", Namespace: "shop", Name: "a"}, "other-writer", stamped(1), stamped(2))
	expect(t, s.text("/object?id=services/shop/a"), "core-writer")
	reject(t, s.text("/object?id=services/shop/a"), "other-writer")
	s.update(widget("shop", "a"), "widget-writer", stamped(1), stamped(2))
	expect(t, s.text("/object?id=widgets/shop/a"), "widget-writer")
}

func TestCoverageSaysEachErrorOnceAndOffersAManifest(t *testing.T) {
	s := newSite(t, Options{})
	forbidden := func(group, resource string, namespaces ...string) model.Coverage {
		reason := resource + ` is forbidden: User "system:serviceaccount:monitoring:churn" cannot list resource "` + resource + `"`
		return model.Coverage{Group: group, Resource: resource, State: model.Forbidden, Reason: reason, DeniedIn: namespaces}
	}
	s.coverage = []model.Coverage{
		{Resource: "pods", State: model.Watching},
		forbidden("", "secrets", "web", "shop"),
		forbidden("a.example.com", "gadgets"),
		forbidden("a.example.com", "widgets"),
		{Group: "b.example.com", Resource: "things", State: model.Failing, Reason: "listing things: connection refused"},
		{Group: "b.example.com", Resource: "others", State: model.Failing, Reason: "listing others: connection refused"},
		{Group: "b.example.com", Resource: "oddities", State: model.Failing, Reason: "conversion webhook failed"},
	}
	page := s.text("/coverage")
	for text, want := range map[string]int{
		"connection refused": 1, "conversion webhook failed": 1, "cannot list": 1,
		"\nkind: ClusterRoleBinding\n": 1, "\nkind: RoleBinding\n": 2, `resources: ["gadgets", "widgets"]`: 1, `resources: ["secrets"]`: 2,
		"ServiceAccount\n  namespace: \"monitoring\"\n  name: \"churn\"": 3, "Check its subjects": 0,
	} {
		if got := strings.Count(page, text); got != want {
			t.Errorf("%q is there %d times, want %d", text, got, want)
		}
	}
	expect(t, page, "2 resources are failing", "watch:\n  secrets: true", `extraGroups: ["a.example.com", "b.example.com"]`)
	expect(t, s.text("/?resource=pods"), "6 resources cannot be watched")

	s.coverage = []model.Coverage{{Resource: "pods", State: model.Forbidden, Reason: "a proxy says no"}}
	expect(t, s.text("/coverage"), "Check its subjects first")
}

func TestClusterTextStaysText(t *testing.T) {
	const markup = "<x-bad a='1'>\u202e\x1b"
	s := newSite(t, Options{Census: func(model.Filter, time.Time) model.Census {
		return model.Census{
			Objects: []model.Holding{{Controller: "../" + markup, Resource: "widgets", Namespace: "shop", Growth: model.Amount{Bytes: 1}}},
			Largest: []model.LargeObject{{Object: widget("shop", markup), Controller: markup}},
		}
	}})
	s.coverage = []model.Coverage{{Group: markup, Resource: "r", State: model.Forbidden, Reason: markup}}
	version := func(n int) string {
		return fmt.Sprintf(`{"metadata":{"ownerReferences":[{"kind":"<x-bad>\u202e","name":"<x-bad>","controller":true}]},"spec":{"<x-bad>\u202e":"<x-bad>\u202e\u001b%d"}}`, n%2)
	}
	s.repeat(func(n int) { s.update(widget("shop", markup), "../"+markup, version(n), version(n+1)) })

	pages := s.crawl()
	for target, page := range pages {
		if !strings.HasPrefix(target, "/api/") && !strings.HasPrefix(target, "/assets/") {
			reject(t, page, "<x-bad", "\u202e", "\x1b", "ZgotmplZ", " style=")
		}
	}
	controller := "/controller?id=" + url.QueryEscape("../"+markup)
	for _, target := range []string{s.onlyFinding(), controller, "/storage"} {
		expect(t, pages[target], `../&lt;x-bad a=&#39;1&#39;&gt;\u202e\x1b`)
	}
}

func TestPagesStayBounded(t *testing.T) {
	s := newSite(t, Options{})
	long := strings.Repeat("x", 120)
	s.repeat(func(n int) {
		for i := range 1000 {
			if i < 500 || n == 23 {
				// Each has a field of its own, or they would fold into a few findings.
				own := strings.NewReplacer(`"status":{"`, fmt.Sprintf(`"status":{"f%d`, i))
				s.update(widget("shop", fmt.Sprint(long, long, i)), fmt.Sprint(long, i), own.Replace(stamped(n)), own.Replace(stamped(n+1)))
			}
		}
	})
	for i := range 600 {
		s.coverage = append(s.coverage, model.Coverage{Group: long, Resource: fmt.Sprint("r", i), State: model.Forbidden, Reason: strings.Repeat(long, 100)})
	}
	expect(t, s.text("/"), "500 open findings", "480 more. Show more", "980 more")
	for target, most := range map[string]int{
		"/": 100 << 10, "/writes": 200 << 10, "/coverage": 300 << 10,
		"/?limit=10000": 1 << 20, "/writes?limit=10000": 1 << 20, "/coverage?limit=10000": 1 << 20,
	} {
		if got := len(s.get(target, http.StatusOK)); got > most {
			t.Errorf("%s has %d bytes, want at most %d", target, got, most)
		}
	}
}
