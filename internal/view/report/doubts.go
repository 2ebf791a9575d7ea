package report

import (
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	// manyWrites to one object may be a loop, given time.
	manyWrites = 10
	// maxCountedObjects is more than an API server can write in the seconds for which repeats matter.
	maxCountedObjects = 100_000
)

// Doubts are the reasons that the counted writes give to distrust a report without findings.
type Doubts struct {
	// Uncompared counts the updates whose old version was unknown, and Oversize the versions that were too large to read.
	Uncompared, Oversize int
	// HasRepeats is true once an object has had many writes that are no heartbeats.
	HasRepeats bool

	writesByObject map[uint64]int
}

func (d *Doubts) add(w *model.Write) {
	if w.Cause == model.Uncompared {
		d.Uncompared++
	}
	if d.HasRepeats || w.Cause == model.Heartbeat || len(d.writesByObject) >= maxCountedObjects {
		return
	}
	if d.writesByObject == nil {
		d.writesByObject = map[uint64]int{}
	}
	object := bounded.Hash(w.Group, w.Resource, w.Namespace, w.Name)
	d.writesByObject[object]++
	d.HasRepeats = d.writesByObject[object] >= manyWrites
}

// Doubts returns those so far.
func (r *Report) Doubts() Doubts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.doubts
}
