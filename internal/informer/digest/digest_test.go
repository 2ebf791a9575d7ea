package digest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// tree draws a value. Two trees of one shape differ in the leaves for which edit says so.
type tree struct {
	shape *rand.Rand
	edit  func() int
}

func (t tree) value(depth int) string {
	if depth == 0 || t.shape.IntN(4) == 0 {
		padding := strings.Repeat(`a "line"`+"\n", []int{0, 0, 0, 20, 80, 90, 300}[t.shape.IntN(7)])
		text, _ := json.Marshal(padding + []string{"2026-03-01T10:00:00Z", "2026-03-01T10:00:09Z", "other"}[t.edit()])
		return string(text)
	}
	isList := t.shape.IntN(3) == 0
	parts := make([]string, 1+t.shape.IntN(7))
	for i := range parts {
		if parts[i] = t.value(depth - 1); !isList {
			parts[i] = fmt.Sprintf(`"k%d":%s`, i, parts[i])
		}
	}
	if isList {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func (t tree) object() string {
	return fmt.Sprintf(`{"metadata":{"annotations":{"a":%s}},"spec":%s,"status":%s}`, t.value(0), t.value(3), t.value(2))
}

func verdict(t *testing.T, was, is string) classify.Verdict {
	t.Helper()
	version := func(text string) fieldpath.Version {
		v, err := rawjson.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		return fieldpath.NewVersion(v)
	}
	return classify.Compare(model.Object{Kind: "ConfigMap"}, version(was), version(is)).Verdict
}

func TestADigestNeverMakesAWriteLookLighter(t *testing.T) {
	d := New()
	var restored, notKept int
	for seed := range uint64(400) {
		edits := rand.New(rand.NewPCG(seed, 1))
		was := tree{rand.New(rand.NewPCG(seed, 0)), func() int { return 0 }}.object()
		is := tree{rand.New(rand.NewPCG(seed, 0)), func() int { return max(0, edits.IntN(60)-57) }}.object()
		short := d.Shorten(was)
		if d.Restore(short, was) != was {
			t.Fatalf("seed %d: an unchanged object is not restored", seed)
		}
		switch old := d.Restore(short, is); {
		case strings.Contains(old, model.NotKeptPrefix):
			notKept++
			if got, plain := verdict(t, old, is), verdict(t, was, is); got.Cause != model.Changed || got.Gravity() < plain.Gravity() {
				t.Errorf("seed %d: %v with a digest, and %v without", seed, got, plain)
			}
		case old != was:
			t.Errorf("seed %d: it was restored to something else", seed)
		case short != was && was != is:
			restored++
		}
	}
	if restored < 20 || notKept < 20 {
		t.Errorf("too few cases: %d restored, %d not kept", restored, notKept)
	}
}

func TestWhatStays(t *testing.T) {
	large := `"` + strings.Repeat("x", LargeString) + `"`
	many := `[` + strings.Repeat(`"item",`, LargeComposite/7) + `"item"]`
	for why, tc := range map[string]struct {
		object  string
		digests int
		stays   string
	}{
		"small fields beside a large one": {`{"spec":{"replicas":3,"a":` + large + `,"b":` + many + `}}`, 2, `"replicas":3`},
		"managedFields name the writer":   {`{"metadata":{"managedFields":` + many + `}}`, 0, many},
		"the keys of annotations":         {`{"metadata":{"annotations":{"note":` + large + `}}}`, 1, `"note"`},
		"the keys of a list's items":      {`{"spec":{"env":[{"name":"A","value":` + large + `}]}}`, 1, `"name":"A"`},
	} {
		if short := New().Shorten(tc.object); strings.Count(short, model.NotKeptPrefix) != tc.digests || !strings.Contains(short, tc.stays) {
			t.Errorf("%s: got %.300s", why, short)
		}
	}
}
