package informer

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"churn-exporter/internal/informer/dating"
	"churn-exporter/internal/informer/pack"
	"churn-exporter/internal/model"
)

const (
	// A watch from the past is served from the API server's memory, and then idles for a second,
	// so it is paced less strictly than a list.
	replayRequestsPerSecond = 200
	replaysAtOnce           = 128
	// lookBackTimeout bounds the reading of all resources, since live writes wait for it.
	lookBackTimeout = 30 * time.Second
	// A clock whose newest anchor is older than this needs the current resourceVersion to date what follows.
	// The API server renews its own Lease every 10 s.
	staleAnchor = 15 * time.Second
)

// Lists says when the informers start, if the Watcher looks back.
type Lists int

// The choices, from the soonest.
const (
	ListsWithPast Lists = iota
	ListsAfterPast
	// NoLists reads the past and nothing else.
	NoLists
)

// Past says how to read the writes that the API server still remembers. The zero value reads none.
type Past struct {
	// LookBack is the age of the oldest write wanted.
	LookBack time.Duration
	// MaxBytes bounds what is held until it can be put in order. The largest resource loses its oldest writes first.
	MaxBytes int64
	Lists    Lists
	// Sink gets the past writes of all resources in order of time. An object's first version is only a baseline.
	Sink model.Sink
	// Done is called once, after that and before the first live write. Sink may still get the writes
	// that a resource has between then and its first list.
	Done func()
}

// lookBack reads the past of the resources that the first discovery finds.
type lookBack struct {
	Past
	client   *client
	requests *rate.Limiter
	// done is closed after Past.Done.
	done chan struct{}
	// Only Watcher.Run uses hasBegun, and adds to replays until it is set.
	hasBegun bool
	replays  []*replay

	// mu guards bytes, and what each replay holds while it is read.
	mu    sync.Mutex
	bytes int64
}

func newLookBack(past Past, client *client) *lookBack {
	l := &lookBack{Past: past, client: client, requests: rate.NewLimiter(replayRequestsPerSecond, replaysAtOnce/4), done: make(chan struct{})}
	if past.LookBack <= 0 {
		l.hasBegun = true
		l.Lists = ListsWithPast
		close(l.done)
	}
	return l
}

// awaitLists waits until an informer may start, and reports whether it ever should.
func (l *lookBack) awaitLists(ctx context.Context) bool {
	if l.Lists != ListsAfterPast {
		return l.Lists == ListsWithPast
	}
	select {
	case <-l.done:
		return true
	case <-ctx.Done():
		return false
	}
}

// LookingBack reports whether the past is still being read.
func (w *Watcher) LookingBack() bool {
	select {
	case <-w.past.done:
		return false
	default:
		return true
	}
}

// beginLookBack starts to read the past once discovery has worked, or gives up on it. Only Run calls it.
func (w *Watcher) beginLookBack(ctx context.Context, background *sync.WaitGroup) {
	l := w.past
	awaitsDiscovery := !w.discovered && ctx.Err() == nil && time.Since(w.started) < lookBackTimeout
	if l.hasBegun || awaitsDiscovery {
		return
	}
	l.hasBegun = true
	if len(l.replays) > 0 && !slices.ContainsFunc(l.replays, (*replay).coversSystemLeases) {
		l.replays = append(l.replays, w.leaseReplay())
	}
	background.Go(func() {
		defer close(l.done)
		defer l.Done()
		l.read(ctx)
		writes := l.feed(ctx)
		w.log.Info().Int("writes", writes).Msg("read the writes that the API server remembers")
	})
}

var leases = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}

const systemNamespace = "kube-system"

func (r *replay) coversSystemLeases() bool {
	coversNamespace := r.namespace == "" || r.namespace == systemNamespace
	return r.resource.GroupVersionResource == leases && coversNamespace && !r.filter.excludesNamespace(systemNamespace)
}

// leaseReplay reads the control plane's Leases for their times alone. They are renewed every few
// seconds, and so date the writes of a scope that has few known times of its own. It may be forbidden.
func (w *Watcher) leaseReplay() *replay {
	source := &watched{shared: &w.shared, resource: &resource{GroupVersionResource: leases}, packer: pack.NewPacker(&w.scratch)}
	r := newReplay(&informer{watched: source, namespace: systemNamespace})
	r.timesOnly = true
	return r
}

func (l *lookBack) read(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lookBackTimeout)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(replaysAtOnce)
	for _, r := range l.replays {
		group.Go(func() error {
			r.readAll(ctx)
			return nil
		})
	}
	_ = group.Wait() // Each replay keeps its own error.
}

// feed dates what was read, hands it to the sink in order of time, and returns the number of writes.
func (l *lookBack) feed(ctx context.Context) (writes int) {
	// The replay that got furthest comes first, since it is the one to extend a clock to the present.
	slices.SortStableFunc(l.replays, func(a, b *replay) int { return cmp.Compare(b.position, a.position) })
	streams := make([]dating.Stream, len(l.replays))
	for i, r := range l.replays {
		streams[i] = dating.Stream{Start: r.start, End: r.position, Anchors: r.anchors()}
	}
	oldest := time.Now().Add(-l.LookBack)
	var events []*pastEvent
	for i, clock := range dating.Clocks(streams) {
		r := l.replays[i]
		r.extendToPresent(ctx, clock)
		events = append(events, r.date(clock, oldest)...)
	}
	slices.SortStableFunc(events, func(a, b *pastEvent) int {
		return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.version, b.version))
	})
	for i, e := range events {
		if ctx.Err() == nil && e.emit() {
			writes++
		}
		events[i] = nil
	}
	return writes
}

// makeRoom evicts the oldest events of the largest replay until all fit. The caller holds mu.
func (l *lookBack) makeRoom() {
	for l.bytes > l.MaxBytes {
		largest := slices.MaxFunc(l.replays, func(a, b *replay) int { return cmp.Compare(a.bytes, b.bytes) })
		// Several go at once, so that the search is seldom repeated.
		largest.evict(1 + len(largest.events)/16)
	}
}
