package tap

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

const maxHeldBytes = 4 << 20

// rank orders what concerns one version of an object. The watch event of a write often comes
// before the write's own answer, and must not be taken for another party's.
type rank int

const (
	rankWrite rank = iota
	rankWatch
	rankRead
)

// step is one thing to do about one object, when its turn comes.
type step struct {
	at time.Time
	// version is zero where there is none to order by.
	version uint64
	rank    rank
	do      func()

	key   string
	bytes int
}

// order holds steps back, and takes them by time and, for each object, by version.
type order struct {
	byTime   []*step
	byObject map[string][]*step
	bytes    int
}

func (o *order) add(e model.Event, rank rank, do func()) {
	s := &step{
		at: time.Now(), version: model.VersionNumber(e.ResourceVersion), rank: rank, do: do,
		key: latest.Key(e.Object), bytes: len(e.JSON) + messageBytes,
	}
	o.byTime, o.byObject[s.key], o.bytes = append(o.byTime, s), append(o.byObject[s.key], s), o.bytes+s.bytes
	for o.bytes > maxHeldBytes {
		o.releaseOldest()
	}
}

func (o *order) release(until time.Time) {
	for len(o.byTime) > 0 && !o.byTime[0].at.After(until) {
		o.releaseOldest()
	}
}

// releaseOldest also takes the later steps that belong before it.
func (o *order) releaseOldest() {
	oldest := o.byTime[0]
	o.byTime[0], o.byTime, o.bytes = nil, o.byTime[1:], o.bytes-oldest.bytes
	if oldest.do == nil {
		return
	}
	var due []*step
	o.byObject[oldest.key] = slices.DeleteFunc(o.byObject[oldest.key], func(s *step) bool {
		isDue := s == oldest || oldest.version != 0 && s.version <= oldest.version
		if isDue {
			due = append(due, s)
		}
		return isDue
	})
	if len(o.byObject[oldest.key]) == 0 {
		delete(o.byObject, oldest.key)
	}
	slices.SortStableFunc(due, func(x, y *step) int {
		// A deletion is answered without a version, and goes just before its event.
		return cmp.Or(cmp.Compare(cmp.Or(x.version, oldest.version), cmp.Or(y.version, oldest.version)), cmp.Compare(x.rank, y.rank))
	})
	for _, s := range due {
		s.do()
		s.do = nil
	}
}
