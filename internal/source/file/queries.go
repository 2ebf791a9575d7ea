package file

import (
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

const (
	// holdTime is how long a write waits for the responses of earlier versions. The server ends a request after a minute.
	holdTime = time.Minute
	// maxHeldQueries ends that wait early.
	maxHeldQueries = 50_000
)

// queryMerger keeps an audit log's queries in time order with its writes. The sequencer holds
// writes back to order them by version, so queries wait for as long in a queue of their own.
type queryMerger struct {
	sink      Sink
	sequencer *request.Sequencer
	held      []model.Query
}

func newQueryMerger(sink Sink) *queryMerger {
	m := &queryMerger{sink: sink}
	m.sequencer = request.NewSequencer(m, request.Limits{
		Hold:         holdTime,
		HeldRequests: 20_000,
		HeldBytes:    16 << 20,
		StoreBytes:   maxStoreBytes,
	})
	return m
}

func (m *queryMerger) addRequest(q *request.Request) { m.sequencer.Add(q) }

func (m *queryMerger) addQuery(q model.Query) {
	m.held = append(m.held, q)
	due := q.Time.Add(-holdTime)
	if len(m.held) > maxHeldQueries {
		due = m.held[0].Time
	}
	m.sequencer.Advance(due.Add(holdTime))
	m.release(due)
}

// release passes on the queries up to a time.
func (m *queryMerger) release(until time.Time) {
	for len(m.held) > 0 && !m.held[0].Time.After(until) {
		m.sink.Queried(m.held[0])
		m.held = m.held[1:]
	}
}

func (m *queryMerger) flush() {
	m.sequencer.Flush()
	for _, q := range m.held {
		m.sink.Queried(q)
	}
	m.held = nil
}

func (m *queryMerger) Updated(u model.Update) {
	m.release(u.Time)
	m.sink.Updated(u)
}

func (m *queryMerger) Created(e model.Event) {
	m.release(e.Time)
	m.sink.Created(e)
}

func (m *queryMerger) Deleted(e model.Event) {
	m.release(e.Time)
	m.sink.Deleted(e)
}

func (m *queryMerger) Dropped(e model.Event) {
	m.release(e.Time)
	m.sink.Dropped(e)
}

func (m *queryMerger) Unclassified(e model.Event) {
	m.release(e.Time)
	m.sink.Unclassified(e)
}

func (m *queryMerger) Refused(r model.Refusal) {
	m.release(r.Time)
	m.sink.Refused(r)
}
