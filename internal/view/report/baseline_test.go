package report

import (
	"errors"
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
