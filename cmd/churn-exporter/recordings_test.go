package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type reported struct {
	Writes []struct {
		Kind, Name, ResourceVersion, Class, Cause, Controller string
		Overwrote                                             []string
		Attributable                                          bool
	}
	Findings []reportedFinding
	// Args and EveryWrite stand only in what is wanted.
	Args       []string
	EveryWrite *bool
}

type reportedFinding struct {
	// Pattern is a name in a report, and may be a list of names in what is wanted.
	Pattern                      json.RawMessage
	Controllers, Suspects, Paths []string
	Namespace, Severity, Drive   string
	Harm                         string
	Objects                      int
	// Advice is a text in a report, and a list of words in what is wanted.
	Advice   json.RawMessage
	MayName  []string
	Optional bool
}

func gunzip(t *testing.T, path string) []byte {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func decode(t *testing.T, text []byte) (r reported) {
	t.Helper()
	if err := json.Unmarshal(text, &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRecordings(t *testing.T) {
	paths, _ := filepath.Glob("testdata/recordings/*.jsonl.gz")
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			want := decode(t, gunzip(t, strings.Replace(path, ".jsonl", ".want.json", 1)))
			result := execute(t, "", append([]string{"analyze", "--output=json", "--writes", path}, want.Args...)...)
			if result.code != min(1, len(want.Findings)) {
				t.Errorf("exit %d: %s", result.code, result.stderr)
			}
			got := decode(t, []byte(result.stdout))
			if want.EveryWrite == nil || *want.EveryWrite {
				compareWrites(t, got, want)
			}
			compareFindings(t, got, want)
		})
	}
}

func compareWrites(t *testing.T, got, want reported) {
	t.Helper()
	if len(got.Writes) != len(want.Writes) {
		t.Fatalf("%d writes, want %d", len(got.Writes), len(want.Writes))
	}
	for i, w := range want.Writes {
		g := got.Writes[i]
		is := func(got, want string) bool { return want == "" || got == want }
		if g.ResourceVersion != w.ResourceVersion || !is(g.Class, w.Class) || !is(g.Cause, w.Cause) ||
			!is(g.Controller, w.Controller) && (w.Attributable || g.Controller != "_unknown") ||
			w.Overwrote != nil && !slices.Equal(g.Overwrote, w.Overwrote) {
			t.Errorf("got %+v, want %+v", g, w)
		}
	}
}

func hasAll(got, want []string) bool {
	return !slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(got, name) })
}

func (g reportedFinding) satisfies(w reportedFinding) bool {
	lacks := func(part string) bool { return !strings.Contains(strings.Join(g.Paths, " "), part) }
	return strings.Contains(string(w.Pattern), string(g.Pattern)) && hasAll(g.Controllers, w.Controllers) && hasAll(g.Suspects, w.Suspects) && !slices.ContainsFunc(w.Paths, lacks)
}

func compareFindings(t *testing.T, got, want reported) {
	t.Helper()
	for _, w := range want.Findings {
		matches := slices.DeleteFunc(slices.Clone(got.Findings), func(g reportedFinding) bool { return !g.satisfies(w) })
		if len(matches) > 1 || len(matches) == 0 && !w.Optional {
			t.Errorf("%s by %v is raised %d times", w.Pattern, w.Controllers, len(matches))
			continue
		}
		var words []string
		if w.Advice != nil && json.Unmarshal(w.Advice, &words) != nil {
			t.Fatalf("the advice that is wanted is no list: %s", w.Advice)
		}
		for _, word := range words {
			if len(matches) == 1 && !strings.Contains(string(matches[0].Advice), word) {
				t.Errorf("no word of %s in %s", word, matches[0].Advice)
			}
		}
	}
	for _, g := range got.Findings {
		var parties []string
		for _, w := range want.Findings {
			if g.satisfies(w) {
				parties = slices.Concat(parties, w.Controllers, w.MayName, []string{"_unknown"})
			}
		}
		if !hasAll(parties, g.Controllers) {
			t.Errorf("%s by %v on %v is false, or blames a bystander", g.Pattern, g.Controllers, g.Paths)
		}
	}
}
