package informer

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"churn-exporter/internal/informer/pack"
)

// reserve is how many bytes of written objects are never evicted, however short memory is. Loops are among those objects.
const reserve = 4 << 20

// listing holds the objects of a list that is under way. They reach the store only at its end,
// and a first list is when memory is most likely to run out.
type listing struct {
	mu      sync.Mutex
	objects []*object
}

func (l *listing) add(o *object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.objects = append(l.objects, o)
}

func (l *listing) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.objects = nil
}

func (l *listing) all() []*object {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.objects
}

// stored returns the objects in the informer's store.
func (f *informer) stored() []*object {
	store := f.store.Load()
	if store == nil {
		return nil
	}
	items := (*store).List()
	objects := make([]*object, 0, len(items))
	for _, item := range items {
		if o, ok := item.(*object); ok {
			objects = append(objects, o)
		}
	}
	return objects
}

func (f *informer) countEvicted() {
	var count int64
	for _, o := range f.stored() {
		if !o.oversize && o.body.Load() == nil {
			count++
		}
	}
	f.evicted.Store(count)
}

func (w *Watcher) informers() (all []*informer) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for _, r := range w.resources {
		all = append(all, r.informers...)
	}
	return all
}

// Evicted counts the objects whose contents have been evicted for lack of memory.
func (w *Watcher) Evicted() (count int) {
	for _, f := range w.informers() {
		count += int(f.evicted.Load())
	}
	return count
}

// Evict frees about the given number of bytes by dropping the contents of large and quiet objects.
// The next write to such an object is reported with OldUnknown. It returns the bytes freed.
func (w *Watcher) Evict(bytes int64) int64 {
	informers := w.informers()
	var objects []*object
	for _, f := range informers {
		objects = append(objects, f.listing.all()...)
		objects = append(objects, f.stored()...)
	}
	freed := evict(objects, bytes, w.age())
	for _, f := range informers {
		f.countEvicted()
	}
	w.hasEvicted.Store(true)
	return freed
}

// evict drops contents in order of size times the time since the last write. By time alone, a few
// large objects that are written all the time would push out a tiny one in a slower loop.
func evict(objects []*object, bytes int64, now uint32) (freed int64) {
	type candidate struct {
		*object
		size, cost int64
	}
	var census pack.Census
	objects = slices.DeleteFunc(objects, func(o *object) bool { return !census.Add(o.body.Load()) })
	candidates := make([]candidate, len(objects))
	var writtenBytes int64
	for i, o := range objects {
		size := census.Size(o.body.Load())
		quietSeconds := max(int64(now)-int64(o.written), 1)
		candidates[i] = candidate{object: o, size: size, cost: size * quietSeconds}
		if o.written != 0 {
			writtenBytes += size
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.cost, a.cost) })
	for _, c := range candidates {
		if freed >= bytes {
			break
		}
		if c.written != 0 {
			if writtenBytes <= reserve {
				continue
			}
			writtenBytes -= c.size
		}
		c.body.Store(nil)
		freed += c.size
	}
	return freed
}

// age is the clock of object.written: the seconds since the Watcher was made, counted from 1.
func (s *shared) age() uint32 { return 1 + uint32(time.Since(s.started)/time.Second) }
