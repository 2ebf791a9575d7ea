package logging

import (
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxQueuedBytes = 1 << 20
	// flushTime is how long an exit waits for a blocked log.
	flushTime = 2 * time.Second
)

// Queue is an io.Writer that never blocks, so that a log which nobody reads holds nothing up.
// It passes on whole lines in order, and drops those that it has no room for.
type Queue struct {
	out        io.Writer
	dropped    atomic.Uint64
	wake, done chan struct{}

	mu     sync.Mutex
	lines  []byte
	closed bool
}

// NewQueue starts to copy to out. Call Close.
func NewQueue(out io.Writer) *Queue {
	q := &Queue{out: out, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(q.done)
		for range q.wake {
			q.mu.Lock()
			lines := q.lines
			q.lines = nil
			q.mu.Unlock()
			_, _ = out.Write(lines) // There is nowhere left to report it.
		}
	}()
	return q
}

func (q *Queue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || len(q.lines)+len(line) > maxQueuedBytes {
		q.dropped.Add(1)
		return len(line), nil
	}
	q.lines = append(q.lines, line...)
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return len(line), nil
}

// Dropped counts the lines that were lost.
func (q *Queue) Dropped() uint64 { return q.dropped.Load() }

// Close waits a moment for what is queued to be written.
func (q *Queue) Close() {
	q.mu.Lock()
	q.closed = true
	close(q.wake)
	q.mu.Unlock()
	select {
	case <-q.done:
	case <-time.After(flushTime):
	}
}
