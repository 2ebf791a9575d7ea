package auditlog

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/source/request/latest"
)

const (
	// maxTrackedObjects bounds the objects whose last PUTs, or whose names, are remembered.
	maxTrackedObjects = 100_000
	// maxOverlappingPuts bounds the PUTs that are remembered of one object.
	maxOverlappingPuts = 8
)

// isBarePut is true for an accepted PUT of which the log has the version sent, and not the version returned.
func (r *record) isBarePut() bool {
	return r.BasedOn != "" && r.Refusal == "" && r.ResourceVersion == "" && !r.Created
}

// repeatedPuts proves that a PUT was dropped without its response: a later one
// succeeded on the same resourceVersion, so that version outlived it.
type repeatedPuts struct {
	// unproved holds the PUTs of each object that no later one has shown to be dropped.
	unproved *simplelru.LRU[string, []put]
	// dropped has a bit for each position in the log.
	dropped []byte
}

type put struct {
	basedOn, controller string
	ended               time.Time
	position            int
}

func newRepeatedPuts() *repeatedPuts {
	return &repeatedPuts{unproved: bounded.NewLRU[string, []put](maxTrackedObjects, nil)}
}

func (p *repeatedPuts) see(r *record, position int) {
	if r.BasedOn == "" || r.Refusal != "" {
		return
	}
	key := latest.Key(r.Object)
	puts, _ := p.unproved.Get(key)
	puts = slices.DeleteFunc(puts, func(earlier put) bool {
		if earlier.basedOn != r.BasedOn {
			return true
		}
		// Of two that overlap, either may have been the one that was stored.
		isProved := !r.Received.Before(earlier.ended) || r.Received.IsZero() || earlier.controller == r.By.Controller
		if isProved {
			p.dropped = append(p.dropped, make([]byte, max(0, earlier.position/8+1-len(p.dropped)))...)
			p.dropped[earlier.position/8] |= 1 << (earlier.position % 8)
		}
		return isProved
	})
	if r.isBarePut() {
		p.unproved.Add(key, bounded.Append(puts, put{r.BasedOn, r.By.Controller, r.Time, position}, maxOverlappingPuts))
	} else {
		p.unproved.Remove(key)
	}
}

func (p *repeatedPuts) wasDropped(position int) bool {
	return position/8 < len(p.dropped) && p.dropped[position/8]&(1<<(position%8)) != 0
}
