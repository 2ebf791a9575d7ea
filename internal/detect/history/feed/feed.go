// Package feed holds each write for those who follow an object, until they have confirmed it.
// A reader that loses a reply, or its connection, asks again with the same cursor, and neither misses nor repeats a write.
package feed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/model"
)

const (
	maxReaders = 64
	// maxBytes is for all readers together. Entries are evicted from the one that is furthest behind.
	maxBytes = 16 << 20
	// maxBatchBytes keeps a reply short enough for a slow link.
	maxBatchBytes = 512 << 10
	// A reader that has not asked for idleTimeout has left. When there is no room for another, crowdedIdleTimeout applies.
	idleTimeout        = 2 * time.Minute
	crowdedIdleTimeout = 10 * time.Second
)

var errCursor = errors.New(`parameter "cursor" is not from a reply of this route`)

// Feeds is safe for concurrent use.
type Feeds struct {
	now func() time.Time

	mu      sync.Mutex
	readers map[string]*reader
	bytes   int
}

type reader struct {
	id     string
	filter model.Filter
	asked  time.Time
	// queue holds what has not been confirmed, and first is the number of its head.
	queue []model.Entry
	first uint64
	bytes int
	news  chan struct{}
}

// New returns feeds that hold nothing until someone reads.
func New(now func() time.Time) *Feeds { return &Feeds{now: now, readers: map[string]*reader{}} }

// Add queues an operation for the readers that follow its object.
func (f *Feeds) Add(op *operation.Operation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.readers) == 0 {
		return
	}
	entry, ok := entryOf(op)
	if !ok {
		return
	}
	f.forgetIdle(idleTimeout)
	for _, r := range f.readers {
		if r.follows(op.Object) {
			size := sizeOf(entry)
			r.queue = append(r.queue, entry)
			r.bytes += size
			f.bytes += size
			select {
			case r.news <- struct{}{}:
			default:
			}
		}
	}
	for f.bytes > maxBytes {
		f.release(slices.MaxFunc(slices.Collect(maps.Values(f.readers)), func(a, b *reader) int { return a.bytes - b.bytes }), 1)
	}
}

func (r *reader) follows(o *model.Object) bool {
	return (r.filter.Name == "" || r.filter.Name == o.Name) && r.filter.Covers(o.Group, o.Resource, o.Namespace)
}

func entryOf(op *operation.Operation) (model.Entry, bool) {
	entry := model.Entry{Verb: model.VerbUpdate, Write: op.Write, Identity: op.By.Identity()}
	switch op.Verb {
	case operation.Update, operation.Drop:
		return entry, true
	case operation.Create:
		entry.Verb = model.VerbCreate
	case operation.Delete:
		entry.Verb = model.VerbDelete
	case operation.Refusal:
		entry.Verb = model.VerbRefuse
		entry.Refusal = op.Request.Status
	default:
		return entry, false
	}
	entry.Write = &model.Write{Time: op.Time, Object: *op.Object, Controller: op.By.Controller(), Owner: op.Owner, Changes: []model.Change{}}
	return entry, true
}

func sizeOf(e model.Entry) int {
	const perWrite, perChange = 700, 120
	size := perWrite
	for _, c := range e.Changes {
		size += perChange + len(c.Path) + len(c.Old) + len(c.New)
	}
	return size
}

// release lets go of a reader's oldest entries.
func (f *Feeds) release(r *reader, count int) {
	for _, e := range r.queue[:count] {
		size := sizeOf(e)
		r.bytes -= size
		f.bytes -= size
	}
	clear(r.queue[:count])
	r.queue = r.queue[count:]
	r.first += uint64(count)
}

func (f *Feeds) forgetIdle(idle time.Duration) {
	now := f.now()
	for id, r := range f.readers {
		if now.Sub(r.asked) > idle {
			f.bytes -= r.bytes
			delete(f.readers, id)
		}
	}
}

// Read confirms all before the cursor, and returns what follows it, waiting for that until ctx ends.
// Without a cursor that it knows, it starts a feed under the filter, and returns at once.
func (f *Feeds) Read(ctx context.Context, filter model.Filter, cursor string) (model.Batch, error) {
	id, number, _ := strings.Cut(cursor, "-")
	next, err := strconv.ParseUint(number, 10, 64)
	if cursor != "" && err != nil {
		return model.Batch{}, errCursor
	}
	for {
		batch, news, err := f.take(filter, id, next)
		if news == nil {
			return batch, err
		}
		select {
		case <-news:
		case <-ctx.Done():
			return batch, nil
		}
	}
}

// take also returns a channel if there is nothing to tell yet.
func (f *Feeds) take(filter model.Filter, id string, next uint64) (model.Batch, <-chan struct{}, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	batch := model.Batch{Items: []model.Entry{}}
	r := f.readers[id]
	if r == nil {
		if len(f.readers) >= maxReaders {
			// A reader that is still there asks every few seconds.
			f.forgetIdle(crowdedIdleTimeout)
		}
		if len(f.readers) >= maxReaders {
			return batch, nil, model.ErrTooManyReaders
		}
		r = &reader{id: rand.Text(), filter: filter, asked: f.now(), news: make(chan struct{}, 1)}
		f.readers[r.id] = r
		batch.Cursor = r.id + "-0"
		batch.Reset = id != ""
		return batch, nil, nil
	}
	r.asked = f.now()
	switch {
	case next > r.first+uint64(len(r.queue)):
		return batch, nil, errCursor
	case next < r.first:
		batch.Missed = r.first - next
	default:
		f.release(r, int(next-r.first))
	}
	for size := 0; len(batch.Items) < len(r.queue) && size < maxBatchBytes; {
		entry := r.queue[len(batch.Items)]
		batch.Items = append(batch.Items, entry)
		size += sizeOf(entry)
	}
	batch.Cursor = fmt.Sprintf("%s-%d", r.id, r.first+uint64(len(batch.Items)))
	if len(batch.Items) == 0 && batch.Missed == 0 {
		return batch, r.news, nil
	}
	return batch, nil, nil
}
