package report

import (
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

// views renders hotspots in each format for people, with runs of white space as one space.
func views(t *testing.T, findings []model.Finding, hotspots []model.Hotspot) map[string]string {
	t.Helper()
	top := Top{Findings: findings, Hotspots: hotspots}
	texts := map[string]string{"top": strings.Join(top.Lines(0, 0), "\n")}
	for _, format := range []Format{Table, Markdown} {
		var out strings.Builder
		if err := New(&out, format, false).Finish(findings, hotspots, nil); err != nil {
			t.Fatal(err)
		}
		texts[string(format)] = strings.ReplaceAll(out.String(), "`", "")
	}
	for name, text := range texts {
		texts[name] = strings.Join(strings.Fields(text), " ")
	}
	return texts
}

func TestHintsComeFirstAndRoutineUnknownsLast(t *testing.T) {
	hotspots := []model.Hotspot{
		{Controller: model.Unknown, Resource: "pods", WritesPerMinute: 900},
		{Controller: "lister", ClientVersion: "v1.2.3", Resource: "nodes", ReadsPerMinute: 1500, RequestSecondsPerMinute: 12},
		{
			Controller: "counter", Resource: "configmaps", Namespace: "shop", Owner: &model.Owner{Kind: "Store", Name: "main"}, WritesPerMinute: 6,
			LooksLike: model.VolatileValue, Advice: model.Advice{Steps: []string{"Keep the live value."}},
		},
	}
	for name, text := range views(t, nil, hotspots) {
		rest := text
		for _, next := range []string{"counter", "in shop, under Store main", "looks like volatile-value", "lister", "1,500 reads", "12 s", "_unknown"} {
			var found bool
			_, rest, found = strings.Cut(rest, next)
			if !found {
				t.Fatalf("%s lacks %q, or has it too early: %s", name, next, text)
			}
		}
		if !strings.Contains(text, "Keep the live value.") || !strings.Contains(text, "lister v1.2.3") {
			t.Errorf("%s lacks the hint's advice or the client's version: %s", name, text)
		}
	}
}

func TestAnUntracedWriterWithAFindingKeepsItsPlace(t *testing.T) {
	findings := []model.Finding{{ID: "1", Pattern: model.Fight, Open: true}}
	hotspots := []model.Hotspot{{Controller: model.Unknown, Findings: []string{"1"}}, {Controller: "bystander", NotRaised: "Too slow."}}
	for name, text := range views(t, findings, hotspots) {
		link := strings.Index(text, "See the fight above.")
		if link < 0 || link > strings.Index(text, "bystander") {
			t.Errorf("%s: %s", name, text)
		}
		// Only Markdown can fold the reason away.
		if strings.Contains(text, "Too slow.") != (name == string(Markdown)) {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestACleanReportSaysWhyItsBusiestWriterIsNoFinding(t *testing.T) {
	text := views(t, nil, []model.Hotspot{{Controller: "a", NotRaised: "First reason."}, {Controller: "b", NotRaised: "Second reason."}})[string(Table)]
	if !strings.Contains(text, "First reason.") || strings.Contains(text, "Second reason.") {
		t.Error(text)
	}
}
