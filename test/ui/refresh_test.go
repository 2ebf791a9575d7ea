package ui

import (
	"testing"

	"github.com/chromedp/chromedp"

	"churn-exporter/test/fixture"
)

func TestRefreshLeavesTheReaderAlone(t *testing.T) {
	b := newBrowser(t)
	s := newScene(t)
	s.shuffleEnv()
	settings := s.api.ConfigMap(s.namespace, "settings")

	b.open(s.UIURL)
	eval[bool](b, `document.querySelector("#controllers a").focus(),
		getSelection().selectAllChildren(document.querySelector(".findings .meta")),
		scrollTo(0, 90), true`)
	const state = `[String(scrollY), String(getSelection()), document.activeElement.textContent]`
	before := eval[[]string](b, state)
	if before[0] != "90" || before[1] == "" || before[2] != "shuffler" {
		t.Fatalf("scroll, selection and focus were not set: %q", before)
	}
	s.api.As("newcomer").Patch(settings, `{"data":{"n":"1"}}`)
	b.await("#controllers", "newcomer")
	fixture.Equal(t, "scroll, selection and focus", before, eval[[]string](b, state))

	// An open write stays, and the list catches up once it is closed.
	b.open(s.UIURL + "/writes?limit=1")
	b.do(chromedp.Click(chromedp.CSS(".writes summary")))
	s.api.As("latecomer").Patch(settings, `{"data":{"n":"2"}}`)
	b.awaitRefresh()
	b.await(".writes [open]", "newcomer", "The value differs")
	b.do(chromedp.Click(chromedp.CSS(".writes summary")))
	b.await(".writes", "latecomer")
	fixture.Equal(t, "the patched list against a new one",
		eval[string](b, `fetch(location.href).then(r => r.text()).then(html => new DOMParser().parseFromString(html, "text/html").querySelector("#writes").innerHTML)`),
		eval[string](b, `document.querySelector("#writes").innerHTML`))

	s.Kill()
	b.await("#offline:not([hidden])", "cannot be reached")
	b.await("#status", "Stale")
	b.await(".writes", "latecomer")
}
