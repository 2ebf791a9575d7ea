package proof

import (
	"slices"
	"testing"
	"time"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// write is an update of one object, to the given status.
type write struct{ by, status string }

// kindsOfLast plays writes three seconds apart, from the first one's version on, and returns what the last one shows.
func kindsOfLast(t *testing.T, writes []write) (kinds []Kind) {
	t.Helper()
	version := func(w write) fieldpath.Version {
		parsed, err := rawjson.Parse(`{"status":` + w.status + `}`)
		if err != nil {
			t.Fatal(err)
		}
		return fieldpath.NewVersion(parsed)
	}
	object := model.Object{Group: "example.com", Resource: "widgets", Kind: "Widget", Name: "a", UID: "1"}
	now := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	prover := New(func(Eviction) { t.Error("one object was evicted") })
	for i, w := range writes[1:] {
		now = now.Add(3 * time.Second)
		before := version(writes[i])
		op := operation.New(operation.Update, now, &object, operation.NewParty(model.Identity{Controller: w.by}, w.by, ""), nil, version(w))
		result := classify.Compare(object, before, op.After)
		op.Write = &model.Write{Time: now, Object: object, Class: result.Class, Cause: result.Cause}
		op.Describe(before, result, fieldpath.Path.String, nil)
		kinds = nil
		for _, o := range prover.Observe(op).Occurrences {
			kinds = append(kinds, o.Kind)
		}
	}
	return kinds
}

// Package finding's scenes test the proofs together with their thresholds.
func TestWhatAnUpdateShows(t *testing.T) {
	const on = `{"mode":"on"}`
	const off = `{"mode":"off"}`
	for _, c := range []struct {
		why           string
		writes        []write
		want, wantNot Kind
	}{
		{"only a time moves", []write{{"a", `{"at":"2026-03-01T10:00:00Z"}`}, {"a", `{"at":"2026-03-01T10:00:03Z"}`}}, Restamped, NewValue},
		{"only an order changes", []write{{"a", `{"zones":["x","y"]}`}, {"a", `{"zones":["y","x"]}`}}, Reordered, NewValue},
		{"each value is new", []write{{"a", `{"n":1}`}, {"a", `{"n":2}`}, {"a", `{"n":3}`}, {"a", `{"n":4}`}}, NewValue, Returned},
		{"one writer goes back and forth", slices.Repeat([]write{{"a", on}, {"a", off}}, 8), Returned, Undone},
		{"two writers do", slices.Repeat([]write{{"a", on}, {"b", off}}, 8), Undone, NewValue},
	} {
		if got := kindsOfLast(t, c.writes); !slices.Contains(got, c.want) || slices.Contains(got, c.wantNot) {
			t.Errorf("%s: got the kinds %v, want %d and not %d", c.why, got, c.want, c.wantNot)
		}
	}
}
