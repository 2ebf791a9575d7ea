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
	Hotspots []struct{ Controller, LooksLike string }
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
	Advice json.RawMessage
	Open   *bool
	Cost   struct{ Share float64 }
	// The rest stands only in what is wanted. Share is the least that the cost may give.
	MayName            []string
	Optional, Unproven bool
	Share              float64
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
			got := decode(t, []byte(result.stdout))
			if result.code != min(1, len(got.Findings)) {
				t.Errorf("exit %d: %s", result.code, result.stderr)
			}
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
	hasPattern := string(w.Pattern) == "null" || strings.Contains(string(w.Pattern), string(g.Pattern))
	return hasPattern && hasAll(g.Controllers, w.Controllers) && hasAll(g.Suspects, w.Suspects) && !slices.ContainsFunc(w.Paths, lacks)
}

func (r reported) hints(w reportedFinding) bool {
	for _, h := range r.Hotspots {
		if h.LooksLike != "" && slices.Contains(w.Controllers, h.Controller) {
			return true
		}
	}
	return false
}

func compareDetails(t *testing.T, g, w reportedFinding) {
	t.Helper()
	if w.Severity != "" && g.Severity != w.Severity || w.Objects != 0 && g.Objects != w.Objects {
		t.Errorf("%s is a %s on %d objects, want %q on %d", g.Pattern, g.Severity, g.Objects, w.Severity, w.Objects)
	}
	if w.Open != nil && *g.Open != *w.Open || g.Cost.Share < w.Share {
		t.Errorf("%s is open: %t, with a share of %v", g.Pattern, *g.Open, g.Cost.Share)
	}
	var words []string
	if w.Advice != nil && json.Unmarshal(w.Advice, &words) != nil {
		t.Fatalf("the advice that is wanted is no list: %s", w.Advice)
	}
	for _, word := range words {
		if !strings.Contains(strings.ToLower(string(g.Advice)), word) {
			t.Errorf("no word of %s in %s", word, g.Advice)
		}
	}
}

func compareFindings(t *testing.T, got, want reported) {
	t.Helper()
	for _, w := range want.Findings {
		matches := slices.DeleteFunc(slices.Clone(got.Findings), func(g reportedFinding) bool { return !g.satisfies(w) })
		mayBeMissing := w.Optional || w.Unproven && got.hints(w)
		if len(matches) == 1 {
			compareDetails(t, matches[0], w)
		} else if len(matches) > 1 || !mayBeMissing {
			t.Errorf("%s by %v is raised %d times", w.Pattern, w.Controllers, len(matches))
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
