package history

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const maxSeries = 1000

// Rates counts writes in steps of time, for the last hour or for a whole input.
// An evicted series is added to a wider one, so that totals stay exact: first it loses its namespace, and only then its writer and resource.
type Rates struct {
	byNamespace, byWriter *simplelru.LRU[seriesKey, *steps]
	other                 steps

	// whole is true when the steps grow longer to cover every write, and none is forgotten.
	whole       bool
	stepSeconds int64
	// first and last are the times of the earliest and the latest write. They are kept only if whole is true.
	first, last time.Time
}

type seriesKey struct {
	writer                     model.Identity
	group, resource, namespace string
}

// NewRates covers every write if whole is true, and otherwise the last hour. It calls evicted for each series that has to make room.
func NewRates(whole bool, evicted func()) *Rates {
	r := &Rates{whole: whole, stepSeconds: roundSteps[0]}
	r.byWriter = bounded.NewLRU(maxSeries, func(_ seriesKey, old *steps) { r.other.merge(*old) })
	r.byNamespace = bounded.NewLRU(maxSeries, func(key seriesKey, old *steps) {
		evicted()
		key.namespace = model.Other
		stepsOf(r.byWriter, key).merge(*old)
	})
	return r
}

func stepsOf(in *simplelru.LRU[seriesKey, *steps], key seriesKey) *steps {
	s, ok := in.Get(key)
	if !ok {
		s = &steps{}
		in.Add(key, s)
	}
	return s
}

// Add counts a write.
func (r *Rates) Add(w *model.Write) {
	number := int64(undated)
	if !w.Time.IsZero() {
		if r.whole {
			r.extendTo(w.Time)
		}
		number = w.Time.Unix() / r.stepSeconds
	}
	key := seriesKey{writer: w.Writer(), group: w.Group, resource: w.Resource, namespace: w.Namespace}
	stepsOf(r.byNamespace, key).add(number, model.TallyOf(w))
}

// extendTo lengthens the steps, if it must, so that they cover one more write.
func (r *Rates) extendTo(at time.Time) {
	if r.first.IsZero() || at.Before(r.first) {
		r.first = at
	}
	if at.After(r.last) {
		r.last = at
	}
	seconds := stepToCover(r.first, r.last, r.stepSeconds)
	if seconds == r.stepSeconds {
		return
	}
	for _, s := range r.series(model.Filter{}) {
		s.lengthen(seconds / r.stepSeconds)
	}
	r.stepSeconds = seconds
}

// roundSteps are lengths in seconds that read well on a chart. Each is a multiple of the one before, so that steps can be joined.
var roundSteps = []int64{30, 60, 5 * 60, 10 * 60, 30 * 60, 3600, 3 * 3600, 6 * 3600, 12 * 3600}

// stepToCover returns the shortest step, from a given one up, at which a period fits in an Activity.
func stepToCover(from, to time.Time, seconds int64) int64 {
	for to.Unix()/seconds-from.Unix()/seconds >= model.ActivitySteps {
		next := slices.IndexFunc(roundSteps, func(round int64) bool { return round > seconds })
		if next >= 0 {
			seconds = roundSteps[next]
		} else {
			seconds *= 2
		}
	}
	return seconds
}

// series yields the series that pass a filter. They are not kept by object, so the filter's Name is ignored.
func (r *Rates) series(filter model.Filter) iter.Seq2[seriesKey, *steps] {
	return func(yield func(seriesKey, *steps) bool) {
		for _, from := range []*simplelru.LRU[seriesKey, *steps]{r.byNamespace, r.byWriter} {
			for _, key := range from.Keys() {
				s, _ := from.Peek(key)
				passes := filter.Covers(key.group, key.resource, key.namespace) && filter.CoversWriter(key.writer)
				if passes && !yield(key, s) {
					return
				}
			}
		}
		other := model.Identity{Controller: model.Other}
		if filter.Namespace == "" && filter.Resource == "" && filter.CoversWriter(other) {
			yield(seriesKey{writer: other, resource: model.Other, namespace: model.Other}, &r.other)
		}
	}
}

// undated is the step of the writes whose time is not known. They count toward totals alone.
const undated = math.MinInt64

type step struct {
	// number is the step's start in Unix time, divided by its length.
	number int64
	model.Tally
}

// steps holds only the steps that saw writes, oldest first.
type steps []step

// add also forgets the steps that no longer fit in an Activity.
func (s *steps) add(number int64, tally model.Tally) {
	at, found := slices.BinarySearchFunc(*s, number, func(s step, n int64) int { return cmp.Compare(s.number, n) })
	if found {
		(*s)[at].Add(tally)
		return
	}
	*s = slices.Insert(*s, at, step{number, tally})
	newest := (*s)[len(*s)-1].number
	*s = slices.DeleteFunc(*s, func(old step) bool { return old.number != undated && old.number <= newest-model.ActivitySteps })
}

func (s *steps) merge(other steps) {
	for _, step := range other {
		s.add(step.number, step.Tally)
	}
}

// lengthen joins each run of factor steps into one.
func (s *steps) lengthen(factor int64) {
	short := *s
	*s = nil
	for _, step := range short {
		if step.number != undated {
			step.number /= factor
		}
		s.add(step.number, step.Tally)
	}
}
