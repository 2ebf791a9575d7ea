package informer

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// checksUntilStuck is how many times progress is checked within Timing.Stuck. Checks are counted
// instead of time, so that a process that was frozen does not report itself stuck when it resumes.
const checksUntilStuck = 18

// progress tracks one kind of work that waits for nothing outside this process.
type progress struct {
	begun, ended atomic.Uint64
	// Only check uses these.
	lastEnded  uint64
	idleChecks int
}

func (p *progress) begin() { p.begun.Add(1) }
func (p *progress) end()   { p.ended.Add(1) }

// check reports whether work has been under way, and none has ended, for checksUntilStuck calls.
func (p *progress) check() (stuck bool) {
	ended := p.ended.Load()
	isWaiting := p.begun.Load() != ended && ended == p.lastEnded
	if isWaiting {
		p.idleChecks++
	} else {
		p.idleChecks = 0
	}
	p.lastEnded = ended
	return p.idleChecks > checksUntilStuck
}

// Stuck returns an error while events have been waiting for Timing.Stuck, and none has been
// handled. An API server that is away sends none, and so never causes it.
func (w *Watcher) Stuck() error {
	if name := w.stuck.Load(); name != nil {
		return fmt.Errorf("writes to %s have been waiting for %s, and none has been handled", *name, w.timing.Stuck)
	}
	return nil
}

// supervise keeps Stuck, and the counts of evicted objects, up to date until ctx ends.
func (w *Watcher) supervise(ctx context.Context) {
	ticker := time.NewTicker(w.timing.Stuck / checksUntilStuck)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var stuck *string
		for _, f := range w.informers() {
			stuckQueueing := f.queueing.check()
			stuckHandling := f.handling.check()
			if stuckQueueing || stuckHandling {
				stuck = new(f.resource.name())
			}
			if w.hasEvicted.Load() {
				f.countEvicted()
			}
		}
		w.stuck.Store(stuck)
	}
}
