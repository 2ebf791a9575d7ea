package tap

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

// attempt is one of the tap's writes while the API server had it. The server may review it more than
// once, and as a no-op even if it is stored in the end, when it first tries it on a stale copy.
type attempt struct {
	from, until time.Time
	// awaitsReview is true for a dropped write until its review has come.
	awaitsReview bool
}

// reviewLag allows for a starved webhook, which the API server stops waiting for. It
// is for dropped writes alone: a refused one seldom has a review, and would take another's.
const reviewLag = 10 * time.Second

// maxAttempts is for one object. Admission takes under a second to confirm a write, unless its probes fail.
const maxAttempts = 256

// Merge returns the sink for the informers and admission, which must be called before Run. What they and
// the tap both see counts once: a stored write as theirs, under the writer that the tap knows, and a
// dropped one as the tap's. covered reports whether the informers are watching an object.
func (t *Tap) Merge(covered func(model.Object) bool) model.Sink {
	t.analysis.covered = covered
	return merger{t.queue, t.opts.Sink}
}

type merger struct {
	queue *queue
	sink  Sink
}

// merged is a call that waits its turn behind the tap's own requests.
type merged struct {
	event model.Event
	do    func(*analysis)
}

func (m merged) deliver(a *analysis) { a.held.add(m.event, rankWatch, func() { m.do(a) }) }

func (m merger) once(key versionKey, e model.Event, size int, count func(model.Event)) {
	e.JSON = strings.Clone(e.JSON)
	m.queue.wait(merged{e, func(a *analysis) {
		if v := a.version(key); !v.counted {
			if v.counted = true; v.by != nil {
				// Only admission knows the user.
				e.By = &model.Requester{Controller: v.by.Controller, User: cmp.Or(e.By, v.by).User}
			}
			count(e)
		}
	}}, size)
}

func (m merger) Updated(u model.Update) {
	u.OldJSON = strings.Clone(u.OldJSON)
	m.once(versionOf(u.Event), u.Event, len(u.JSON)+len(u.OldJSON), func(e model.Event) {
		u.Event = e
		m.sink.Updated(u)
	})
}

func (m merger) Created(e model.Event) { m.once(versionOf(e), e, len(e.JSON), m.sink.Created) }

func (m merger) Deleted(e model.Event) { m.once(deletionOf(e), e, len(e.JSON), m.sink.Deleted) }

// Dropped leaves out a review that fell within one of the tap's own requests for that object.
func (m merger) Dropped(e model.Event) {
	e.JSON = strings.Clone(e.JSON)
	m.queue.wait(merged{e, func(a *analysis) {
		attempts, _ := a.written.Get(latest.Key(e.Object))
		within := func(own attempt, lag time.Duration) bool {
			return !e.Time.Before(own.from) && !e.Time.After(own.until.Add(lag))
		}
		i := slices.IndexFunc(attempts, func(own attempt) bool { return own.awaitsReview && within(own, reviewLag) })
		switch {
		case i >= 0:
			attempts[i].awaitsReview = false
		case !slices.ContainsFunc(attempts, func(own attempt) bool { return within(own, 0) }):
			m.sink.Dropped(e)
		}
	}}, len(e.JSON))
}
