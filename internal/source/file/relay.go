package file

import "churn-exporter/internal/model"

// A batch ends at either limit. Waking a goroutine for each call would cost more than it gains.
const (
	batchCalls = 256
	batchBytes = 1 << 20
)

// relay makes a sink's calls, in order, on a goroutine of its own, so that
// one core classifies while another reads. What it is given must not be reused.
type relay struct {
	sink    *period
	batch   []func()
	bytes   int
	batches chan []func()
	done    chan struct{}
}

func startRelay(sink *period) *relay {
	r := &relay{sink: sink, batches: make(chan []func(), 2), done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for batch := range r.batches {
			for _, call := range batch {
				call()
			}
		}
	}()
	return r
}

func (r *relay) send(e model.Event, call func()) {
	r.batch = append(r.batch, call)
	r.bytes += len(e.JSON)
	if len(r.batch) >= batchCalls || r.bytes >= batchBytes {
		r.batches <- r.batch
		r.batch = nil
		r.bytes = 0
	}
}

// finish returns once every call has been made.
func (r *relay) finish() {
	r.batches <- r.batch
	close(r.batches)
	<-r.done
}

func (r *relay) Updated(u model.Update)     { r.send(u.Event, func() { r.sink.Updated(u) }) }
func (r *relay) Created(e model.Event)      { r.send(e, func() { r.sink.Created(e) }) }
func (r *relay) Deleted(e model.Event)      { r.send(e, func() { r.sink.Deleted(e) }) }
func (r *relay) Dropped(e model.Event)      { r.send(e, func() { r.sink.Dropped(e) }) }
func (r *relay) Unclassified(e model.Event) { r.send(e, func() { r.sink.Unclassified(e) }) }
func (r *relay) Refused(no model.Refusal)   { r.send(no.Event, func() { r.sink.Refused(no) }) }
func (r *relay) Queried(q model.Query)      { r.send(model.Event{}, func() { r.sink.Queried(q) }) }
