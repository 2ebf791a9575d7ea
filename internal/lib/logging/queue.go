package logging

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog/diode"
)

const (
	maxQueuedLines = 4096
	// The diode is polled because its other mode can miss a wake-up, which holds a line back until the next one.
	pollInterval = 100 * time.Millisecond
	// flushTimeout is how long an exit waits for a blocked log.
	flushTimeout = 2 * time.Second
)

// Queue is an io.Writer that never blocks, so that a log which nobody reads does not stop the program.
// When it is full, it drops the oldest lines.
type Queue struct {
	diode.Writer
	out     io.Writer
	dropped atomic.Uint64
}

// NewQueue starts to copy to out. Call Close.
func NewQueue(out io.Writer) *Queue {
	q := &Queue{out: out}
	// The wrapper hides out's Close method, which the diode would call.
	q.Writer = diode.NewWriter(struct{ io.Writer }{out}, maxQueuedLines, pollInterval, func(lines int) { q.dropped.Add(uint64(lines)) })
	return q
}

// Dropped counts the lines that were lost. It catches up when the log is read again.
func (q *Queue) Dropped() uint64 { return q.dropped.Load() }

// Close waits up to flushTimeout for the queued lines to be written.
func (q *Queue) Close() {
	flushed := make(chan struct{})
	go func() {
		_ = q.Writer.Close() // It can only return the error of a Close method, which is hidden.
		close(flushed)
	}()
	select {
	case <-flushed:
	case <-time.After(flushTimeout):
	}
}
