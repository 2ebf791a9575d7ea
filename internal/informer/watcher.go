// Package informer watches every resource of a cluster, and reports each stored write as a pair of versions.
//
// A Watcher follows discovery and runs one client-go shared informer for each
// resource, or for each resource and namespace. The informers hold packed JSON and
// never decode it. Only watch events become writes: whatever a list reveals is a gap.
// At the start, it can also read the writes that the API server still remembers (lookback.go).
package informer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/informer/digest"
	"churn-exporter/internal/informer/pack"
	"churn-exporter/internal/model"
)

// maxBacklog bounds the bytes of events that have been read and not yet handled, over all resources.
const maxBacklog = 4 << 20

// Options says what to watch. The zero value takes everything but Secrets and Events.
type Options struct {
	// Namespaces are names. ExcludeNamespaces may also be globs.
	Namespaces, ExcludeNamespaces []string
	// Resources and ExcludeResources are names as kubectl takes them, categories or globs.
	Resources, ExcludeResources []string
	Log                         zerolog.Logger
	// Shed is told of each object past MaxObjectBytes or MaxObjectDepth.
	Shed func(model.ShedReason)
	// Listed, if set, is given each object that a list brings and that may own others, and each Namespace.
	Listed func(model.Event)
	// Label, if set, gives the name that a Census has for a field manager.
	Label func(manager string) string
	// Batch is how long events may wait to be read together. That saves CPU, but makes their times up to that much late. Zero turns it off.
	Batch  time.Duration
	Past   Past
	Timing Timing
}

// Timing holds the intervals of a Watcher. A zero field takes its default.
type Timing struct {
	// Discovery is the time between checks for new resources: 10 s.
	Discovery time.Duration
	// Stall is how long a watch may be silent before it is reopened: 150 s, as
	// bookmarks come every minute. A LIST gets half of it, a streaming list a tenth.
	Stall time.Duration
	// Retry is the longest wait after a failure: 30 s. A resource that has never been allowed waits four times as long.
	Retry time.Duration
	// Missing is how long a resource is kept after it has left discovery, unless it answers 404: 10 s.
	Missing time.Duration
	// Stuck is how long events may wait, with none handled, before Stuck reports it: 3 minutes.
	Stuck time.Duration
}

// shared is what all informers have in common.
type shared struct {
	client *client
	// prober reads single objects. It has a connection of its own, as those reads cannot wait for a batch.
	prober    *client
	filter    *filter
	sink      model.Sink
	log       zerolog.Logger
	shed      func(model.ShedReason)
	listed    func(model.Event)
	label     func(manager string) string
	timing    Timing
	pacer     *pacer
	past      *lookBack
	backlog   *semaphore.Weighted
	hasher    *redact.Hasher
	digester  *digest.Digester
	started   time.Time
	buffers   bufferPool
	eventPool eventPool
	scratch   pack.Pool
	// rediscovery asks for discovery to be read early.
	rediscovery chan struct{}
}

func (s *shared) rediscover() {
	select {
	case s.rediscovery <- struct{}{}:
	default:
	}
}

// watched is one resource and its informers.
type watched struct {
	*shared
	resource  *resource
	packer    *pack.Packer
	gaps      *atomic.Uint64
	informers []*informer
	cancel    func()
	running   sync.WaitGroup
	// missingSince is set while discovery leaves the resource out. Only Run uses it.
	missingSince time.Time
}

func (r *watched) stop() {
	r.cancel()
	r.running.Wait()
}

// Watcher is the informer source. Its methods are safe for concurrent use.
type Watcher struct {
	shared
	roots [2]discoveryRoot
	ready atomic.Bool
	// stuck names a resource whose events are not being handled.
	stuck      atomic.Pointer[string]
	hasEvicted atomic.Bool
	// Only Run uses handovers.
	handovers handovers

	marksMu sync.Mutex
	// markTimes are the last two times at which the live objects were counted for their growth, the older first.
	markTimes [2]time.Time

	// Only Run writes the fields below.
	mu          sync.RWMutex
	resources   map[string]*watched
	discovered  bool
	unmatched   []string
	unavailable []string
	err         error
}

// New checks the options and returns a Watcher. It sends no request.
func New(cfg *rest.Config, opts Options, sink model.Sink) (*Watcher, error) {
	filter, err := newFilter(&opts)
	if err != nil {
		return nil, err
	}
	pacer := newPacer()
	client, err := newClient(batched(cfg, opts.Batch, pacer.isListing))
	if err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes client: %w", err)
	}
	prober, err := newClient(cfg)
	if err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes client: %w", err)
	}
	if opts.Label == nil {
		opts.Label = func(manager string) string { return manager }
	}
	if opts.Shed == nil {
		opts.Shed = func(model.ShedReason) {}
	}
	return &Watcher{
		shared: shared{
			client: client, prober: prober, filter: filter, sink: sink, log: opts.Log, shed: opts.Shed, listed: opts.Listed, label: opts.Label,
			timing: Timing{
				Discovery: cmp.Or(opts.Timing.Discovery, 10*time.Second),
				Stall:     cmp.Or(opts.Timing.Stall, 150*time.Second),
				Retry:     cmp.Or(opts.Timing.Retry, 30*time.Second),
				Missing:   cmp.Or(opts.Timing.Missing, 10*time.Second),
				Stuck:     cmp.Or(opts.Timing.Stuck, 3*time.Minute),
			},
			digester:    digest.New(),
			started:     time.Now(),
			past:        newLookBack(opts.Past, prober),
			pacer:       pacer,
			backlog:     semaphore.NewWeighted(maxBacklog),
			hasher:      redact.NewHasher(),
			rediscovery: make(chan struct{}, 1),
		},
		roots:     [2]discoveryRoot{{path: "/api"}, {path: "/apis"}},
		resources: map[string]*watched{},
		handovers: handovers{},
	}, nil
}

// Run watches until ctx ends, and then returns nil. No failure of the cluster stops it; see Err.
func (w *Watcher) Run(ctx context.Context) error {
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { w.supervise(ctx) })
	// Past.Done is owed even if discovery never works.
	defer w.beginLookBack(ctx, &background)
	var changes changeLog
	for ctx.Err() == nil {
		w.discover(ctx)
		w.beginLookBack(ctx, &background)
		if ctx.Err() == nil {
			changes.report(w)
		}
		w.pause(ctx)
	}
	for _, r := range w.resources {
		r.stop()
	}
	return nil
}

// pause waits until discovery should be read again.
func (w *Watcher) pause(ctx context.Context) {
	interval := w.timing.Discovery
	soonest := backoff{next: interval / 5, limit: interval}
	if soonest.wait(ctx, w.err) != nil || !w.Ready() {
		return
	}
	timer := time.NewTimer(interval * 4 / 5)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-w.rediscovery:
	case <-ctx.Done():
	}
}

// served reads discovery.
func (w *Watcher) served(ctx context.Context) ([]resource, error) {
	var served []resource
	for i := range w.roots {
		if err := w.roots[i].refresh(ctx, w.client); err != nil {
			return nil, fmt.Errorf("discovering resources at %s: %w", w.client.base.Redacted(), err)
		}
		served = append(served, w.roots[i].catalog.resources...)
	}
	return served, nil
}

func (w *Watcher) discover(ctx context.Context) {
	served, err := w.served(ctx)
	if err != nil {
		if ctx.Err() == nil {
			w.mu.Lock()
			w.err = err
			w.mu.Unlock()
		}
		return
	}
	chosen, unmatched := w.filter.choose(served)

	now := time.Now()
	w.handovers.expire(now)
	next := make(map[string]*watched, len(chosen))
	for name, r := range w.resources {
		// A version that is still served is kept, even if another is now preferred: a move costs a list.
		isStillChosen := slices.ContainsFunc(chosen[name], r.resource.sameAs)
		switch {
		case r.isBrieflyMissing(served, now) || isStillChosen:
			next[name] = r
		case len(chosen[name]) > 0:
			next[name] = w.start(ctx, *chosen[name][0], r.retire())
		default:
			w.handovers.add(name, r.retire())
		}
	}
	for name, versions := range chosen {
		if next[name] == nil {
			next[name] = w.start(ctx, *versions[0], w.handovers.take(name))
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.resources = next
	w.discovered = true
	w.unmatched = unmatched
	w.err = nil
	w.unavailable = w.filter.undiscovered(w.roots[1].catalog, unmatched)
}

// start begins to watch res, taking over from an earlier watch if there was one.
func (w *Watcher) start(ctx context.Context, res resource, predecessor *handover) *watched {
	ctx, cancel := context.WithCancel(ctx)
	if predecessor == nil {
		predecessor = &handover{gaps: &atomic.Uint64{}}
	}
	r := &watched{shared: &w.shared, resource: &res, packer: pack.NewPacker(&w.scratch), gaps: predecessor.gaps, cancel: cancel}
	for _, namespace := range w.filter.scopes(&res) {
		r.informers = append(r.informers, &informer{watched: r, namespace: namespace, inherited: predecessor.versions[namespace]})
	}
	for _, f := range r.informers {
		if !w.past.hasBegun {
			f.replay = newReplay(f)
			w.past.replays = append(w.past.replays, f.replay)
			r.running.Go(func() { f.replay.handOver(ctx) })
		}
		r.running.Go(func() { f.run(ctx) })
	}
	return r
}

// informerFor returns the informer that covers a namespace, or nil. r may be nil.
func (r *watched) informerFor(namespace string) *informer {
	if r == nil {
		return nil
	}
	for _, f := range r.informers {
		if f.namespace == "" || f.namespace == namespace {
			return f
		}
	}
	return nil
}
