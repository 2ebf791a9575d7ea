package finding

import (
	"testing"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/proof"
)

func TestEachKindHasRules(t *testing.T) {
	cfg, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	// A judgement has a bit for each.
	const mostRules = 8
	for kind, rules := range newTable(cfg.Thresholds) {
		if len(rules) == 0 || len(rules) > mostRules {
			t.Errorf("kind %d of %d has %d rules", kind, proof.Kinds, len(rules))
		}
	}
}
