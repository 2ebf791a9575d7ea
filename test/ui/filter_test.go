package ui

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"churn-exporter/test/fixture"
)

func TestFiltersAndTheWayBack(t *testing.T) {
	b := newBrowser(t)
	s := newScene(t)
	s.api.As("editor").Patch(s.deployment("editor", "web"), `{"spec":{"replicas":3}}`)
	s.api.As("editor").Patch(s.api.ConfigMap(s.namespace, "settings"), `{"data":{"n":"1"}}`)
	// The script fails while the next page loads, and is then tried again.
	rowsAndBoxes := func() string {
		state, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ?
			document.querySelectorAll(".writes summary").length + " " + [...document.querySelectorAll(".filters input")].map(e => e.value).join("|") : ""`))
		return state
	}
	b.open(s.UIURL + "/writes")
	fixture.Await(t, "the page without filters", "2 |||", rowsAndBoxes)

	for _, typed := range []struct{ box, text, want string }{
		{"resource", "deploy", "1 |deployments.apps||"},
		{"resource", "Deployment ", "1 |deployments.apps||"},
		{"name", s.namespace + "/web ", "1 " + s.namespace + "||web|"},
	} {
		// By script, as chromedp's own queries hang on a page that Back has restored.
		eval[bool](b, `document.querySelector("input[name=%s]").value = %q, setTimeout(() => document.forms[0].requestSubmit()), true`, typed.box, typed.text)
		fixture.Await(t, "the page under "+typed.text, typed.want, rowsAndBoxes)
		b.await(".writes", "spec.replicas")
		eval[bool](b, `setTimeout(() => history.back()), true`)
		fixture.Await(t, "the page after Back", "2 |||", rowsAndBoxes)
	}
}

func TestNoPageIsADeadEnd(t *testing.T) {
	b := newBrowser(t)
	s := newScene(t)
	for _, path := range []string{
		"/?name=nothing", "/writes?name=nothing", "/overwrites?name=nothing", "/coverage?resource=nothing", "/controller?id=nobody",
		"/object?id=configmaps/" + s.namespace + "/nothing", "/findings/gone", "/nowhere",
	} {
		b.open(s.UIURL + path)
		ways := eval[[]int](b, `Promise.all([...document.querySelectorAll(":is(.empty, .quiet) a")].map(a => fetch(a.href).then(r => a.href == location.href ? 0 : r.status)))`)
		if len(ways) == 0 || slices.ContainsFunc(ways, func(status int) bool { return status != http.StatusOK }) {
			t.Errorf("%s is a dead end: its links answer %v", path, ways)
		}
	}
}

func TestAFightWithArgoCDHasARuleAndAReport(t *testing.T) {
	b := newBrowser(t)
	s := newScene(t)
	path := s.deployment("argocd-controller", "web")
	const own = `{"name":"A","value":"1"},{"name":"B","value":"2"}`
	const injected = `{"name":"API_TOKEN","value":"planted"}`
	s.loopUntilFound("deployments", func(int) {
		s.api.As("injector").Patch(path, envPatch, own, injected)
		s.api.As("argocd-controller").Patch(path, envPatch, `{"name":"A","value":"1"}`, `{"name":"B","value":"2"}`)
	})
	b.open(s.UIURL)
	b.follow(".findings .sentence")
	b.await("#advice", "the item name=API_TOKEN", `name: "web"`, `select(.name == "app") | .env[]? | select(.name == "API_TOKEN")`)
	b.await("#markdown", "**Writers:**", "injector", "**Objects:** "+s.namespace+"/web", "```diff\n  spec.", "`•••` masks", "Reported by churn-exporter ")
	if page := b.texts("main")[0]; strings.Contains(page, "planted") {
		t.Errorf("the page shows the token: %s", page)
	}
}
