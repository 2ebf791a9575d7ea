// Package admission is a validating webhook that allows every request, and records who sent it.
//
// A review whose object equals its old object is a write that the API server is
// about to drop, unless the old object was stale: the server tries its cached copy
// first, and reviews again on the real one. So a review counts only once its
// resourceVersion is proved to have been the newest a moment later (drops.go).
//
// Any other review is a proposal. It names the writer of the stored write that
// turns out to be the same as it (proposals.go), and is never counted itself.
package admission

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"churn-exporter/internal/model"
)

// What became of a review. Each has exactly one outcome.
const (
	// OutcomeCounted is a dropped write that reached the sink.
	OutcomeCounted = "counted"
	// OutcomeSuperseded is an unchanged update of a version that was replaced too soon to tell, or a possible retry.
	OutcomeSuperseded = "superseded"
	// OutcomeUnconfirmed is an unchanged update that could not be checked in time.
	OutcomeUnconfirmed = "unconfirmed"
	// OutcomeUnwatched is an unchanged update of an object that the informers do not hold.
	OutcomeUnwatched = "unwatched"
	// OutcomeChanged is a real update, kept as evidence.
	OutcomeChanged = "changed"
	// OutcomeIgnored is a dry run, a Secret, or an operation other than UPDATE.
	OutcomeIgnored = "ignored"
	// OutcomeShed is a review that was too large, unreadable, or found no room.
	OutcomeShed = "shed"
)

// Outcomes lists every outcome, so that each series can start at zero.
func Outcomes() []string {
	return []string{OutcomeCounted, OutcomeSuperseded, OutcomeUnconfirmed, OutcomeUnwatched, OutcomeChanged, OutcomeIgnored, OutcomeShed}
}

// Options holds the callbacks of a Source. Each may be nil, and must be quick and safe for concurrent use.
type Options struct {
	Log      zerolog.Logger
	Shed     func(model.ShedReason)
	Reviewed func(outcome string)
}

// Cluster knows which version of an object is the newest. *informer.Watcher is one.
type Cluster interface {
	// Cached returns the version that the watch has reached for an object ("" if it
	// has none), and the resourceVersion up to which the watch is complete.
	Cached(model.Object) (version, asOf string)
	// Probe is Cached, but asks the API server.
	Probe(context.Context, model.Object) (version, asOf string, err error)
	// Describe returns the kind and JSON of a cached object, as far as they are held.
	Describe(model.Object) (kind, json string)
}

// Source is the webhook's http.Handler. It is also the model.Sink to give to the
// informers: it passes on what they see, with the writer where it knows one.
type Source struct {
	model.Sink
	opts Options

	queue chan *review
	// readingBytes bounds the bodies that are being read at once.
	readingBytes *semaphore.Weighted
	readBuffers  sync.Pool
	// arrived is signalled when a review has been queued.
	arrived chan struct{}
	// lastShed is when a review was last discarded unread, in Unix nanoseconds.
	lastShed atomic.Int64

	mu        sync.Mutex
	drops     drops
	proposals map[versionKey]*candidates
}

// versionKey names one version of one object, in whichever API version it is served.
type versionKey struct {
	uid, version string
}

// New returns a Source that reports to next. Nothing is counted until Run is called.
func New(opts Options, next model.Sink) *Source {
	if opts.Shed == nil {
		opts.Shed = func(model.ShedReason) {}
	}
	if opts.Reviewed == nil {
		opts.Reviewed = func(string) {}
	}
	return &Source{
		Sink: next, opts: opts,
		queue:        make(chan *review, maxQueued),
		readingBytes: semaphore.NewWeighted(maxReadingBytes),
		arrived:      make(chan struct{}, 1),
		drops:        newDrops(),
		proposals:    map[versionKey]*candidates{},
	}
}

// Run works through the reviews until ctx ends, and then returns nil.
func (s *Source) Run(ctx context.Context, cluster Cluster) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	pending := make(chan struct{}, 1)
	workers.Go(func() { s.settle(ctx, cluster, pending) })
	workers.Go(func() { s.sendEarlyProbes(ctx, cluster) })
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.arrived:
		}
		s.mu.Lock()
		s.drain()
		s.mu.Unlock()
		signal(pending)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// drain takes in the reviews that are queued now. The caller holds mu.
func (s *Source) drain() {
	for range len(s.queue) {
		if r := <-s.queue; r.unchanged {
			s.awaitProof(r)
		} else {
			s.propose(r)
		}
	}
}

func (s *Source) shed(reason model.ShedReason) {
	s.lastShed.Store(time.Now().UnixNano())
	s.opts.Shed(reason)
	s.opts.Reviewed(OutcomeShed)
}

// Updated implements model.Sink.
func (s *Source) Updated(u model.Update) {
	replaced := versionKey{u.UID, u.OldResourceVersion}
	s.mu.Lock()
	// A review is queued before it is answered, so the review of this write is in the queue by now.
	s.drain()
	proposed := s.proposals[replaced]
	delete(s.proposals, replaced)
	hasNoOps := s.drops.byVersion[replaced] != nil || s.drops.histories.Contains(u.UID)
	s.mu.Unlock()

	u.By = s.writer(proposed, &u)
	if hasNoOps {
		next := successorOf(&u)
		s.mu.Lock()
		proved := s.supersede(replaced, next)
		s.mu.Unlock()
		s.count(proved, func(model.Object) (string, string) { return u.Kind, u.OldJSON })
	}
	s.Sink.Updated(u)
}
