package tap

import (
	"sync/atomic"
	"time"

	"churn-exporter/internal/model"
)

const (
	maxQueuedBytes = 16 << 20
	// reservedBytes of the queue are kept for requests, which a long list must not crowd out.
	reservedBytes = maxQueuedBytes / 2
	// urgentBytes in the queue wake the analysis ahead of its ticker.
	urgentBytes = 256 << 10
	// messageBytes is about what a message costs besides its bodies.
	messageBytes = 1 << 10
	maxQueued    = 2 * maxQueuedBytes / messageBytes
)

// message is something that the proxy tells the analysis.
type message interface{ deliver(*analysis) }

type (
	writeBegan   struct{ *exchange }
	requestEnded struct{ *exchange }
	// itemReceived is one item of a list, or one event of a watch.
	itemReceived struct {
		*exchange
		at   time.Time
		json []byte
	}
	// syncRequest is closed once all before it has been analysed.
	syncRequest chan struct{}
)

type sizedMessage struct {
	message
	bytes int64
}

// queue leads from the proxy to the analysis, which drains it on a ticker:
// waking a thread for each message would add to the time of each request.
type queue struct {
	messages chan sizedMessage
	bytes    atomic.Int64
	// urgent asks for it to be drained now.
	urgent chan struct{}
	closed chan struct{}
	shed   func(model.ShedReason)
}

func newQueue(shed func(model.ShedReason)) *queue {
	return &queue{
		messages: make(chan sizedMessage, maxQueued),
		urgent:   make(chan struct{}, 1),
		closed:   make(chan struct{}),
		shed:     shed,
	}
}

func (q *queue) hasRoom(size int) bool { return q.bytes.Load()+int64(size) <= maxQueuedBytes }

// offer queues a message or sheds it, and never waits.
func (q *queue) offer(m message, size int) {
	sized := sizedMessage{m, int64(size + messageBytes)}
	select {
	case q.messages <- sized:
		q.noteAdded(sized)
	default:
		q.shed(model.ShedTapQueue)
	}
}

// offerBulk is offer for a message that may not use the reserved room.
func (q *queue) offerBulk(m message, size int) {
	if q.hasRoom(size + reservedBytes) {
		q.offer(m, size)
	} else {
		q.shed(model.ShedTapQueue)
	}
}

// send waits for room, so it is not for use on a request's path. It returns false if the queue has closed.
func (q *queue) send(m message, size int) bool {
	for !q.hasRoom(size + reservedBytes) {
		select {
		case <-q.closed:
			return false
		case <-time.After(time.Millisecond):
		}
	}
	sized := sizedMessage{m, int64(size + messageBytes)}
	select {
	case q.messages <- sized:
		q.noteAdded(sized)
		return true
	case <-q.closed:
		return false
	}
}

func (q *queue) noteAdded(m sizedMessage) {
	queued := q.bytes.Add(m.bytes)
	_, isSync := m.message.(syncRequest)
	if queued < urgentBytes && !isSync {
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
		m := <-q.messages
		m.deliver(a)
		q.bytes.Add(-m.bytes)
	}
	// The last body may be that of a Secret, before hashing.
	a.doc.Release()
}

func (q *queue) close() { close(q.closed) }
