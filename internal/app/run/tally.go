package run

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sync"

	"churn-exporter/internal/model"
)

// maxRows is how many rows keep their names and paths. As many again are counted without those, and the rest in one row.
const maxRows = 1000

// Tally counts requests that are alike. It is safe for concurrent use.
type Tally struct {
	mu    sync.Mutex
	index map[string]int
	rows  []model.RequestCount
}

// NewTally returns an empty tally.
func NewTally() *Tally { return &Tally{index: map[string]int{}} }

// Add counts a request. allowedBy is empty unless something keeps the request from failing the run.
func (t *Tally) Add(r model.Request, allowedBy model.Allowance) {
	r.OwnerUID = ""
	t.addRow(model.RequestCount{
		Controller:  r.Controller,
		Verb:        r.Verb,
		Code:        r.Code,
		Outcome:     r.Outcome,
		Group:       r.Group,
		Resource:    r.Resource,
		Subresource: r.Subresource,
		Namespace:   r.Namespace,
		Name:        rowName(r),
		Count:       1,
		Reasons:     r.Reasons,
		Effect:      r.Effect,
		AllowedBy:   allowedBy,
	})
}

// eventSuffix is the time that client-go's recorders add to the name of an Event, in hexadecimal.
var eventSuffix = regexp.MustCompile(`\.[0-9a-f]{15,16}$`)

// rowName returns an object's name, with * for the part that is known to be new each time.
func rowName(r model.Request) string {
	switch {
	case r.GenerateName != "":
		return r.GenerateName + "*"
	case r.IsEvent():
		return eventSuffix.ReplaceAllString(r.Name, ".*")
	}
	return r.Name
}

func (t *Tally) addRow(row model.RequestCount) {
	count := row.Count
	row.Count = 0
	unnamed := row
	unnamed.Namespace = model.Other
	unnamed.Name = model.Other
	unnamed.Effect = model.Effect{Class: row.Class, Cause: row.Cause, Paths: row.Paths[:0]}
	overflow := model.RequestCount{Controller: model.Other, Resource: model.Other, Namespace: model.Other, Name: model.Other, AllowedBy: row.AllowedBy}

	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.tryAdd(row, count, maxRows):
	case t.tryAdd(unnamed, count, 2*maxRows):
	default:
		t.tryAdd(overflow, count, math.MaxInt)
	}
}

// tryAdd adds to a row's count. It returns false if the row is new and the tally already has limit rows.
func (t *Tally) tryAdd(row model.RequestCount, count, limit int) bool {
	// A row keeps the values that its first request sent. Those of later ones may differ each time.
	keyed := row
	keyed.Sent = nil
	key := fmt.Sprintf("%#v", keyed)
	i, isKnown := t.index[key]
	if !isKnown {
		if len(t.rows) >= limit {
			return false
		}
		i = len(t.rows)
		t.index[key] = i
		t.rows = append(t.rows, row)
	}
	t.rows[i].Count += count
	return true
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
		t.Add(r, "")
	}
}

// Created is never waste.
func (Waste) Created(model.Creation) {}

// Deleted is never waste.
func (Waste) Deleted(model.Object) {}
