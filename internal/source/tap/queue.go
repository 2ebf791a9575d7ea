package tap

import (
	"sync/atomic"
	"time"

	"churn-exporter/internal/model"
)

const (
	maxQueuedBytes = 16 << 20
	// messageBytes is about what a message costs besides its bodies.
	messageBytes = 1 << 10
	maxQueued    = 2 * maxQueuedBytes / messageBytes
)

// message is something for the analysis to take in.
type message interface{ deliver(*analysis) }

type (
	began struct{ *exchange }
	ended struct{ *exchange }
	// sighted is one item of a list, or one event of a watch.
	sighted struct {
		*exchange
		at    time.Time
		value []byte
	}
	// synced is closed once all before it has been analysed.
	synced chan struct{}
)

type queued struct {
	message
	bytes int64
}

// queue leads from the proxy to the analysis, which empties it on a clock: waking a
// thread for each message would add to the time of each request.
type queue struct {
	messages chan queued
	bytes    atomic.Int64
	// urgent asks for it to be emptied now.
	urgent chan struct{}
	closed chan struct{}
	shed   func(model.ShedReason)
}

func newQueue(shed func(model.ShedReason)) *queue {
	return &queue{messages: make(chan queued, maxQueued), urgent: make(chan struct{}, 1), closed: make(chan struct{}), shed: shed}
}

func (q *queue) hasRoom(size int) bool { return q.bytes.Load()+int64(size) <= maxQueuedBytes }

func (q *queue) added(next queued) {
	const urgentBytes = 256 << 10
	if _, isSync := next.message.(synced); q.bytes.Add(next.bytes) < urgentBytes && !isSync {
		return
	}
	select {
	case q.urgent <- struct{}{}:
	default:
	}
}

// drain delivers what is queued now.
func (q *queue) drain(a *analysis) {
	for range len(q.messages) {
		next := <-q.messages
		next.deliver(a)
		q.bytes.Add(-next.bytes)
	}
}

// offer never waits.
func (q *queue) offer(m message, size int) {
	next := queued{m, int64(size + messageBytes)}
	select {
	case q.messages <- next:
		q.added(next)
	default:
		q.shed(model.ShedTapQueue)
	}
}

// offerBulk leaves half the room to writes, which a long list must not crowd out.
func (q *queue) offerBulk(m message, size int) {
	if q.hasRoom(size + maxQueuedBytes/2) {
		q.offer(m, size)
	} else {
		q.shed(model.ShedTapQueue)
	}
}

// wait is for callers that are not on a request's path. It is false if the queue has closed.
func (q *queue) wait(m message, size int) bool {
	for !q.hasRoom(size + maxQueuedBytes/2) {
		select {
		case <-q.closed:
			return false
		case <-time.After(time.Millisecond):
		}
	}
	next := queued{m, int64(size + messageBytes)}
	select {
	case q.messages <- next:
		q.added(next)
		return true
	case <-q.closed:
		return false
	}
}

func (q *queue) close() { close(q.closed) }
