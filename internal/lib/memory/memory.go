// Package memory keeps the process small, and within its limit. After each garbage collection it sets
// how much garbage may gather before the next, and near the limit it evicts from the cache.
package memory

import (
	"context"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/rs/zerolog"
)

// Go's default lets the heap double. Here nearly all of it is a cache that lives long, so garbage
// gets a fifth of its size, or in a storm what gathers in garbageTime, to keep collections rare.
const (
	garbageShare = 5
	garbageTime  = 400 * time.Millisecond
	calmGarbage  = 7 << 20
	stormGarbage = 32 << 20
	// A list allocates as fast as a storm, but more than this share of it stays live.
	// A list gets no extra room for garbage, which would only raise the peak.
	fillingShare = 0.15
	// During a storm, GOGC is set again this often. Otherwise, once the storm ended, garbage would slowly fill all that it allows.
	stormReview = time.Second
)

// leastGarbage is what a memory limit must leave room for. It is also the least heap that Go applies GOGC to.
const leastGarbage = 4 << 20

// Live objects may fill highWater of the room under the limit, and are then cut back to lowWater.
// Any nearer to it, the collector would run all the time.
const (
	highWater = 0.75
	lowWater  = 0.65
	// evictionPause is the wait after an eviction that freed too little.
	evictionPause = 2 * time.Second
)

// Cache holds data that can be evicted.
type Cache interface {
	// Evict frees about the given number of bytes, or all that it can, and returns how many.
	Evict(bytes int64) int64
}

// usage is the state of the heap after a collection, in bytes.
type usage struct {
	live int64
	// fragmentation is the unused space between live objects, and overhead what the runtime needs beside the heap.
	fragmentation, overhead int64
	// perSecond is how fast memory has lately been allocated, and retained the share of that which is still live.
	perSecond, retained float64
}

// garbage is how much may gather before the next collection.
func (u usage) garbage() int64 {
	calm := max(u.live/garbageShare, calmGarbage)
	if u.retained > fillingShare {
		return calm
	}
	return max(calm, int64(min(u.perSecond*garbageTime.Seconds(), stormGarbage)))
}

func (u usage) isStorm() bool { return u.garbage() > usage{live: u.live}.garbage() }

// garbagePercent is the value for GOGC.
func (u usage) garbagePercent() int { return int(100 * u.garbage() / max(u.live, leastGarbage)) }

// excess is how many bytes must be evicted.
func (u usage) excess(limit int64) int64 {
	room := float64(limit - u.overhead)
	if float64(u.live) <= highWater*room {
		return 0
	}
	return u.live - int64(lowWater*room)
}

// workableLimit raises limit if the live heap does not fit under it. The collector would otherwise run without pause, and free nothing.
func (u usage) workableLimit(limit int64) int64 {
	return max(limit, u.overhead+u.fragmentation+u.live+max(u.live/garbageShare, leastGarbage))
}

// FollowContainer makes the collector work harder near the container's limit, unless GOMEMLIMIT is set.
func FollowContainer(log zerolog.Logger) {
	limit, err := memlimit.Set(memlimit.WithProvider(memlimit.FromCgroup))
	log.Debug().Err(err).Int64("bytes", limit).Msg("memory limit")
}

// Govern runs until ctx ends. It keeps to the runtime's memory limit as it finds it, and leaves GOGC alone if that is set.
func Govern(ctx context.Context, cache Cache, log zerolog.Logger) {
	limit := debug.SetMemoryLimit(-1)
	setsPercent := os.Getenv("GOGC") == ""
	log = log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Minute})
	var reader usageReader
	var pausedUntil time.Time
	var review <-chan time.Time
	for awaitCollection(ctx, review) {
		u := reader.read()
		review = nil
		if setsPercent {
			debug.SetGCPercent(u.garbagePercent())
			if u.isStorm() {
				review = time.After(stormReview)
			}
		}
		if limit == math.MaxInt64 {
			continue
		}
		debug.SetMemoryLimit(u.workableLimit(limit))
		excess := u.excess(limit)
		if excess == 0 || time.Now().Before(pausedUntil) {
			continue
		}
		freed := cache.Evict(excess)
		if freed < excess {
			pausedUntil = time.Now().Add(evictionPause)
		}
		log.Warn().Int64("limitBytes", limit).Int64("liveBytes", u.live).Int64("freedBytes", freed).
			Msg("memory is short, so the contents of large and quiet objects are evicted; raise the limit, or watch less")
		// A collection that is already under way would count what was freed as live.
		runtime.GC()
	}
}

// awaitCollection waits no longer than for review, which may be nil. It returns false if ctx ends first.
func awaitCollection(ctx context.Context, review <-chan time.Time) bool {
	collected := make(chan struct{})
	// The sentinel is a pointer, as tiny objects without pointers share an allocation and may never be collected alone.
	runtime.AddCleanup(new(*byte), func(c chan struct{}) { close(c) }, collected)
	select {
	case <-collected:
		return true
	case <-review:
		return true
	case <-ctx.Done():
		return false
	}
}

// usageReader remembers the last reading, to give the rates of allocation and growth.
type usageReader struct {
	at              time.Time
	allocated, live int64
	retained        float64
}

func (g *usageReader) read() usage {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	value := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	live := value(0)
	allocated := value(1)
	total := value(2)
	fragmentation := value(3)
	heap := fragmentation + value(4) + value(5) + value(6)

	now := time.Now()
	newlyAllocated := float64(allocated - g.allocated)
	// Keep a moving average, because buffers that come and go distort a single reading.
	const weight = 0.25
	retained := float64(live-g.live) / max(newlyAllocated, 1)
	g.retained += weight * (min(max(retained, -1), 1) - g.retained)
	u := usage{
		live: live, fragmentation: fragmentation, overhead: total - heap,
		perSecond: newlyAllocated / now.Sub(g.at).Seconds(), retained: g.retained,
	}
	g.at = now
	g.allocated = allocated
	g.live = live
	return u
}
