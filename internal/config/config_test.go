package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
)

func load(t *testing.T, text string) (config.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "churn.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(path)
}

func TestAFileIsLaidOverTheDefaults(t *testing.T) {
	defaults, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	got, err := load(t, "\uFEFF---\r\nthresholds:\r\n  fight: {count: 7}\r\nexpected:\r\n- {resource: widgets, maxPerMinute: 5}\r\n---\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if want := (config.Threshold{Count: 7, Within: time.Hour}); got.Thresholds.Fight != want || got.Thresholds.Growth != defaults.Thresholds.Growth {
		t.Errorf("thresholds are %+v", got.Thresholds)
	}
	if len(got.Expected) != len(defaults.Expected)+1 || !got.Expected[0].CoversResource("example.com", "widgets") {
		t.Errorf("expected is %+v", got.Expected)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"expectd: []":                                                  `line 1: unknown key "expectd"`,
		"thresholds:\n  fights: {}":                                    `line 2: unknown key "fights"`,
		"expected:\n- {resource: a, rate: 1}":                          `unknown key "rate"`,
		"expected:\n- {maxPerMinute: 1}":                               "expected[0].resource is missing",
		"expected:\n- {resource: a}":                                   "expected[0].maxPerMinute",
		"expected:\n- {resource: a, maxPerMinute: 1, pattern: fought}": `"fought" is no pattern`,
		"expected:\n- {resource: a, maxPerMinute: 1, path: []}":        "empty list",
		"expected: {resource: a}":                                      "as a list of entries",
		"thresholds: {fight: {within: 10}}":                            "as a duration such as 90s",
		"thresholds: {fight: {count: 0}}":                              "thresholds.fight.count",
		"thresholds: {}\nthresholds: {}":                               "already defined",
		"expected: []\n---\nthresholds: {}":                            "a second YAML document",
		"expected: [":                                                  "line 1",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "churn.yaml") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAPathCoversWhatLiesBelowIt(t *testing.T) {
	e := config.Expected{Path: config.Globs{"status.phase", "status.conditions[*].at"}, Controller: config.Globs{"_control-plane"}}
	for path, want := range map[string]bool{
		"status.phase": true, "status.phase.since": true, "status.phase[0]": true, "status.conditions[type=Ready].at": true,
		"status.phases": false, "status": false, "status.conditions[type=Ready].attempt": false, "": false,
	} {
		if got := e.Covers(&model.Object{}, path, "kubelet", model.Fight); got != want {
			t.Errorf("%q: got %t", path, got)
		}
	}
	if e.Covers(&model.Object{}, "status.phase", "sa:kube-system/load-balancer-controller", model.Fight) {
		t.Error("an operator passes for the control plane")
	}
}
