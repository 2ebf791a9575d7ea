package run

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"churn-exporter/internal/model"
)

// Past maxRows, new rows lose their names and paths. Past twice that, they are all one.
const maxRows = 1000

// Tally counts requests that are alike. It is safe for concurrent use.
type Tally struct {
	mu    sync.Mutex
	index map[string]int
	rows  []model.RequestCount
}

// NewTally returns an empty tally.
func NewTally() *Tally { return &Tally{index: map[string]int{}} }

// Add counts a request.
func (t *Tally) Add(r model.Request) {
	r.OwnerUID = ""
	t.add(model.RequestCount{
		Controller: r.Controller, Verb: r.Verb, Code: r.Code, Outcome: r.Outcome, Group: r.Group, Resource: r.Resource,
		Subresource: r.Subresource, Namespace: r.Namespace, Name: r.Name, Count: 1, Effect: r.Effect,
	})
}

func (t *Tally) add(row model.RequestCount) {
	count := row.Count
	row.Count = 0
	unnamed := row
	unnamed.Namespace, unnamed.Name, unnamed.Paths = model.Other, model.Other, row.Paths[:0]
	rest := model.RequestCount{Controller: model.Other, Resource: model.Other, Namespace: model.Other, Name: model.Other}

	t.mu.Lock()
	defer t.mu.Unlock()
	for i, row := range []model.RequestCount{row, unnamed, rest} {
		key := fmt.Sprintf("%#v", row)
		if _, known := t.index[key]; !known && len(t.rows) < (i+1)*maxRows {
			t.index[key], t.rows = len(t.rows), append(t.rows, row)
		}
		if at, known := t.index[key]; known {
			t.rows[at].Count += count
			return
		}
	}
}

// Rows returns the counts, the highest first, and never nil.
func (t *Tally) Rows() []model.RequestCount {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := append([]model.RequestCount{}, t.rows...)
	slices.SortStableFunc(rows, func(a, b model.RequestCount) int { return cmp.Compare(b.Count, a.Count) })
	return rows
}

// Waste is a pipeline.Listener that tallies wasted writes, for --strict where there is no tap.
type Waste struct{ *Tally }

// Write counts a wasted write.
func (t Waste) Write(w *model.Write) {
	r := model.Request{Controller: w.Controller, Object: w.Object, Outcome: model.Stored, Effect: w.Effect()}
	if w.Cause == model.Identical {
		r.Outcome = model.Dropped
	}
	if w.IsWaste() {
		t.Add(r)
	}
}

// Created is never waste.
func (Waste) Created(model.Object) {}

// Deleted is never waste.
func (Waste) Deleted(model.Object) {}
