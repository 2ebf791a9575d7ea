package report

import (
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestAStormLeadsWithItsWakesAndNamesItsWriter(t *testing.T) {
	began := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	storm := &model.Finding{
		Pattern:         model.WakeStorm,
		Controllers:     []string{"operator"},
		WritesPerMinute: 7.5,
		Storm:           &model.Storm{Writer: "syncer", WakesPerMinute: 300},
		FirstSeen:       began,
		LastSeen:        began.Add(time.Minute),
	}
	var table strings.Builder
	printFinding(&table, storm)
	for _, text := range []string{table.String(), findingMarkdown(storm)} {
		if !strings.Contains(text, "300 wakes/min") || !strings.Contains(text, "syncer, at 7.5 writes/min") {
			t.Errorf("want the wakes as the rate, and syncer as the writer:\n%s", text)
		}
	}
}
