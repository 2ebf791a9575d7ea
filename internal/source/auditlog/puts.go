package auditlog

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/source/request/latest"
)

const (
	// followedObjects bounds those whose last PUTs are remembered.
	followedObjects = 100_000
	// putsAtOnce bounds those of one object that overlap.
	putsAtOnce = 8
)

// isBarePut is true for an accepted PUT of which the log has the version sent, and not the version returned.
func (q *record) isBarePut() bool {
	return q.BasedOn != "" && q.Refusal == "" && q.ResourceVersion == "" && !q.Created
}

// repeatedPuts proves that a PUT was dropped without its response: a later one
// succeeded on the same resourceVersion, so that version outlived it.
type repeatedPuts struct {
	open *simplelru.LRU[string, []put]
	// dropped has a bit for each place in the log.
	dropped []byte
}

type put struct {
	basedOn, controller string
	ended               time.Time
	place               int
}

func newRepeatedPuts() *repeatedPuts {
	return &repeatedPuts{open: bounded.NewLRU[string, []put](followedObjects, nil)}
}

func (r *repeatedPuts) see(q *record, place int) {
	if q.BasedOn == "" || q.Refusal != "" {
		return
	}
	key := latest.Key(q.Object)
	puts, _ := r.open.Get(key)
	puts = slices.DeleteFunc(puts, func(earlier put) bool {
		if earlier.basedOn != q.BasedOn {
			return true
		}
		// Of two that overlap, either may have been the one that was stored.
		isProved := !q.Received.Before(earlier.ended) || q.Received.IsZero() || earlier.controller == q.By.Controller
		if isProved {
			r.dropped = append(r.dropped, make([]byte, max(0, earlier.place/8+1-len(r.dropped)))...)
			r.dropped[earlier.place/8] |= 1 << (earlier.place % 8)
		}
		return isProved
	})
	if q.isBarePut() {
		r.open.Add(key, bounded.Append(puts, put{q.BasedOn, q.By.Controller, q.Time, place}, putsAtOnce))
	} else {
		r.open.Remove(key)
	}
}

func (r *repeatedPuts) wasDropped(place int) bool {
	return place/8 < len(r.dropped) && r.dropped[place/8]&(1<<(place%8)) != 0
}
