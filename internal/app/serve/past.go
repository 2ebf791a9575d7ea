package serve

import (
	"errors"
	"time"

	"churn-exporter/internal/informer"
	"churn-exporter/internal/pipeline"
)

// What the past may take until it has been put in order. The daemon has a memory limit, and soon sees a storm live.
const (
	pastBytesInDaemon  = 4 << 20
	pastBytesInCommand = 64 << 20
)

// DefaultLookBack is as long as the slowest loop takes to become a finding.
const DefaultLookBack = 2 * time.Hour

// Past says how to read the writes that the API server remembers. The zero value reads none.
type Past struct {
	LookBack time.Duration
	Lists    informer.Lists
	// Counter is told of the past writes. It is nil unless they belong in a report.
	Counter pipeline.Counter
	// maxBytes and done are set by the daemon.
	maxBytes int64
	done     func()
}

// Validate reports a mistake in --look-back.
func (p Past) Validate() error {
	if p.LookBack < 0 {
		return errors.New("--look-back must not be negative; 0 turns it off")
	}
	return nil
}

func (s *Sources) pastOptions(pipe *pipeline.Pipeline) informer.Past {
	past := s.options.Past
	if past.Counter == nil {
		past.Counter = pipeline.Discard{}
	}
	if past.maxBytes == 0 {
		past.maxBytes = pastBytesInCommand
	}
	var release func()
	s.PastPipeline, release = pipe.Past(past.Counter)
	if past.LookBack <= 0 {
		release()
	}
	return informer.Past{
		LookBack: past.LookBack, MaxBytes: past.maxBytes, Lists: past.Lists, Sink: s.PastPipeline,
		Done: func() {
			defer release()
			// Before anyone looks, each resource's reach must be known, and a loop that ended long ago must have cleared.
			now := time.Now()
			s.state.Cover(s.Watcher.Coverage(), now)
			s.state.Advance(now)
			if past.done != nil {
				past.done()
			}
		},
	}
}
