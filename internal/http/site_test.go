package http

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/view/report"
)

// site is the handler over a real pipeline, on a clock that the test moves.
type site struct {
	t        *testing.T
	handler  http.Handler
	state    *pipeline.State
	pipeline *pipeline.Pipeline
	coverage []model.Coverage
	now      time.Time
	version  int
}

func newSite(t *testing.T, opts Options) *site {
	t.Helper()
	cfg, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	s := &site{t: t, state: pipeline.NewState(cfg, pipeline.StateOptions{}), now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	s.coverage = []model.Coverage{{Group: "a.example.com", Version: "v1", Resource: "widgets", State: model.Watching}}
	s.pipeline = pipeline.New(s.state, report.New(io.Discard, report.JSON, false), opts.ShowValues)
	if fixed, ok := opts.State.(fixedState); ok {
		fixed.State = s.state
		opts.State = fixed
	} else {
		opts.State = s.state
	}
	opts.Now = func() time.Time { return s.now }
	opts.Ready = func() bool { return true }
	opts.Coverage = func() []model.Coverage { return s.coverage }
	s.handler = New(opts)
	return s
}

func widget(namespace, name string) model.Object {
	return model.Object{Group: "a.example.com", Resource: "widgets", Kind: "Widget", Namespace: namespace, Name: name, UID: namespace + name}
}

func (s *site) event(o model.Object, controller, json string) model.Event {
	s.version++
	e := model.Event{Time: s.now, Object: o, ResourceVersion: strconv.Itoa(s.version), JSON: json}
	if controller != "" {
		e.By = &model.Requester{Controller: controller}
	}
	return e
}

func (s *site) update(o model.Object, controller, was, is string) {
	s.pipeline.Updated(model.Update{Event: s.event(o, controller, is), OldJSON: was})
}

// repeat runs a round every 4 s for long enough to open a finding.
func (s *site) repeat(round func(n int)) {
	for n := range 24 {
		s.now = s.now.Add(4 * time.Second)
		round(n)
	}
}

func stamped(n int) string {
	return fmt.Sprintf(`{"metadata":{},"status":{"checked":"2026-03-01T12:00:%02dZ"}}`, n)
}

func (s *site) restamp(o model.Object, controller string) {
	s.repeat(func(n int) { s.update(o, controller, stamped(n), stamped(n+1)) })
}

func (s *site) request(method, host, target string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(s.t.Context(), method, target, nil)
	r.Host = host
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func (s *site) get(target string, status int) string {
	s.t.Helper()
	w := s.request(http.MethodGet, "localhost", target)
	if w.Code != status {
		s.t.Fatalf("GET %s: status %d, want %d: %.2000s", target, w.Code, status, w.Body)
	}
	return w.Body.String()
}

var (
	tag  = regexp.MustCompile(`<[^>]*>`)
	href = regexp.MustCompile(` (?:href|src|action)="([^"#][^"]*)"`)
)

// text is what a reader sees of a page.
func (s *site) text(target string) string {
	s.t.Helper()
	return html.UnescapeString(tag.ReplaceAllString(s.get(target, http.StatusOK), ""))
}

func links(page string) []string {
	var found []string
	for _, match := range href.FindAllStringSubmatch(page, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// resolve follows a link as a browser does.
func resolve(t *testing.T, page, link string) string {
	t.Helper()
	from, err := url.Parse("http://localhost" + page)
	if err == nil {
		from, err = from.Parse(link)
	}
	if err != nil {
		t.Fatal(err)
	}
	return from.RequestURI()
}

// crawl returns every page that the overview leads to, and fails on a broken link.
func (s *site) crawl() map[string]string { return s.crawlFrom("/") }

func (s *site) crawlFrom(queue ...string) map[string]string {
	s.t.Helper()
	pages := map[string]string{}
	for ; len(queue) > 0; queue = queue[1:] {
		if _, seen := pages[queue[0]]; !seen {
			pages[queue[0]] = s.get(queue[0], http.StatusOK)
			for _, link := range links(pages[queue[0]]) {
				queue = append(queue, resolve(s.t, queue[0], link))
			}
		}
	}
	return pages
}

func (s *site) onlyFinding() string {
	s.t.Helper()
	found := s.state.Raised()
	if len(found) != 1 {
		s.t.Fatalf("%d findings, want 1", len(found))
	}
	return "/findings/" + found[0].ID
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.4000s", part, text)
		}
	}
}

func reject(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q should not be in: %.300s", part, text[max(0, at-100):])
		}
	}
}
