// Package history keeps a bounded sample of writes, and their rates. Nothing in it is safe for concurrent use.
package history

import (
	"slices"

	"churn-exporter/internal/bounded"
	"churn-exporter/internal/record"
)

const (
	maxWrites     = 2000
	maxOverwrites = 500
)

// Writes holds recent writes. The controller and resource with the most give way.
type Writes struct {
	sequence        uint64
	all, overwrites *bounded.Fair[*record.Write]
	evicted         func()
}

// NewWrites calls evicted for each write that has to make room.
func NewWrites(evicted func()) *Writes {
	return &Writes{all: bounded.NewFair[*record.Write](maxWrites), overwrites: bounded.NewFair[*record.Write](maxOverwrites), evicted: evicted}
}

// Add keeps a write, which must not be changed afterwards.
func (h *Writes) Add(w *record.Write) {
	h.sequence++
	group := bounded.Hash(w.Controller, w.Group, w.Resource)
	if _, full := h.all.Add(group, h.sequence, w); full {
		h.evicted()
	}
	if len(w.Overwrote) > 0 {
		if _, full := h.overwrites.Add(group, h.sequence, w); full {
			h.evicted()
		}
	}
}

// Recent returns up to limit writes, newest first.
func (h *Writes) Recent(filter record.Filter, limit int) []*record.Write {
	return search(h.all, filter, limit, func(w *record.Write) bool { return filter.CoversController(w.Controller) })
}

// Overwrites is like Recent, for the writes that overwrote another manager's metadata.
func (h *Writes) Overwrites(filter record.Filter, limit int) []*record.Write {
	return search(h.overwrites, filter, limit, func(w *record.Write) bool {
		return filter.CoversController(w.Controller) || slices.Contains(w.Overwrote, filter.Controller)
	})
}

func search(in *bounded.Fair[*record.Write], filter record.Filter, limit int, involves func(*record.Write) bool) []*record.Write {
	found := []*record.Write{}
	for w := range in.Newest() {
		if len(found) >= limit {
			break
		}
		if filter.Covers(w.Group, w.Resource, w.Namespace) && (filter.Name == "" || filter.Name == w.Name) && involves(w) {
			found = append(found, w)
		}
	}
	return found
}
