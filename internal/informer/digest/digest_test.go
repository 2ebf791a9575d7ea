package digest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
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
		parts[i] = t.value(depth - 1)
		if !isList {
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

func TestRestoreGivesTheOldVersionOrSaysThatItCannot(t *testing.T) {
	d := New()
	var restored, incomplete int
	for seed := range uint64(400) {
		edits := rand.New(rand.NewPCG(seed, 1))
		was := tree{rand.New(rand.NewPCG(seed, 0)), func() int { return 0 }}.object()
		is := tree{rand.New(rand.NewPCG(seed, 0)), func() int { return max(0, edits.IntN(60)-57) }}.object()
		short, _ := d.Shorten(was)
		if old, complete := d.Restore(short, was); old != was || !complete {
			t.Fatalf("seed %d: an unchanged object is not restored", seed)
		}
		old, complete := d.Restore(short, is)
		switch {
		case complete != (old == was):
			t.Errorf("seed %d: complete is %t, but the result equals the old version: %t", seed, complete, old == was)
		case !complete:
			incomplete++
		case short != was && was != is:
			restored++
		}
	}
	if restored < 20 || incomplete < 20 {
		t.Errorf("too few cases: %d restored, %d incomplete", restored, incomplete)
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
		if short, _ := New().Shorten(tc.object); strings.Count(short, prefix) != tc.digests || !strings.Contains(short, tc.stays) {
			t.Errorf("%s: got %.300s", why, short)
		}
	}
}
