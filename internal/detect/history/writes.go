// Package history keeps a bounded sample of writes, and their rates. Nothing in it is safe for concurrent use.
package history

import (
	"cmp"
	"iter"
	"slices"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	maxWrites     = 2000
	maxOverwrites = 500
)

// Writes holds recent writes. The controller and resource with the most give way.
type Writes struct {
	sequence        uint64
	all, overwrites *bounded.Fair[numbered]
	latest          latestWrites
	evicted         func()
}

// numbered is a write and its place in the order of arrival.
type numbered struct {
	*model.Write
	number uint64
}

// NewWrites calls evicted for each write that has to make room.
func NewWrites(evicted func()) *Writes {
	return &Writes{
		all: bounded.NewFair[numbered](maxWrites), overwrites: bounded.NewFair[numbered](maxOverwrites),
		latest: latestWrites{bounded.NewFair[*[]numbered](maxObjects)}, evicted: evicted,
	}
}

// Add keeps a write, which must not be changed afterwards.
func (h *Writes) Add(w *model.Write) {
	h.sequence++
	group := bounded.Hash(w.Controller, w.Group, w.Resource)
	kept := numbered{w, h.sequence}
	h.latest.add(group, kept)
	if _, full := h.all.Add(group, h.sequence, kept); full {
		h.evicted()
	}
	if len(w.Overwrote) > 0 {
		if _, full := h.overwrites.Add(group, h.sequence, kept); full {
			h.evicted()
		}
	}
}

// Recent returns up to limit writes, newest first. A filter also finds the last writes of objects that have left the sample.
func (h *Writes) Recent(filter model.Filter, limit int) []*model.Write {
	involves := func(w *model.Write) bool { return filter.CoversWriter(w.Writer()) }
	found := search(h.all.Newest(), filter, limit, involves)
	if filter != (model.Filter{}) {
		found = append(found, search(h.latest.all(), filter, maxObjects*writesPerObject, involves)...)
		slices.SortFunc(found, func(a, b numbered) int { return cmp.Compare(b.number, a.number) })
		found = slices.Compact(found)
	}
	return writesOf(found[:min(len(found), limit)])
}

// Overwrites returns up to limit of the writes that overwrote another manager, newest first.
func (h *Writes) Overwrites(filter model.Filter, limit int) []*model.Write {
	return writesOf(search(h.overwrites.Newest(), filter, limit, func(w *model.Write) bool {
		return filter.CoversWriter(w.Writer()) || slices.Contains(w.Overwrote, filter.Controller)
	}))
}

func search(in iter.Seq[numbered], filter model.Filter, limit int, involves func(*model.Write) bool) (found []numbered) {
	for w := range in {
		if len(found) >= limit {
			break
		}
		if filter.Covers(w.Group, w.Resource, w.Namespace) && (filter.Name == "" || filter.Name == w.Name) && involves(w.Write) {
			found = append(found, w)
		}
	}
	return found
}

func writesOf(found []numbered) []*model.Write {
	writes := make([]*model.Write, len(found))
	for i, w := range found {
		writes[i] = w.Write
	}
	return writes
}
