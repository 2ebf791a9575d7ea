package informer

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"churn-exporter/internal/model"
)

// looksPerLimit is how often progress is looked at within Timing.Stuck. Counting looks, not
// time, keeps a process that was frozen from finding itself stuck when it wakes.
const looksPerLimit = 18

// step is a piece of work that waits for nothing outside this process.
type step struct {
	begun, ended atomic.Uint64
	// Only look uses these.
	lastEnded uint64
	idleLooks int
}

func (s *step) begin() { s.begun.Add(1) }
func (s *step) end()   { s.ended.Add(1) }

// look reports whether work has been under way, and none has ended, for looksPerLimit looks.
func (s *step) look() (stuck bool) {
	ended := s.ended.Load()
	if s.idleLooks++; ended != s.lastEnded || s.begun.Load() == ended {
		s.lastEnded, s.idleLooks = ended, 0
	}
	return s.idleLooks > looksPerLimit
}

// Stuck returns an error while events have been waiting for Timing.Stuck, and none has been
// handled. An API server that is away sends none, and so never causes it.
func (w *Watcher) Stuck() error {
	if name := w.stuck.Load(); name != nil {
		return fmt.Errorf("writes to %s have been waiting for %s, and none has been handled", *name, w.timing.Stuck)
	}
	return nil
}

// supervise keeps Stuck, and the counts of what was given up, up to date until ctx ends.
func (w *Watcher) supervise(ctx context.Context) {
	ticker := time.NewTicker(w.timing.Stuck / looksPerLimit)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var stuck *string
		for _, f := range w.informers() {
			if queueing, handling := f.queueing.look(), f.handling.look(); queueing || handling {
				stuck = new(model.Qualified(f.resource.Group, f.resource.Resource))
			}
			if w.hasGivenUp.Load() {
				f.countGivenUp()
			}
		}
		w.stuck.Store(stuck)
	}
}
