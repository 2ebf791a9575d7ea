package tap

import (
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
	"churn-exporter/internal/source/request/latest"
)

// Merge returns the sink for the informers and admission, and must be called before Run. A write that they and the tap both
// see counts once: a stored write as theirs, under the writer that the tap knows, and a dropped one as the tap's.
func (t *Tap) Merge(informersWatch func(model.Object) bool) model.Sink {
	t.analysis.informersWatch = informersWatch
	return merger{queue: t.queue, sink: t.opts.Sink}
}

type merger struct {
	queue *queue
	sink  Sink
}

// mergedEvent comes from another source, and is put in order with the tap's own requests.
type mergedEvent struct {
	event model.Event
	do    func(*analysis)
}

func (m mergedEvent) deliver(a *analysis) {
	// It goes by its arrival, which is after that of any request that the other source can have seen.
	m.event.Time = time.Now()
	a.hold(m.event, rankWatch, func() { m.do(a) })
}

// countOnce calls count, unless the tap has counted that version.
func (m merger) countOnce(key versionKey, e model.Event, size int, count func(model.Event)) {
	e.JSON = strings.Clone(e.JSON)
	m.queue.send(mergedEvent{e, func(a *analysis) {
		v := a.version(key)
		if v.counted {
			return
		}
		v.counted = true
		if v.by != nil {
			by := *v.by
			if e.By != nil {
				// Admission knows any user, and the tap only a service account.
				by.User = e.By.User
			}
			e.By = &by
		}
		count(e)
	}}, size)
}

func (m merger) Updated(u model.Update) {
	u.OldJSON = strings.Clone(u.OldJSON)
	m.countOnce(versionOf(u.Event), u.Event, len(u.JSON)+len(u.OldJSON), func(e model.Event) {
		u.Event = e
		m.sink.Updated(u)
	})
}

func (m merger) Created(e model.Event) { m.countOnce(versionOf(e), e, len(e.JSON), m.sink.Created) }

func (m merger) Deleted(e model.Event) { m.countOnce(deletionOf(e), e, len(e.JSON), m.sink.Deleted) }

// Dropped takes an admission review, and leaves it out if it was of one of the tap's own writes.
func (m merger) Dropped(e model.Event) {
	e.JSON = strings.Clone(e.JSON)
	m.queue.send(mergedEvent{e, func(a *analysis) {
		if !a.claimReview(e) {
			m.sink.Dropped(e)
		}
	}}, len(e.JSON))
}

// ownWrite is the time for which the API server had one of the tap's writes. The server may review a write more
// than once. If it first tries it on a stale copy, it may review as a no-op a write that is stored in the end.
type ownWrite struct {
	sent, ended time.Time
	// awaitsReview is true for a dropped write until its review has come.
	awaitsReview bool
}

func (w ownWrite) spans(t time.Time, lag time.Duration) bool {
	return !t.Before(w.sent) && !t.After(w.ended.Add(lag))
}

const (
	// reviewLag allows for a slow webhook, whose review comes after the API server has stopped waiting for it.
	// Only dropped writes get it: a refused write seldom has a review, and would claim that of another.
	reviewLag = 10 * time.Second
	// maxOwnWrites is for one object. Admission takes under a second to confirm a write, unless its probes fail.
	maxOwnWrites = 256
)

func (a *analysis) rememberOwnWrite(result request.Result) {
	key := latest.Key(result.Object)
	writes, _ := a.ownWrites.Get(key)
	writes = slices.DeleteFunc(writes, func(old ownWrite) bool {
		return !old.awaitsReview && result.Time.Sub(old.ended) > reviewLag
	})
	added := ownWrite{sent: result.Received, ended: result.Time, awaitsReview: result.Outcome == request.Dropped}
	a.ownWrites.Add(key, bounded.Append(writes, added, maxOwnWrites))
}

// claimReview reports whether a review falls within one of the tap's own writes to that object.
func (a *analysis) claimReview(review model.Event) bool {
	writes, _ := a.ownWrites.Get(latest.Key(review.Object))
	for i, w := range writes {
		if w.awaitsReview && w.spans(review.Time, reviewLag) {
			writes[i].awaitsReview = false
			return true
		}
	}
	return slices.ContainsFunc(writes, func(w ownWrite) bool { return w.spans(review.Time, 0) })
}
