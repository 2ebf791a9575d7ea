package ui

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

// browser is one tab of a headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// newBrowser fails the test on a script error or a breach of the Content-Security-Policy.
func newBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(controlplane.RequireTool(t, "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1200, 600))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopClock := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages := chromedp.Console(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				t.Errorf("the browser's console: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopClock()
		<-done
	})
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	fixture.Must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

// follow clicks a link and waits for its page.
func (b browser) follow(selector string) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector)))
	fixture.Must(b.t, err)
}

func eval[T any](b browser, format string, args ...any) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	fixture.Must(b.t, err)
	return result
}

// texts returns the text of each element that a selector matches.
func (b browser) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, `[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector)
}

// await waits until the elements that a selector matches hold all the parts.
func (b browser) await(selector string, parts ...string) {
	b.t.Helper()
	fixture.Eventually(b.t, func() error {
		text := strings.Join(b.texts(selector), "\n")
		for _, part := range parts {
			if !strings.Contains(text, part) {
				return fmt.Errorf("%s lacks %q: %.2000s", selector, part, text)
			}
		}
		return nil
	})
}

// awaitRefresh waits until the page has been patched once more.
func (b browser) awaitRefresh() {
	b.t.Helper()
	before := b.texts("#as-of")[0]
	fixture.Await(b.t, "a refresh", true, func() bool { return b.texts("#as-of")[0] != before })
}

// fitsAPhone narrows the window to 360 px, opens all that is folded, and fails if anything is cut or scrolls sideways.
func (b browser) fitsAPhone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 740))
	tooWide := eval[[]string](b, `document.querySelectorAll("details").forEach(d => d.open = true),
		[...document.querySelectorAll("html, header *, main *, form *")]
			.filter(e => e.getBoundingClientRect().right > 360.5 || (e instanceof HTMLElement && !e.matches("input") && e.scrollWidth > e.clientWidth + 1 && getComputedStyle(e).overflowX != "visible"))
			.slice(0, 5).map(e => location.pathname + " " + e.outerHTML.slice(0, 200))`)
	fixture.Equal(b.t, "elements that do not fit in 360 px", []string{}, tooWide)
	// An open write would hold its section still.
	eval[bool](b, `document.querySelectorAll("details").forEach(d => d.open = false), true`)
}
