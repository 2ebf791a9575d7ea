package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"churn-exporter/internal/model"
)

func TestWithoutGeneratedParts(t *testing.T) {
	for name, want := range map[string]string{
		"web":                  "web",
		"redis-leader-0":       "redis-leader-0",
		"web-oauth2-proxy":     "web-oauth2-proxy",
		"web-x7k2p":            "web-*",
		"web-5d8f7c9b6d-bzxqw": "web-*-*",
		"backup-20260301":      "backup-*",
		"web.1896c3a5e0f1b2d4": "web.*",
		"web.*":                "web.*",
		"pvc-0f8fad5b-d9cb-469f-a165-70867728950e": "pvc-*",
	} {
		if got := withoutGeneratedParts(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestJudgingAgainstABaseline(t *testing.T) {
	update := func(name string) model.RequestCount {
		return model.RequestCount{Verb: "update", Resource: "services", Namespace: "another", Name: name, Count: 7}
	}
	event := func(reason string) model.RequestCount {
		return model.RequestCount{Verb: "create", Resource: "events", Name: "a.*", Count: 1, Reasons: model.Reasons{EventType: "Warning", Reason: reason}}
	}
	afterRestart := func(rows ...model.RequestCount) Controller {
		return Controller{WasRestarted: true, AfterRestart: rows}
	}
	const (
		updateKey = "update services s"
		eventKey  = "create events a.* (Warning Unready)"
	)
	for _, c := range []struct {
		why, baseline string
		controller    Controller
		wantResult    Result
		want          Comparison
	}{
		{
			"the same writes pass, in any namespace and number", version1Report, afterRestart(update("s"), event("Unready")),
			Pass, Comparison{Unchanged: []string{eventKey, updateKey}},
		},
		{"a fix passes", version1Report, afterRestart(event("Unready")), Pass, Comparison{Gone: []string{updateKey}, Unchanged: []string{eventKey}}},
		{
			"another object fails", version1Report, afterRestart(update("s"), update("t"), event("Unready")),
			Fail, Comparison{New: []string{"update services t"}, Unchanged: []string{eventKey, updateKey}},
		},
		{
			"another reason fails", version1Report, afterRestart(update("s"), event("Broken")),
			Fail, Comparison{New: []string{"create events a.* (Warning Broken)"}, Gone: []string{eventKey}, Unchanged: []string{updateKey}},
		},
		{"nothing is gone that was not looked for", version1Report, Controller{}, Pass, Comparison{}},
		{
			"a report without a version accepts all but its Events", unversionedReport, afterRestart(update("s"), event("Unready")),
			Fail, Comparison{New: []string{eventKey}, Unchanged: []string{updateKey}},
		},
	} {
		baseline, err := LoadSaved(c.baseline)
		if err != nil {
			t.Fatal(err)
		}
		got := Judge(c.controller, nil, model.Info, baseline)
		if diff := cmp.Diff(c.want, *got.comparison, cmpopts.EquateEmpty()); diff != "" || got.Result != c.wantResult {
			t.Errorf("%s: %s\n%s", c.why, got.Result, diff)
		}
	}
}

func TestABaselineAcceptsOnlyItsOwnFindings(t *testing.T) {
	baseline := &Saved{Version: 1, Findings: []SavedFinding{{Pattern: model.Fight, Resource: "pods", Controllers: []string{"b", "a"}}}}
	for pattern, want := range map[model.Pattern]Result{model.Fight: Pass, model.NoOpLoop: Fail} {
		finding := model.Finding{Pattern: pattern, Severity: model.Warning, Resource: "pods", Controllers: []string{"a", "b"}}
		if got := Judge(Controller{}, []model.Finding{finding}, model.Info, baseline); got.Result != want {
			t.Errorf("%s: got %s, want %s", pattern, got.Result, want)
		}
	}

	verdict := Judge(Controller{}, nil, model.Info, baseline)
	if len(verdict.comparison.Gone) != 1 {
		t.Errorf("the finding is not gone: %+v", verdict.comparison)
	}
	verdict.MakeInconclusive(errors.New("the command crashed"))
	if len(verdict.comparison.Gone) != 0 {
		t.Errorf("a crash has fixed the finding: %+v", verdict.comparison)
	}
}

// BenchmarkBaseline makes a whole report with and without one of the same run as its baseline. A run keeps
// at most 1,000 findings, 2,000 hotspots and 2,000 rows. analyze and check list changes, and run gives a verdict.
func BenchmarkBaseline(b *testing.B) {
	for _, count := range []int{10, 1000} {
		run := newBusyRun(count)
		var saved bytes.Buffer
		run.report(b, &saved, JSON, true, "")
		path := filepath.Join(b.TempDir(), "baseline.json")
		if err := os.WriteFile(path, saved.Bytes(), 0o600); err != nil {
			b.Fatal(err)
		}
		for _, command := range []string{"analyze", "run"} {
			hasVerdict := command == "run"
			formats := Formats()
			if hasVerdict {
				formats = append(formats, JUnit)
			}
			for _, format := range formats {
				for _, baseline := range []string{"", path} {
					b.Run(fmt.Sprintf("findings=%d/%s/%s/baseline=%t", count, command, format, baseline != ""), func(b *testing.B) {
						for b.Loop() {
							run.report(b, io.Discard, format, hasVerdict, baseline)
						}
					})
				}
			}
		}
	}
}

// busyRun has two hotspots and two rows for each finding.
type busyRun struct {
	findings []model.Finding
	hotspots []model.Hotspot
	rows     []model.RequestCount
}

func newBusyRun(findings int) (run busyRun) {
	for i := range 2 * findings {
		controller := fmt.Sprint("operator-", i)
		path := fmt.Sprint("status.field", i)
		if i < findings {
			run.findings = append(run.findings, model.Finding{
				ID: fmt.Sprint(i), Pattern: model.TimestampLoop, Severity: model.Warning, Resource: "configmaps",
				Controllers: []string{controller}, Paths: []string{path}, Summary: controller + " keeps restamping " + path + ".", WritesPerMinute: 60,
			})
		}
		run.hotspots = append(run.hotspots, model.Hotspot{Controller: controller, Resource: "configmaps", ClientVersion: "v1.0.0", WritesPerMinute: 60})
		run.rows = append(run.rows, model.RequestCount{
			Verb: "update", Resource: "configmaps", Name: fmt.Sprintf("web%d-5d8f7c9b6d-settings", i), Count: 1, Outcome: model.Stored,
			Effect: model.Effect{Class: model.TimestampOnly, Cause: model.Timestamp, Paths: []string{path}},
		})
	}
	return run
}

func (run busyRun) report(b *testing.B, out io.Writer, format Format, hasVerdict bool, baselineFile string) {
	var baseline *Saved
	if baselineFile != "" {
		var err error
		if baseline, err = LoadSaved(baselineFile); err != nil {
			b.Fatal(err)
		}
	}
	r := New(out, format, false)
	var c Controller
	if hasVerdict {
		c = Controller{WasRestarted: true, AfterRestart: slices.Clone(run.rows)}
	} else {
		r.CompareWith(baseline)
	}
	verdict := Judge(c, run.findings, model.Warning, baseline)
	if hasVerdict {
		c.Verdict = &verdict
	}
	r.Add(c)
	if err := r.Finish(run.findings, run.hotspots, nil); err != nil {
		b.Fatal(err)
	}
}
