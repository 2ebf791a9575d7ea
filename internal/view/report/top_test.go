package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

func TestTopMovesALongFieldToItsOwnLine(t *testing.T) {
	const field = "spec.template.metadata.annotations.checked"
	top := Top{Hotspots: []model.Hotspot{{Controller: "shop-operator", Group: "apps", Resource: "deployments", Paths: []string{field}}}}
	for width, wantMoved := range map[int]bool{80: true, 200: false} {
		if lines := top.Lines(width, 24); slices.Contains(lines, "    "+field) != wantMoved {
			t.Errorf("in %d columns: %q", width, lines)
		}
	}
}

func TestTopFitsTheScreenAndSaysWhatItLeavesOut(t *testing.T) {
	top := Top{Title: "title"}
	for i := range 30 {
		name := fmt.Sprintf("writer%d\x1b[2J", i)
		top.Findings = append(top.Findings, model.Finding{Summary: name + " loops.", Fix: "Stop."})
		top.Hotspots = append(top.Hotspots, model.Hotspot{Controller: name, Resource: "pods", Paths: []string{"a\nb"}, NotRaised: name})
	}
	for height := 15; height < 60; height++ {
		lines := top.Lines(80, height)
		text := strings.Join(lines, "|")
		if len(lines) > height || strings.Count(text, "more; narrow") != 2 || !strings.Contains(text, "HOTSPOTS") || strings.ContainsAny(text, "\x1b\n") {
			t.Fatalf("%d lines for a height of %d: %q", len(lines), height, lines)
		}
	}
	if text := strings.Join(top.Lines(0, 0), "\n"); strings.Count(text, "Fix: Stop.") != 30 {
		t.Errorf("a pipe gets every finding:\n%s", text)
	}
}
