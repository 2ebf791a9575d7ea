package advice_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/advice"
	"churn-exporter/internal/model"
)

func TestOfferedEntriesCanBePastedOneAfterTheOther(t *testing.T) {
	entry := func(name, path string) string {
		f := model.Finding{Resource: "clusterroles", Objects: 1, Examples: []string{name}, Controllers: []string{"a"}, Paths: []string{path}}
		return strings.Replace(advice.Entry(&f, time.Now()), `reason: ""`, "reason: reported", 1)
	}
	entries := entry("viewer", "rules") + entry("editor", `keys["•••#3"]`)
	for _, start := range []string{"", "expected:\n"} {
		file := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(file, []byte(start+entries), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(file)
		if err != nil {
			t.Fatalf("%v in:\n%s", err, start+entries)
		}
		for _, c := range []struct {
			why, name, path string
			entry           int
			want            bool
		}{
			{"its own object", "viewer", "rules", 0, true},
			{"another cluster-scoped object", "admin", "rules", 0, false},
			{"a masked key after a restart", "editor", `keys["•••#7"]`, 1, true},
			{"a key that is not masked", "editor", "keys.a", 1, false},
		} {
			if got := cfg.Expected[c.entry].Covers(&model.Object{Name: c.name}, c.path, "a", model.Fight); got != c.want {
				t.Errorf("%s is covered: %t", c.why, got)
			}
		}
	}
}
