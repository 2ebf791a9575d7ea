package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// traffic is one client's requests, evenly spread over ten minutes of an audit log.
type traffic struct {
	userAgent, verb, query string
	code, perMinute        int
	takes                  time.Duration
}

func auditLogOf(clients ...traffic) string {
	const event = `{"auditID":"%[1]s-%[2]s-%[3]d","stage":"ResponseComplete","verb":%[2]q,"requestURI":"/api/v1/pods?%[4]s","userAgent":%[1]q,` +
		`"objectRef":{"resource":"pods","name":%[5]q},"responseStatus":{"code":%[6]d},"requestReceivedTimestamp":%[7]q,"stageTimestamp":%[8]q}` + "\n"
	start := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	var log strings.Builder
	for _, c := range clients {
		for i := range 10 * c.perMinute {
			name := fmt.Sprint("pod-", i)
			if c.verb == "list" || c.verb == "watch" {
				name = ""
			}
			at := start.Add(time.Duration(i) * time.Minute / time.Duration(c.perMinute))
			fmt.Fprintf(&log, event, c.userAgent, c.verb, i, c.query, name, c.code, at.Format(time.RFC3339Nano), at.Add(c.takes).Format(time.RFC3339Nano))
		}
	}
	return log.String()
}

type loadReport struct {
	Findings []struct{ Pattern string }
	Hotspots []struct {
		Controller, ClientVersion string
		RequestSecondsPerMinute   float64
	}
	Changes report.Changes
}

func analyzeLoad(t *testing.T, log string, args ...string) (got loadReport, result outcome) {
	t.Helper()
	result = execute(t, log, slices.Concat([]string{"analyze", "--output=json", "-"}, args)...)
	if err := json.Unmarshal([]byte(result.stdout), &got); err != nil {
		t.Fatalf("%v: %s", err, result.stderr)
	}
	return got, result
}

func TestHotspotsAreRankedByTheTimeThatTheyTake(t *testing.T) {
	got, _ := analyzeLoad(t, auditLogOf(
		traffic{"quick/v1.0.0", "patch", "", 200, 100, 10 * time.Millisecond},
		traffic{"scanner/v2.0.0", "list", "", 200, 5, 8 * time.Second},
		traffic{"pager/v0.0.0", "list", "continue=x", 200, 70, 300 * time.Millisecond},
		traffic{"refused/1.4", "patch", "", 409, 6, 2 * time.Second},
		traffic{"watcher/v1.0.0", "watch", "", 200, 1, 30 * time.Second},
	))
	var ranked []string
	for _, h := range got.Hotspots {
		ranked = append(ranked, fmt.Sprintf("%s %s %.0f", h.Controller, h.ClientVersion, h.RequestSecondsPerMinute))
	}
	want := []string{"scanner v2.0.0 40", "pager  21", "refused 1.4 12", "quick v1.0.0 1", "watcher v1.0.0 0"}
	if !slices.Equal(ranked, want) {
		t.Errorf("got %q, want %q", ranked, want)
	}
	if len(got.Findings) > 0 {
		t.Errorf("the pages of a LIST are no loop: %+v", got.Findings)
	}
}

func TestAClientThatOnlyListsIsTheFirstHotspot(t *testing.T) {
	got, _ := analyzeLoad(t, textOf(t, "testdata/load/slow-lists-audit.jsonl.gz"))
	// The log has 300 LISTs a minute, of 4 s each.
	if first := got.Hotspots[0]; first.Controller != "scanner" || math.Abs(first.RequestSecondsPerMinute-1200) > 25 {
		t.Errorf("got %+v", got.Hotspots)
	}
}

func TestABaselineShowsWhatChanged(t *testing.T) {
	const quick = time.Millisecond
	both := []traffic{{"steady/v1.0.0", "patch", "", 200, 30, quick}, {"poller/v1.0.0", "list", "", 200, 70, quick}}
	monday := auditLogOf(append(both,
		traffic{"scanner/v1.9.0", "list", "", 200, 2, quick},
		traffic{"retired/v1.0.0", "list", "", 200, 80, quick},
		traffic{"upgraded/v1.0.0", "get", "", 200, 1, quick},
		traffic{"slowed/v1.0.0", "get", "", 200, 3, quick},
	)...)
	tuesday := auditLogOf(append(both,
		traffic{"scanner/v2.0.0", "list", "", 200, 300, quick},
		traffic{"upgraded/v1.1.0", "get", "", 200, 1, quick},
		traffic{"slowed/v1.0.0", "get", "", 200, 3, time.Second},
		traffic{"passer-by/v1.0.0", "get", "", 200, 1, quick},
	)...)
	baseline := filepath.Join(t.TempDir(), "monday.json")
	_, saved := analyzeLoad(t, monday)
	saveText(t, baseline, saved.stdout)

	got, result := analyzeLoad(t, tuesday, "--baseline", baseline)
	var changes []string
	for _, c := range slices.Concat(got.Changes.Findings, got.Changes.Hotspots) {
		text := fmt.Sprintf("%s: %s", c.Kind, c.Key)
		for _, side := range []*report.Side{c.Before, c.After} {
			if side != nil {
				text += fmt.Sprintf(", %.0f at %s", side.PerMinute, side.ClientVersion)
			}
		}
		changes = append(changes, text)
	}
	want := []string{
		"new: " + string(model.ReadLoop) + " on pods by scanner, 300 at v2.0.0",
		"gone: " + string(model.ReadLoop) + " on pods by retired, 80 at v1.0.0",
		"changed: scanner on pods, 2 at v1.9.0, 300 at v2.0.0",
		"gone: retired on pods, 80 at v1.0.0",
		"changed: slowed on pods, 3 at v1.0.0, 3 at v1.0.0",
		"changed: upgraded on pods, 1 at v1.0.0, 1 at v1.1.0",
	}
	if !slices.Equal(changes, want) || result.code != exitFindings {
		t.Errorf("exit %d, and changes\n%s", result.code, strings.Join(changes, "\n"))
	}
	same, result := analyzeLoad(t, monday, "--baseline", baseline)
	if len(same.Findings) == 0 || len(same.Changes.Findings)+len(same.Changes.Hotspots) > 0 || result.code != 0 {
		t.Errorf("against itself: exit %d, %+v", result.code, same)
	}
}

// Both logs have more objects than there is room for. Were the writer to go round them again, only the faster would be a loop.
func TestOnlyAnEvictionThatMayHideALoopIsAWarning(t *testing.T) {
	for perMinute, wantsWarning := range map[int]bool{2200: false, 3000: true} {
		_, result := analyzeLoad(t, auditLogOf(traffic{"writer/v1.0.0", "patch", "", 409, perMinute, time.Millisecond}))
		if strings.Contains(result.stderr, "More was churning than can be followed") != wantsWarning {
			t.Errorf("%d refusals a minute: want a warning to be %t, got %q", perMinute, wantsWarning, result.stderr)
		}
	}
}
