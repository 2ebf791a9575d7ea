package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// reorders is a recording of one list that is reordered twenty times.
func reorders(period time.Duration) string {
	var out strings.Builder
	start := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for i := range 21 {
		fmt.Fprintf(&out, `{"type":"MODIFIED","time":%q,"object":{"apiVersion":"example.com/v1","kind":"Thing",`+
			`"metadata":{"name":"x","namespace":"shop","uid":"u","resourceVersion":"%d"},"status":{"zones":%s}}}`+"\n",
			start.Add(time.Duration(i)*period).Format(time.RFC3339), i+1, []string{`["a","b"]`, `["b","a"]`}[i%2])
	}
	return out.String()
}

func TestFailOn(t *testing.T) {
	for _, c := range []struct {
		period time.Duration
		flag   string
		code   int
		says   string
	}{
		{time.Minute, "--output=table", 1, "0 warnings, 1 info"},
		{time.Minute, "--fail-on=warning", 0, "info (needless load; runs every 1m0s)"},
		{2 * time.Second, "--fail-on=warning", 1, "warning (needless load; triggers itself)"},
		{time.Minute, "--fail-on=error", 2, "not info or warning"},
	} {
		if got := execute(t, reorders(c.period), "analyze", c.flag, "-"); got.code != c.code || !strings.Contains(got.stdout+got.stderr, c.says) {
			t.Errorf("every %s with %s: exit %d\n%s%s", c.period, c.flag, got.code, got.stdout, got.stderr)
		}
	}
}

func TestAnAcceptedLoopPassesAndIsListedUntilItsEntryLapses(t *testing.T) {
	for until, code := range map[string]int{"2026-03-01": 0, "2026-02-28": 1} {
		path := filepath.Join(t.TempDir(), "churn.yaml")
		if err := os.WriteFile(path, []byte("expected: [{resource: things, maxPerMinute: 60, reason: reported upstream, until: "+until+"}]"), 0o600); err != nil {
			t.Fatal(err)
		}
		for format, listed := range map[string]string{
			"table": "ACCEPTED LOOPS", "markdown": "UTC: reported upstream", "json": `"reason": "reported upstream"`,
		} {
			got := execute(t, reorders(2*time.Second), "analyze", "--config", path, "--output", format, "-")
			if got.code != code || strings.Contains(got.stdout, listed) != (code == 0) {
				t.Errorf("until %s: exit %d\n%s%s", until, got.code, got.stdout, got.stderr)
			}
		}
	}
}
