package informer

import (
	"cmp"
	"slices"
	"sync"

	"churn-exporter/internal/informer/pack"
)

// reserve is kept of the objects that were last written, however short memory is: loops are among them.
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

// Evict frees about so many bytes, by forgetting the contents of the objects that have been quiet
// for longest. The next write to one is reported with OldEvicted. It returns the bytes freed.
func (w *Watcher) Evict(bytes int64) int64 {
	informers := w.informers()
	var objects []*object
	for _, f := range informers {
		objects = append(append(objects, f.listing.all()...), f.stored()...)
	}
	freed := evict(objects, bytes)
	for _, f := range informers {
		f.countEvicted()
	}
	w.hasEvicted.Store(true)
	return freed
}

// evict takes the quietest first, and of those that are equally quiet, the largest.
func evict(objects []*object, bytes int64) (freed int64) {
	type candidate struct {
		*object
		size int64
	}
	var census pack.Census
	objects = slices.DeleteFunc(objects, func(o *object) bool { return !census.Add(o.body.Load()) })
	candidates := make([]candidate, len(objects))
	var written int64
	for i, o := range objects {
		if candidates[i] = (candidate{o, census.Size(o.body.Load())}); o.written != 0 {
			written += candidates[i].size
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.written, b.written), cmp.Compare(b.size, a.size))
	})
	for _, c := range candidates {
		if freed >= bytes || c.written != 0 && written <= reserve {
			break
		}
		if c.written != 0 {
			written -= c.size
		}
		c.body.Store(nil)
		freed += c.size
	}
	return freed
}
