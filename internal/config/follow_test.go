package config_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"churn-exporter/internal/config"
)

func TestFollowReportsEachContentThatStays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "churn.yaml")
	synctest.Test(t, func(t *testing.T) {
		results := make(chan string, 10)
		save := func(text string, stays time.Duration) {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			time.Sleep(stays)
		}
		const entry = "expected: [{resource: a, maxPerMinute: 1, reason: %s}]"
		save(strings.Replace(entry, "%s", "first", 1), 0)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer close(results)
			config.Follow(ctx, path, time.Second, func(cfg config.Config, err error) {
				if err != nil {
					results <- "error"
				} else {
					results <- cfg.Expected[0].Reason
				}
			})
		}()
		time.Sleep(5500 * time.Millisecond)
		// An editor truncates the file before it writes.
		save("", time.Second)
		save(strings.Replace(entry, "%s", "second", 1), 5*time.Second)
		save("expected: [", 5*time.Second)
		save(strings.Replace(entry, "%s", "third", 1), 5*time.Second)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		time.Sleep(5 * time.Second)
		cancel()
		var got []string
		for result := range results {
			got = append(got, result)
		}
		if want := "first second error third error"; strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	})
}

func TestUntilTakesADateOrATime(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-31": "2027-02-01T00:00:00Z", `"2027-01-31"`: "2027-02-01T00:00:00Z", "2027-01-31T18:00:00+01:00": "2027-01-31T17:00:00Z",
	} {
		cfg, err := load(t, "expected:\n- resource: a\n  maxPerMinute: 1\n  until: "+text)
		if err != nil || cfg.Expected[0].Until.UTC().Format(time.RFC3339) != want {
			t.Errorf("%s: %v", text, err)
		}
	}
	if _, err := load(t, "expected: [{resource: a, maxPerMinute: 1, until: 31/01/2027}]"); err == nil || !strings.Contains(err.Error(), "not a date such as") {
		t.Errorf("got %v", err)
	}
}
