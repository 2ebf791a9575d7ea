package informer

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"churn-exporter/internal/model"
)

// informer runs a shared informer on one resource, in one namespace or in all, and
// turns its notifications into writes and gaps.
type informer struct {
	*watched
	namespace string
	health    health
	store     atomic.Pointer[cache.Store]
	// hasSynced reports whether the first list has reached the store.
	hasSynced atomic.Pointer[func() bool]
	objects   atomic.Int64
	// queued is this informer's share of the backlog.
	queued atomic.Int64
	// inherited holds the resourceVersions last seen by an earlier watch of the resource.
	// Each is removed when the first list brings its object.
	inherited map[string]string

	// replay is nil unless the resource's past is read.
	replay *replay
	// since is the time from which writes have been seen.
	since atomic.Pointer[time.Time]

	// marks hold what it stored at the Watcher's markTimes, or nil if it was not watching then. They are guarded by the Watcher's marksMu.
	marks [2]holdings

	listing listing
	evicted atomic.Int64
	// queueing tracks the waits for room in the backlog, and handling the calls to the sink.
	queueing, handling progress
	// Only the handler uses timeline and nextReadBack.
	timeline timeline
	// nextReadBack is the earliest time at which an old version may be read, after a failure.
	nextReadBack time.Time
}

// run keeps an informer going until ctx ends.
func (f *informer) run(ctx context.Context) {
	if !f.past.awaitLists(ctx) {
		return
	}
	// Failures are reported through health, in summary, not by each reflector.
	ctx = logr.NewContext(ctx, logr.Discard())
	retry := backoff{next: f.timing.Retry / 6, limit: 4 * f.timing.Retry}
	for {
		f.inform(ctx)
		// The resource has never been allowed. It waits without an informer's ten goroutines.
		if retry.wait(ctx, nil) != nil || f.pacer.denied.Wait(ctx) != nil {
			return
		}
	}
}

func (f *informer) inform(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var readers sync.WaitGroup
	source := &listWatch{informer: f, stopInformer: stop, readers: &readers, selector: f.filter.fieldSelector(f.resource)}
	inner := cache.NewSharedInformer(&cache.ListWatch{ListWithContextFunc: source.list, WatchFuncWithContext: source.watch}, &object{}, 0)
	// Both calls fail only on an informer that has already run.
	_ = inner.SetWatchErrorHandlerWithContext(func(context.Context, *cache.Reflector, error) {})
	handler, _ := inner.AddEventHandler(f)
	f.timeline = timeline{dated: time.Now()}
	store := inner.GetStore()
	f.store.Store(&store)
	f.hasSynced.Store(new(inner.HasSynced))
	if f.inherited != nil {
		readers.Go(func() { f.countMissing(ctx, handler.HasSyncedChecker()) })
	}

	inner.RunWithContext(ctx)

	readers.Wait()
	f.listing.reset()
	f.backlog.Release(f.queued.Swap(0))
}

// isFilling reports whether the first list has ended, and its objects are still on their way to the store.
func (f *informer) isFilling() bool {
	state, _ := f.health.current()
	hasSynced := f.hasSynced.Load()
	return state == model.Watching && hasSynced != nil && !(*hasSynced)()
}

// countMissing counts a gap for each inherited object that the first list did not bring.
func (f *informer) countMissing(ctx context.Context, firstList cache.DoneChecker) {
	select {
	case <-firstList.Done():
		f.gaps.Add(uint64(len(f.inherited)))
		clear(f.inherited)
	case <-ctx.Done():
	}
}

// cached returns the newest version that the informer has taken in, or nil.
func (f *informer) cached(namespace, name string) *object {
	return f.cachedAt(model.Namespaced(namespace, name))
}

func (f *informer) cachedAt(key string) *object {
	store := f.store.Load()
	if store == nil {
		return nil
	}
	item, _, _ := (*store).GetByKey(key) // a map lookup, which cannot fail
	o, _ := item.(*object)
	return o
}

// versions returns the resourceVersion of every object of an informer that has stopped, or nil if it never listed.
func (f *informer) versions() map[string]string {
	if !f.health.listedOnce() {
		return f.inherited
	}
	versions := map[string]string{}
	for _, o := range f.stored() {
		versions[o.key()] = o.version()
	}
	return versions
}

// weight is what an event counts for in the backlog.
func weight(e *liveEvent) int64 {
	return int64(min(cap(e.json)+512, maxBacklog))
}

// enqueue waits until the backlog has room for an event. client-go's own queues have
// no bound, so this is what makes a slow sink slow down the stream.
func (f *informer) enqueue(ctx context.Context, e *liveEvent) error {
	f.queueing.begin()
	defer f.queueing.end()
	if err := f.backlog.Acquire(ctx, weight(e)); err != nil {
		return err
	}
	f.queued.Add(weight(e))
	return nil
}

func (f *informer) dequeue(o *object) {
	f.queued.Add(-weight(o.live))
	f.backlog.Release(weight(o.live))
	f.eventPool.put(o.live)
	o.live = nil
}

// OnAdd implements cache.ResourceEventHandler.
func (f *informer) OnAdd(item any, inFirstList bool) {
	o, _ := item.(*object)
	f.handling.begin()
	defer f.handling.end()
	f.objects.Add(1)
	if o.live != nil {
		defer f.dequeue(o)
	}
	switch {
	case o.live != nil && o.live.kind == watch.Added:
		if f.isLive(o) {
			f.sink.Created(f.event(o, newestStamp))
		}
	case !inFirstList:
		f.gaps.Add(1)
	case f.inherited != nil:
		key := o.key()
		if f.inherited[key] != o.version() {
			f.gaps.Add(1)
		}
		delete(f.inherited, key)
	}
}

// OnUpdate implements cache.ResourceEventHandler.
func (f *informer) OnUpdate(oldItem, newItem any) {
	old, _ := oldItem.(*object)
	o, _ := newItem.(*object)
	f.handling.begin()
	defer f.handling.end()
	if o.live != nil {
		defer f.dequeue(o)
	}
	switch {
	case o.version() == old.version():
	case o.live == nil || o.live.kind != watch.Modified || o.uid() != old.uid():
		f.gaps.Add(1)
	case !f.isLive(o):
	case o.oversize: // counted when it was shed
	case old.oversize:
		f.shed(model.ShedOversize)
	default:
		f.updated(old, o)
	}
}

func (f *informer) updated(old, o *object) {
	f.withOldJSON(old, o, func(oldJSON string) {
		update := model.Update{OldResourceVersion: old.version(), OldJSON: oldJSON, OldUnknown: oldJSON == ""}
		stampIn := noStamp
		if !update.OldUnknown {
			stampIn = func(json string) string { return newStamp(oldJSON, json) }
		}
		update.Event = f.event(o, stampIn)
		f.sink.Updated(update)
	})
}

// OnDelete implements cache.ResourceEventHandler.
func (f *informer) OnDelete(item any) {
	f.handling.begin()
	defer f.handling.end()
	f.objects.Add(-1)
	// A deletion that only a relist revealed comes as a cache.DeletedFinalStateUnknown.
	o, sawDeletion := item.(*object)
	if !sawDeletion {
		f.gaps.Add(1)
		return
	}
	defer f.dequeue(o)
	if f.isLive(o) {
		f.sink.Deleted(f.event(o, noStamp))
	}
}

// event describes the watch event that brought o. stampIn finds the time that the API server recorded for this write, if any.
func (f *informer) event(o *object, stampIn func(json string) string) model.Event {
	json := view(o.live.json)
	at := f.timeline.date(o.live.time, func() time.Time { return f.client.clock.local(stampIn(json)) })
	return model.Event{Time: at, Object: f.identity(o), ResourceVersion: o.version(), JSON: json}
}

func noStamp(string) string { return "" }

func (f *informer) identity(o *object) model.Object {
	return model.Object{
		Group: f.resource.Group, Resource: f.resource.Resource, Kind: f.resource.kind,
		Namespace: o.namespace(), Name: o.name(), UID: o.uid(),
	}
}
