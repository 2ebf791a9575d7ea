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

func (f *informer) countGivenUp() {
	var count int64
	for _, o := range f.stored() {
		if !o.oversize && o.body.Load() == nil {
			count++
		}
	}
	f.givenUp.Store(count)
}

func (w *Watcher) informers() (all []*informer) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for _, r := range w.resources {
		all = append(all, r.informers...)
	}
	return all
}

// GivenUp counts the objects whose contents are not held for lack of memory.
func (w *Watcher) GivenUp() (count int) {
	for _, f := range w.informers() {
		count += int(f.givenUp.Load())
	}
	return count
}

// GiveUp frees about so many bytes, by forgetting the contents of the objects that have been quiet
// for longest. The next write to one is reported with OldGivenUp. It returns the bytes freed.
func (w *Watcher) GiveUp(bytes int64) int64 {
	informers := w.informers()
	var objects []*object
	for _, f := range informers {
		objects = append(append(objects, f.listing.all()...), f.stored()...)
	}
	freed := giveUp(objects, bytes)
	for _, f := range informers {
		f.countGivenUp()
	}
	w.hasGivenUp.Store(true)
	return freed
}

// giveUp takes the quietest first, and of those that are equally quiet, the largest.
func giveUp(objects []*object, bytes int64) (freed int64) {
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
