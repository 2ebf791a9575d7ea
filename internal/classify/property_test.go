package classify_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// tree is decoded JSON, which is the plain way that the classifier avoids.
type tree = map[string]any

type generator struct{ *rand.Rand }

func (g generator) leaf() any {
	if g.IntN(2) == 0 {
		return float64(g.IntN(4))
	}
	return fmt.Sprint("word", g.IntN(4))
}

func (g generator) value(depth int) any {
	switch kind := g.IntN(4); {
	case depth == 0 || kind == 0:
		return g.leaf()
	case kind == 1:
		list := make([]any, 1+g.IntN(4))
		for i := range list {
			list[i] = g.value(depth - 1)
		}
		return list
	default:
		keys := []string{"name", "type", "env", "args", "ports", "a", "b"}
		object := tree{}
		for range 1 + g.IntN(4) {
			object[keys[g.IntN(len(keys))]] = g.value(depth - 1)
		}
		return object
	}
}

func (g generator) object() tree {
	return tree{"metadata": tree{"x": g.value(2)}, "spec": tree{"x": g.value(4)}, "status": tree{"x": g.value(4)}}
}

// mutate returns a copy in which edit has replaced one leaf, and lists are shuffled at the given odds.
func (g generator) mutate(v any, edit func(any) any, shuffle float64) any {
	keep := func(leaf any) any { return leaf }
	editFor := func(chosen bool) func(any) any {
		if chosen {
			return edit
		}
		return keep
	}
	switch v := v.(type) {
	case tree:
		out := tree{}
		chosen := g.IntN(len(v))
		for i, key := range slices.Sorted(maps.Keys(v)) {
			out[key] = g.mutate(v[key], editFor(i == chosen), shuffle)
		}
		return out
	case []any:
		out := make([]any, len(v))
		chosen := g.IntN(len(v))
		for i, item := range v {
			out[i] = g.mutate(item, editFor(i == chosen), shuffle)
		}
		if g.Float64() < shuffle {
			g.Shuffle(len(out), func(i, j int) { out[i], out[j] = out[j], out[i] })
		}
		return out
	default:
		return edit(v)
	}
}

func encode(tb testing.TB, v any) string {
	tb.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func eachSeed(t *testing.T, test func(g generator, object tree) string) {
	t.Helper()
	for seed := range uint64(1500) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		if failure := test(g, g.object()); failure != "" {
			t.Fatalf("seed %d: %s", seed, failure)
		}
	}
}

func TestAnObjectEqualsItself(t *testing.T) {
	eachSeed(t, func(_ generator, object tree) string {
		// Indenting keeps the comparison from ending at equal bytes.
		indented, _ := json.MarshalIndent(object, "", " ")
		if got := compare(t, model.Object{}, encode(t, object), string(indented)); classification(got) != bookkeeping || len(got.Changes) > 0 {
			return classification(got)
		}
		return ""
	})
}

func TestOneChangedLeafIsNeverWasted(t *testing.T) {
	eachSeed(t, func(g generator, object tree) string {
		changed := g.mutate(object, func(leaf any) any {
			for {
				if other := g.leaf(); other != leaf {
					return other
				}
			}
		}, g.Float64())
		if got := compare(t, model.Object{}, encode(t, object), encode(t, changed)); got.Class.Wasted() {
			return fmt.Sprintf("%s for\n%s\n%s", classification(got), encode(t, object), encode(t, changed))
		}
		return ""
	})
}

// sorted puts every list in one order.
func sorted(tb testing.TB, v any) any {
	tb.Helper()
	switch v := v.(type) {
	case tree:
		out := tree{}
		for key, member := range v {
			out[key] = sorted(tb, member)
		}
		return out
	case []any:
		out := make([]string, len(v))
		for i, item := range v {
			out[i] = fmt.Sprintf("%#v", sorted(tb, item))
		}
		slices.Sort(out)
		return out
	default:
		return v
	}
}

func TestAgreesWithAPlainDiff(t *testing.T) {
	seen := map[model.Cause]int{}
	eachSeed(t, func(g generator, object tree) string {
		// A change there would rank below a real reorder.
		delete(object, "metadata")
		other := g.mutate(object, func(leaf any) any { return []any{leaf, leaf, g.value(1)}[g.IntN(3)] }, g.Float64()/2)
		want := model.Changed
		if reflect.DeepEqual(object, other) {
			want = model.Bookkeeping
		} else if reflect.DeepEqual(sorted(t, object), sorted(t, other)) {
			want = model.Reorder
		}
		seen[want]++
		if got := compare(t, model.Object{}, encode(t, object), encode(t, other)); got.Cause != want {
			return fmt.Sprintf("%s, want %s, for\n%s\n%s", classification(got), want, encode(t, object), encode(t, other))
		}
		return ""
	})
	if len(seen) != 3 {
		t.Errorf("the generator made only %v", seen)
	}
}

// FuzzCompare checks that no pair of documents panics, and that a wasted write loses no boolean.
func FuzzCompare(f *testing.F) {
	f.Add(`{"status":{"a":[{"name":"x","b":true},{"name":"y"}]}}`, `{"status":{"a":[{"name":"y"},{"name":"x","b":true}]}}`)
	f.Add(`{"data":{"a":"a: &x [1]\nb: *x # ts=1772359200"}}`, `{"data":{"a":"b: [1]\na: [1] # ts=1772359201"}}`)
	f.Add(`{"spec":{"a":"x: a, b (request id: 1)","limits":{"cpu":1}}}`, `{"spec":{"a":"x: b, a (request id: 2)","limits":{"cpu":"1000m"}}}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		var a, b struct{ Spec, Status, Data any }
		for _, text := range []string{before, after} {
			if _, err := rawjson.Parse(text); err != nil {
				return
			}
		}
		compare(t, model.Object{}, before, after)
		if json.Unmarshal([]byte(before), &a) != nil || json.Unmarshal([]byte(after), &b) != nil {
			return
		}
		got := compare(t, model.Object{}, encode(t, tree{"spec": a.Spec, "status": a.Status, "data": a.Data}),
			encode(t, tree{"spec": b.Spec, "status": b.Status, "data": b.Data}))
		if got.Class.Wasted() && trues([]any{a.Spec, a.Status, a.Data}) != trues([]any{b.Spec, b.Status, b.Data}) {
			t.Fatalf("got %s", classification(got))
		}
	})
}

func trues(v any) (n int) {
	switch v := v.(type) {
	case tree:
		return trues(slices.Collect(maps.Values(v)))
	case []any:
		for _, item := range v {
			n += trues(item)
		}
	case bool:
		if v {
			return 1
		}
	}
	return n
}
