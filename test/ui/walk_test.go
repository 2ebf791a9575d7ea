package ui

import (
	"slices"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"churn-exporter/test/fixture"
)

func TestFromAlertToDiff(t *testing.T) {
	b := newBrowser(t)
	s := newScene(t)
	s.shuffleEnv()
	const field = "spec.template.spec.containers[name=app].env"

	b.open(s.UIURL + "/?namespace=" + s.namespace + "&resource=deployments&controller=")
	fixture.Equal(t, "culprit and field", []string{"shuffler", field}, b.texts(".findings .sentence > *"))
	b.await(".findings .meta", "restarts pods", "Fix: ")
	b.await("#dropped", "not measured")

	b.follow(".findings .sentence")
	fixture.Equal(t, "the diff's field", []string{field}, b.texts(".diff figcaption code"))
	before := b.texts(".before li")
	after := b.texts(".after li")
	fixture.Equal(t, "keys", []string{"A", "B"}, slices.Sorted(slices.Values(before)))
	slices.Reverse(before)
	fixture.Equal(t, "their new order", before, after)
	fixture.Equal(t, "keys marked as moved", 1, len(b.texts(".after mark")))
	b.await("#advice", "Sort "+field)

	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
		Permission: &cdpbrowser.PermissionDescriptor{Name: "clipboard-read"}, Setting: "granted",
	})
	fixture.Must(t, err)
	b.do(chromedp.Click(chromedp.CSS("#report button")))
	fixture.Await(t, "Markdown on the clipboard", true, func() bool {
		return strings.HasPrefix(eval[string](b, `navigator.clipboard.readText()`), "### reorder-loop: shuffler")
	})

	b.follow("#evidence a[href*='/object']")
	b.do(chromedp.Click(chromedp.CSS(".writes summary")))
	b.await(".writes [open] .diff", "in another order")
	b.follow(".writes [open] a[href*='/controller']")
	b.await("h1", "shuffler")
	b.follow("nav a[href*='/?']")
	fixture.Equal(t, "the alert's filter, four pages on", s.namespace, eval[string](b, `document.forms[0].namespace.value`))
}

func TestMarkupStaysText(t *testing.T) {
	b := newBrowser(t)
	// Masking would hide the markup.
	s := newScene(t, "--show-values")
	const (
		manager = `"><img id=planted src=x onerror=alert(1)>`
		key     = `</code><i planted>key</i>`
		value   = `</pre><script id=planted>alert(1)</script>`
	)
	// The API server allows no markup in a label's key, but does in the name of an env variable, a list's key.
	path := s.deployment(manager, "web")
	s.loopUntilFound("deployments", func(round int) {
		s.api.As(manager).Patch(path, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:1",
			"workingDir":"%s\u202e%d","env":[{"name":%q,"value":"%[2]d"}]}]}}}}`, value, round%2, key)
	})
	const shownValue = value + `\u202e`

	for _, page := range []struct {
		link  string
		parts []string
	}{
		{"", []string{manager}},
		{".findings .sentence", []string{manager, key, shownValue}},
		{"#evidence a[href*='/controller']", []string{manager, key, shownValue}},
		{"#targets a[href*='/object']", []string{manager, key, shownValue}},
		{"nav a[href*='/writes']", []string{manager, key, shownValue}},
	} {
		if page.link == "" {
			b.open(s.UIURL)
		} else {
			b.follow(page.link)
		}
		b.await("main", page.parts...)
		b.fitsAPhone()
		fixture.Equal(t, "elements made from cluster text", []string{}, b.texts("main :is(#planted, [planted], img, script)"))
	}

	// Rows that a refresh brings in take another way into the page.
	s.api.As(manager).Patch(path, `{"metadata":{"annotations":{"late":%q}}}`, value)
	b.await("main", "metadata.annotations.late")
	fixture.Equal(t, "elements made by a refresh", []string{}, b.texts("main :is(#planted, [planted], img, script)"))
}
