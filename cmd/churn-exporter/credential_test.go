package main

import (
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/config"
	ui "churn-exporter/internal/http"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/source/file"
	"churn-exporter/internal/view/report"
)

func expectNoCredential(t *testing.T, where, text string) {
	t.Helper()
	if at := strings.Index(text, planted); at >= 0 {
		t.Errorf("%s holds a credential: %s", where, text[max(0, at-600):min(len(text), at+200)])
	}
}

func TestPlantedCredentialsAreInNoReport(t *testing.T) {
	t.Parallel()
	single := plantedRecording(t, 0, 1500, 2)
	loops := plantedRecording(t, 2000, 60, 16)
	for _, format := range []string{"table", "markdown", "json"} {
		for input, code := range map[string]int{single: 0, loops: exitFindings} {
			got := execute(t, input, "analyze", "-", "--writes", "--output", format)
			expectNoCredential(t, format, got.stdout+got.stderr)
			if got.code < code || got.code == exitError || !strings.Contains(got.stdout, "•••") {
				t.Errorf("%s: exit %d, or nothing was masked: %s", format, got.code, got.stderr)
			}
		}
		// The control: the search does find a credential that is shown.
		if got := execute(t, loops, "analyze", "-", "--writes", "--show-values", "--output", format); !strings.Contains(got.stdout, planted) {
			t.Errorf("%s: --show-values shows no credential", format)
		}
	}
}

// crawl plays a recording, and returns each page and API reply that links lead to from the overview.
func crawl(t *testing.T, recording string, showValues bool) map[string]string {
	t.Helper()
	cfg, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	state := pipeline.NewState(cfg, pipeline.StateOptions{})
	input := file.Input{Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(recording)), nil }}
	if _, err := file.Run(t.Context(), []file.Input{input}, file.Options{}, pipeline.New(state, report.New(io.Discard, report.JSON, false), showValues)); err != nil {
		t.Fatal(err)
	}
	site := ui.New(ui.Options{
		State: state, Coverage: func() []model.Coverage { return nil }, Ready: func() bool { return true },
		Now: func() time.Time { return time.Date(2026, 3, 1, 10, 1, 0, 0, time.UTC) },
	})
	// Links with a filter lead to no write that the others do not.
	link := regexp.MustCompile(`href="\.\.?(/[^"?]*|/object\?id=[^"&]*)"`)
	tag := regexp.MustCompile(`<[^>]*>`)
	pages := map[string]string{}
	for queue := []string{"/", "/?limit=1000", "/writes?limit=200", "/api/v1/writes?limit=10000"}; len(queue) > 0; queue = queue[1:] {
		if _, seen := pages[queue[0]]; seen {
			continue
		}
		reply := httptest.NewRecorder()
		site.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, queue[0], nil))
		if reply.Code != http.StatusOK {
			t.Fatalf("%s: status %d", queue[0], reply.Code)
		}
		// Highlighting could split a credential with tags.
		body := reply.Body.String()
		pages[queue[0]] = body + tag.ReplaceAllString(body, "")
		for _, match := range link.FindAllStringSubmatch(body, -1) {
			queue = append(queue, html.UnescapeString(match[1]))
		}
	}
	return pages
}

func TestPlantedCredentialsAreOnNoPage(t *testing.T) {
	t.Parallel()
	loops := plantedRecording(t, 3000, 40, 16)
	for _, recording := range []string{plantedRecording(t, 4000, 200, 1), loops} {
		for where, text := range crawl(t, recording, false) {
			expectNoCredential(t, where, text)
		}
	}

	// The control: the crawl reaches each kind of page that can show a value or a path.
	shown := crawl(t, loops, true)
	for _, kind := range []string{"/findings/", "/object", "/writes", "/api/v1/writes", "/api/v1/findings"} {
		found := false
		for where, text := range shown {
			found = found || strings.HasPrefix(where, kind) && strings.Contains(text, planted)
		}
		if !found {
			t.Errorf("%s shows no credential even with --show-values", kind)
		}
	}
}
