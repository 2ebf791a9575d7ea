package history

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/detect/cause"
	"churn-exporter/internal/detect/identity"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	maxHotspots = 1000
	// A live view covers the stretch that is running, and the one before.
	stretch = 5 * time.Minute
)

// Hotspots counts what each controller does to each resource, in all and by namespace.
// The two are kept apart, so that a storm in many namespaces cannot push out anyone's total.
type Hotspots struct {
	inAll, byNamespace *simplelru.LRU[writerKey, *hotspot]
	// whole is true when nothing ages out.
	whole      bool
	start, now time.Time
	general    []uint64
}

type writerKey struct {
	controller, group, resource, namespace string
	// account is set only where it tells two programs of one name apart.
	account string
}

type hotspot struct {
	account string
	// number is that of the current stretch.
	number           int64
	earlier, current usage
	samples          [4]sample
}

// sample is one object, or one family, whose rhythm stands for the others'.
type sample struct {
	key uint64
	cause.Series[struct{}]
}

// NewHotspots covers all that it is told if whole is true, and otherwise the last five to ten minutes.
func NewHotspots(whole bool, evicted func()) *Hotspots {
	onEvict := func(writerKey, *hotspot) { evicted() }
	return &Hotspots{whole: whole, inAll: bounded.NewLRU(maxHotspots, onEvict), byNamespace: bounded.NewLRU(maxHotspots, onEvict)}
}

// Advance notes that the time up to now was observed.
func (h *Hotspots) Advance(now time.Time) {
	if !now.IsZero() && (h.start.IsZero() || now.Before(h.start)) {
		h.start = now
	}
	if now.After(h.now) {
		h.now = now
	}
}

// Add counts an operation.
func (h *Hotspots) Add(op *operation.Operation, link cause.Link) {
	h.Advance(op.Time)
	h.general = h.general[:0]
	for i := range op.Fields {
		h.general = append(h.general, op.Fields[i].General())
	}
	key := writerKey{controller: op.By.Controller(), group: op.Object.Group, resource: op.Object.Resource}
	h.add(h.inAll, key, op, link)
	if key.namespace = op.Object.Namespace; key.namespace != "" {
		h.add(h.byNamespace, key, op, link)
	}
}

func (h *Hotspots) add(to *simplelru.LRU[writerKey, *hotspot], key writerKey, op *operation.Operation, link cause.Link) {
	spot, ok := to.Get(key)
	// A name's first account shares the hotspot of the writes that show none, since admission sees only some of them.
	if account := op.By.Account(); account != "" && (identity.IsGeneric(key.controller) || ok && spot.account != "" && spot.account != account) {
		key.account = account
		spot, ok = to.Get(key)
	}
	if !ok {
		spot = &hotspot{}
		to.Add(key, spot)
	}
	h.age(spot)
	spot.account = cmp.Or(spot.account, op.By.Account())
	spot.current.add(op, h.general)
	if op.Verb != operation.Delete {
		spot.follow(cmp.Or(op.Member.Family, op.NameKey), op.Time, link.Prompted)
	}
}

func (h *Hotspots) age(spot *hotspot) {
	number := h.now.Unix() / int64(stretch.Seconds())
	if h.whole || number == spot.number {
		return
	}
	if spot.earlier = spot.current; number > spot.number+1 {
		spot.earlier = usage{}
	}
	spot.number, spot.current = number, usage{}
}

// follow adds a write to its object's sample, or puts the object in place of a sample that has gone idle. Each place
// waits four times as long as the one before, so that some keep up with a changing cast and some can see a slow timer.
func (spot *hotspot) follow(key uint64, at time.Time, prompted bool) {
	i := slices.IndexFunc(spot.samples[:], func(s sample) bool { return s.key == key })
	for place := len(spot.samples) - 1; i < 0 && place >= 0; place-- {
		if s := &spot.samples[place]; s.Marks == nil || time.Duration(at.UnixNano()-s.Last()) > 90*time.Second<<(2*place) {
			i, *s = place, sample{key: key}
		}
	}
	if i >= 0 {
		spot.samples[i].Add(at, prompted, struct{}{}, cause.MinMarks)
	}
}

// Ranked returns the hotspots, busiest first and heartbeats last. They are not kept by object, so the filter's Name is ignored.
func (h *Hotspots) Ranked(filter model.Filter) []model.Hotspot {
	from := h.inAll
	if filter.Namespace != "" {
		from = h.byNamespace
	}
	ranked := []model.Hotspot{}
	for _, key := range from.Keys() {
		spot, _ := from.Peek(key)
		if !filter.Covers(key.group, key.resource, key.namespace) || !filter.CoversWriter(key.controller, spot.account) {
			continue
		}
		if h.age(spot); spot.earlier.total()+spot.current.total() > 0 {
			ranked = append(ranked, h.describe(key, spot))
		}
	}
	slices.SortFunc(ranked, func(a, b model.Hotspot) int {
		if a.Heartbeat != b.Heartbeat {
			if a.Heartbeat {
				return 1
			}
			return -1
		}
		return cmp.Or(cmp.Compare(b.PerMinute(), a.PerMinute()), cmp.Compare(a.Controller, b.Controller), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Group, b.Group),
			cmp.Compare(a.Account, b.Account))
	})
	return ranked
}

func (h *Hotspots) describe(key writerKey, spot *hotspot) model.Hotspot {
	u := spot.earlier.plus(&spot.current)
	span := h.now.Sub(h.start)
	if h.whole {
		// A loop in one part of a long input shows at its own rate, and a burst is spread over as long as a live view would.
		span = min(span, max(2*stretch, u.last.Sub(u.first)))
	} else {
		// A storm that has just begun shows at its own rate, and one write is not taken for a storm.
		span = min(span, max(time.Minute, h.now.Sub(u.first)))
	}
	minutes := span.Minutes()
	if span < time.Second {
		// Versions that were saved without their times.
		minutes = 1
	}

	var sum cause.Sum
	timers := 0
	var timerRate float64
	for i := range spot.samples {
		if s := &spot.samples[i]; s.Marks != nil && (h.whole || s.Last() >= u.first.UnixNano()) {
			r := s.Rhythm(time.Hour)
			if sum.Add(r); r.Drive == model.Timer {
				timers, timerRate = timers+1, timerRate+r.PerSecond*60
			}
		}
	}
	d := model.Hotspot{
		Controller: key.controller, Account: spot.account, Group: key.group, Resource: key.resource,
		Paths: u.topPaths(), Objects: u.objects.Count(), Heartbeat: 2*u.heartbeats > u.total(),
	}
	if d.Drive, d.PeriodSeconds = sum.Drive(); d.Drive == model.Timer && u.created+u.deleted == 0 {
		// A span seldom holds a whole number of passes. If all objects keep the samples' time, the count shows which number it holds.
		held := float64(u.total()) / (float64(d.Objects) * timerRate / float64(timers))
		if math.Abs(held-minutes) <= 1.1*d.PeriodSeconds/60 {
			minutes = held
		}
	}
	rate := func(n int) float64 { return model.Round(float64(n) / minutes) }
	d.WritesPerMinute, d.CreatedPerMinute, d.DeletedPerMinute = rate(u.writes), rate(u.created), rate(u.deleted)
	d.RefusedPerMinute, d.BytesPerMinute = rate(u.refused), math.Round(rate(u.bytes))
	return d
}
