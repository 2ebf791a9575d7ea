// Package memory keeps the process small, and within its limit. After each garbage collection it sets
// how much garbage may gather before the next, and near the limit it has the cache give up contents.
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
	// The room for a storm is reviewed this often. After the storm, a trickle would slowly fill all of it.
	stormReview = time.Second
)

// leastGarbage is what a memory limit must leave room for. It is also the least heap that Go applies GOGC to.
const leastGarbage = 4 << 20

// Live objects may fill highWater of the room under the limit, and are then cut back to lowWater.
// Any nearer to it, the collector would run all the time.
const (
	highWater = 0.75
	lowWater  = 0.65
	// restTime passes before a cache that had too little to give is asked again.
	restTime = 2 * time.Second
)

// Cache holds what can be done without.
type Cache interface {
	// Evict frees about so many bytes, or all that it can, and returns how many.
	Evict(bytes int64) int64
}

// usage is the state of the heap after a collection, in bytes.
type usage struct {
	live int64
	// gaps is the room between live objects, and overhead what the runtime needs beside the heap.
	gaps, overhead int64
	// perSecond is how fast memory has lately been allocated.
	perSecond float64
}

// garbage is how much may gather before the next collection.
func (u usage) garbage() int64 {
	return max(u.live/garbageShare, calmGarbage, int64(min(u.perSecond*garbageTime.Seconds(), stormGarbage)))
}

func (u usage) isStorm() bool { return u.garbage() > usage{live: u.live}.garbage() }

// garbagePercent is the value for GOGC.
func (u usage) garbagePercent() int { return int(100 * u.garbage() / max(u.live, leastGarbage)) }

// excess is how much must be given up.
func (u usage) excess(limit int64) int64 {
	room := float64(limit - u.overhead)
	if float64(u.live) <= highWater*room {
		return 0
	}
	return u.live - int64(lowWater*room)
}

// workableLimit is above limit only if what must be kept does not fit under it. Collecting without pause would then free nothing.
func (u usage) workableLimit(limit int64) int64 {
	return max(limit, u.overhead+u.gaps+u.live+max(u.live/garbageShare, leastGarbage))
}

// FollowContainer makes the collector work harder near the container's limit, unless GOMEMLIMIT is set.
func FollowContainer(log zerolog.Logger) {
	limit, err := memlimit.Set(memlimit.WithProvider(memlimit.FromCgroup))
	log.Debug().Err(err).Int64("bytes", limit).Msg("memory limit")
}

// Govern runs until ctx ends. It keeps to the runtime's memory limit as it finds it, and leaves GOGC alone if that is set.
func Govern(ctx context.Context, cache Cache, log zerolog.Logger) {
	limit, setsPercent := debug.SetMemoryLimit(-1), os.Getenv("GOGC") == ""
	log = log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Minute})
	var gauge gauge
	var restUntil time.Time
	var review <-chan time.Time
	for awaitCollection(ctx, review) {
		u := gauge.read()
		if review = nil; setsPercent {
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
		if excess == 0 || time.Now().Before(restUntil) {
			continue
		}
		freed := cache.Evict(excess)
		if freed < excess {
			restUntil = time.Now().Add(restTime)
		}
		log.Warn().Int64("limitBytes", limit).Int64("liveBytes", u.live).Int64("freedBytes", freed).
			Msg("memory is short, so the old versions of quiet objects are given up; raise the limit, or watch less")
		// A collection that is already under way would count what was freed as live.
		runtime.GC()
	}
}

// awaitCollection waits no longer than for review, which may be nil. It returns false if ctx ends first.
func awaitCollection(ctx context.Context, review <-chan time.Time) bool {
	collected := make(chan struct{})
	// A pointer, as smaller things share an allocation with others.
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

type gauge struct {
	at        time.Time
	allocated int64
}

func (g *gauge) read() usage {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	value := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	live, allocated, total, gaps := value(0), value(1), value(2), value(3)
	heap := gaps + value(4) + value(5) + value(6)

	now := time.Now()
	u := usage{live: live, gaps: gaps, overhead: total - heap, perSecond: float64(allocated-g.allocated) / now.Sub(g.at).Seconds()}
	g.at, g.allocated = now, allocated
	return u
}
