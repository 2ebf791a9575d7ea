package finding

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	maxRecords = 2000
	maxTotals  = 32
	// A live view covers the period that is running, and the one before.
	usagePeriod = 5 * time.Minute
)

// records holds what each controller does to each resource, in all and by namespace.
// The two are kept apart, so that a storm in many namespaces cannot evict anyone's total.
type records struct {
	inAll, byNamespace *simplelru.LRU[recordKey, *record]
	// whole is true when nothing ages out.
	whole      bool
	start, now time.Time
}

type recordKey struct {
	writer                     model.Identity
	group, resource, namespace string
}

// record is what one controller does to one resource.
type record struct {
	// period numbers the current one.
	period           int64
	earlier, current usage
	// totals sum its tracks over all objects, most recently used last.
	totals []*total
	// samples are a few of its objects, whose rhythm stands for the others'.
	samples [4]sample
}

type sample struct {
	key uint64
	series
	prompted lastFour
}

// total is the occurrences of one kind, on one field, over all objects.
type total struct {
	series
	key uint64
	// isShared is true once a second subject has had a part in it.
	firstSubject uint64
	isShared     bool
}

func newRecords(whole bool, evicted func()) *records {
	onEvict := func(recordKey, *record) { evicted() }
	return &records{whole: whole, inAll: bounded.NewLRU(maxRecords, onEvict), byNamespace: bounded.NewLRU(maxRecords, onEvict)}
}

// advance notes that the time up to now was observed.
func (all *records) advance(now time.Time) {
	if !now.IsZero() && (all.start.IsZero() || now.Before(all.start)) {
		all.start = now
	}
	if now.After(all.now) {
		all.now = now
	}
}

// add counts an operation, and returns its records. The second is nil outside any namespace.
func (all *records) add(op *operation.Operation, isPrompted bool) (inAll, inNamespace *record) {
	key := recordKey{writer: op.By.Identity(), group: op.Object.Group, resource: op.Object.Resource}
	paths := pathsOf(op)
	inAll = all.find(all.inAll, key)
	inAll.add(op, paths, isPrompted)
	if op.Object.Namespace == "" {
		return inAll, nil
	}
	key.namespace = op.Object.Namespace
	inNamespace = all.find(all.byNamespace, key)
	inNamespace.add(op, paths, isPrompted)
	return inAll, inNamespace
}

func (all *records) find(in *simplelru.LRU[recordKey, *record], key recordKey) *record {
	r, ok := in.Get(key)
	if !ok {
		r = &record{}
		in.Add(key, r)
	}
	all.age(r)
	return r
}

func (all *records) age(r *record) {
	period := all.now.Unix() / int64(usagePeriod.Seconds())
	if all.whole || period == r.period {
		return
	}
	r.earlier = r.current
	if period > r.period+1 {
		r.earlier = usage{}
	}
	r.period = period
	r.current = usage{}
}

// add puts the operation's object in place of a sample that has gone idle. Each place waits four times as long
// as the one before, so that some keep up with a changing cast and some can see a slow timer.
func (r *record) add(op *operation.Operation, paths []writtenPath, isPrompted bool) {
	const shortestWait = 90 * time.Second
	r.current.add(op, paths)
	key := op.NameKey
	switch {
	case op.Verb == operation.Delete, op.Verb == operation.Query && r.current.total() > r.current.reads:
		return
	case op.Verb == operation.Create:
		// A name is created once, so creations keep time by their owner.
		key = op.OwnerKey
	}
	at := slices.IndexFunc(r.samples[:], func(s sample) bool { return s.buckets != nil && s.key == key })
	for place := len(r.samples) - 1; at < 0 && place >= 0; place-- {
		if s := &r.samples[place]; s.buckets == nil || time.Duration(op.Time.UnixNano()-s.last()) > shortestWait<<(2*place) {
			*s = sample{key: key}
			at = place
		}
	}
	if at >= 0 {
		r.samples[at].add(op.Time, 1, minBuckets)
		r.samples[at].prompted = r.samples[at].prompted.with(isPrompted)
	}
}

func (r *record) total(key uint64) *total {
	sum := &total{key: key}
	if at := slices.IndexFunc(r.totals, func(t *total) bool { return t.key == key }); at >= 0 {
		sum = r.totals[at]
		r.totals = slices.Delete(r.totals, at, at+1)
	}
	r.totals = bounded.Append(r.totals, sum, maxTotals)
	return sum
}

// note keeps why an operation was not raised. r may be nil.
func (r *record) note(op *operation.Operation, why explanation) {
	// A controller reads before it writes, and it is the writes that need explaining.
	if r == nil || op.Verb == operation.Query && why.hinted == nil && r.current.total() > r.current.reads {
		return
	}
	if why.reason != "" {
		if reason := r.current.reasons.add(bounded.Hash(why.reason), 1); reason != nil {
			*reason = why.reason
		}
	}
	if o := why.hinted; o != nil {
		if hint := r.current.hints.add(bounded.Hash(string(o.Pattern)), 1); hint != nil {
			*hint = hintOf(*o)
		}
	}
}
