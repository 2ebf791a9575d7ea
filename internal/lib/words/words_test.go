package words_test

import (
	"strings"
	"testing"

	"churn-exporter/internal/lib/words"
)

func TestSplit(t *testing.T) {
	for key, want := range map[string]string{
		"lastSyncTime":  "last sync time",
		"APIKey":        "api key",
		"DB_PASSWORD":   "db password",
		"a.io/x-509key": "a io x key",
		"":              "",
	} {
		if got := strings.Join(words.Split(key), " "); got != want {
			t.Errorf("%q: got %q, want %q", key, got, want)
		}
	}
}

func TestCommonEnds(t *testing.T) {
	long := strings.Repeat("x", 150)
	for _, c := range []struct {
		why, x, y      string
		prefix, suffix int
	}{
		{"one byte differs", "a1z", "a2z", 1, 1},
		{"the ends never overlap", "aa", "aaa", 2, 0},
		{"nothing is shared", "", "a", 0, 0},
		{"long texts are compared in blocks", long + "1" + long, long + "22" + long, 150, 150},
	} {
		prefix, suffix := words.CommonEnds(c.x, c.y)
		if prefix != c.prefix || suffix != c.suffix {
			t.Errorf("%s: got %d and %d", c.why, prefix, suffix)
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{words.Count(1, "object"), "1 object"},
		{words.Count(0, "object"), "0 objects"},
		{words.Rate(0.126), "0.13"},
		{words.Rate(9.96), "10"},
		{words.Rate(120.4), "120"},
		{words.Size(999), "999 B"},
		{words.Size(999_960), "1.0 MB"},
		{words.QuoteJSON("a\"\n\xff"), `"a\"\n` + "\ufffd" + `"`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
