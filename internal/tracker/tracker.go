// Package tracker turns writes into findings, and keeps recent history.
//
// A loop is one pattern repeating on one object and field. When it passes its
// threshold it joins the finding for its pattern, controllers, resource, namespace
// and field. Time is the writes' own, so a recording gives what the cluster gave.
// Everything here is bounded, and what a bound pushes out is reported.
package tracker

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/bounded"
	"churn-exporter/internal/config"
	"churn-exporter/internal/history"
	"churn-exporter/internal/record"
)

// The bounds. docs/architecture.md lists them for users.
const (
	maxTracks    = 20000
	maxStirs     = 10000
	maxCrowds    = 1000
	maxResources = 1000
	maxOpen      = 500
	maxCleared   = 500
)

// Store names what a bound has pushed something out of.
type Store string

// The values of the what label.
const (
	StoreTracks   Store = "tracks"
	StoreFindings Store = "findings"
	StoreHistory  Store = "history"
	StoreActivity Store = "activity"
)

// Stores lists every store.
func Stores() []Store { return []Store{StoreTracks, StoreFindings, StoreHistory, StoreActivity} }

// Listener hears what the tracker decides. It is called with the tracker locked.
type Listener struct {
	Opened, Cleared func(record.Finding)
	Evicted         func(Store)
}

// Tracker is safe for concurrent use.
type Tracker struct {
	config   config.Config
	listener Listener

	mu        sync.Mutex
	lastSweep time.Time
	random    *rand.Rand
	expected  *simplelru.LRU[uint64, []*config.Expected]
	tracks    *bounded.Fair[*track]
	births    births
	deleted   map[uint64]time.Time // whose tracks are yet to be dropped
	crowds    *simplelru.LRU[uint64, *window]
	stirs     *simplelru.LRU[uint64, *stirs]
	open      *bounded.Fair[*finding]
	byField   map[uint64]*finding // the open findings, once for each of their paths
	cleared   *simplelru.LRU[uint64, *finding]
	writes    *history.Writes
	rates     *history.Rates
}

// New returns an empty tracker. Any of the listener's functions may be nil.
func New(cfg config.Config, listener Listener) *Tracker {
	t := &Tracker{
		config: cfg, listener: listener,
		// Seeded, so that one recording always gives one result.
		random:   rand.New(rand.NewPCG(1, 2)), //nolint:gosec // It samples; it guards nothing.
		expected: newLRU[uint64, []*config.Expected](maxResources, nil),
		tracks:   bounded.NewFair[*track](maxTracks),
		crowds:   newLRU[uint64, *window](maxCrowds, nil),
		stirs:    newLRU[uint64, *stirs](maxStirs, nil),
		open:     bounded.NewFair[*finding](maxOpen),
		deleted:  map[uint64]time.Time{},
		byField:  map[uint64]*finding{},
		cleared:  newLRU[uint64, *finding](maxCleared, nil),
	}
	t.writes = history.NewWrites(func() { t.evicted(StoreHistory) })
	t.rates = history.NewRates(func() { t.evicted(StoreActivity) })
	return t
}

// Observe takes a stored or dropped write, which must not be changed afterwards.
func (t *Tracker) Observe(w *record.Write, shape Shape) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep(w.Time)
	t.writes.Add(w)
	t.rates.Add(w)

	act := newAct(w.Time, &w.Object, w.Controller, w.Owner)
	act.write, act.shape = w, shape
	cause := t.causeOf(act)
	act.isEcho = cause != nil
	if shape.Replicas > 0 {
		t.stirsOf(act).replicas = shape.Replicas
	}
	t.detect(act)
	t.conclude(act)
	t.settle(act, cause)
}

// Advance clears the findings that have been quiet until now. Writes do that too,
// so only a live source needs it.
func (t *Tracker) Advance(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep(now)
}

func (t *Tracker) evicted(from Store) {
	if t.listener.Evicted != nil {
		t.listener.Evicted(from)
	}
}

// admits decides whether something new may push out one of its own group that was
// used at the given time. In a storm on more objects than there is room for, taking
// all comers would evict each just before its next write, and no loop would be seen.
func (t *Tracker) admits(now, displacedUsed time.Time) bool {
	const fresh, oneIn = 3 * time.Minute, 16
	return now.Sub(displacedUsed) > fresh || t.random.IntN(oneIn) == 0
}

func hash(parts ...string) uint64 {
	var sum uint64
	for _, part := range parts {
		sum = mix(sum, xxhash.Sum64String(part))
	}
	return sum
}

func mix(a, b uint64) uint64 {
	a = (a ^ a>>29) * 0x9e3779b97f4a7c15
	return a + b
}

func newLRU[K comparable, V any](size int, onEvict func(K, V)) *simplelru.LRU[K, V] {
	cache, err := simplelru.NewLRU(size, onEvict)
	if err != nil {
		panic(err) // only for a size below one, and all are constants
	}
	return cache
}
