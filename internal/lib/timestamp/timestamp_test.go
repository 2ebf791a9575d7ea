package timestamp_test

import (
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/lib/timestamp"
)

func TestFormats(t *testing.T) {
	want := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for text, zoned := range map[string]bool{
		"2026-03-01T10:00:00Z":                      true,
		"2026-03-01T12:00:00.000+02:00":             true,
		"2026-03-01T04:30:00-0530":                  true,
		"2026-03-01 11:00:00 +0100 CET m=+7.293767": true,
		"2026-03-01 13:00:00 +0300 +03":             true,
		"2026-03-01 10:00:00 UTC":                   true,
		"Sun, 01 Mar 2026 10:00:00 GMT":             true,
		"Sun, 01 Mar 2026 11:00:00 +0100":           true,
		"Sun, 01 Mar 2026 10:00:00 IST":             false,
		"2026-03-01T10:00:00.000000":                false,
	} {
		blank, found := timestamp.Blank("at " + text + ", done")
		if blank != "at \xff, done" || !found[0].Time.Equal(want) || found[0].Zoned != zoned || !timestamp.Whole(text) {
			t.Errorf("%s: got %q, %+v", text, blank, found)
		}
	}
}

func TestNotTimestamps(t *testing.T) {
	for _, text := range []string{
		"2026-03-01", "app:2026-03-01", "10:00:00", "2026-13-01T10:00:00Z", "2026-03-01T25:00:00Z", "12026-03-01T10:00:00Z",
		"mac address aa:10:20:30:40:50", "0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z",
	} {
		if _, found := timestamp.Blank(text); found != nil {
			t.Errorf("%s: found %+v", text, found)
		}
	}
}

func FuzzBlank(f *testing.F) {
	f.Add("a 2026-03-01T10:00:00Z2026-03-01 10:00:00.5 +0000 UTC m=+1.0 Sun, 01 Mar 2026 10:00:00 GMT")
	f.Add("::::::::::::::::::::::")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "\xff") {
			return
		}
		blank, found := timestamp.Blank(text)
		for _, m := range found {
			blank = strings.Replace(blank, "\xff", text[m.Start:m.End], 1)
		}
		if blank != text {
			t.Fatalf("putting the timestamps back gives %q", blank)
		}
	})
}
