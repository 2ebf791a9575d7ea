package memory

import (
	"context"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
)

const mib = 1 << 20

func TestGarbageIsSmallExceptInAStorm(t *testing.T) {
	for why, tc := range map[string]struct {
		usage
		percent int
	}{
		"a large cache gets a fifth":           {usage{live: 200 * mib}, 20},
		"a small one gets the least":           {usage{live: 14 * mib}, 50},
		"a storm gets more":                    {usage{live: 16 * mib, perSecond: 40 * mib}, 100},
		"a list that fills the cache does not": {usage{live: 14 * mib, perSecond: 40 * mib, retained: 0.4}, 50},
		"a storm's room has a bound":           {usage{live: 16 * mib, perSecond: 4000 * mib}, 200},
		"and a large cache already has that":   {usage{live: 200 * mib, perSecond: 4000 * mib}, 20},
	} {
		if got := tc.garbagePercent(); got != tc.percent {
			t.Errorf("%s: GOGC is %d, want %d", why, got, tc.percent)
		}
	}
}

func TestAStormsRoomIsTakenBackWithoutACollection(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	ctx, stop := context.WithCancel(t.Context())
	var governing sync.WaitGroup
	defer governing.Wait()
	defer stop()
	governing.Go(func() { Govern(ctx, nil, zerolog.Nop()) })

	await := func(what string, holds func(percent uint64) bool, meanwhile func()) {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); meanwhile() {
			metrics.Read(sample)
			if holds(sample[0].Value.Uint64()) {
				return
			}
		}
		t.Fatalf("%s never got its room: GOGC is %d", what, sample[0].Value.Uint64())
	}
	const calm = 100 * calmGarbage / leastGarbage
	await("the storm", func(percent uint64) bool { return percent > calm }, func() { runtime.KeepAlive(make([]byte, mib)) })
	await("the calm", func(percent uint64) bool { return percent <= calm }, func() { time.Sleep(10 * time.Millisecond) })
}

func TestTheCollectorAlwaysHasRoom(t *testing.T) {
	const limit, overhead = 110 * mib, 10 * mib
	for why, tc := range map[string]struct{ live, excess, limit int64 }{
		"under the high water, nothing happens": {74 * mib, 0, limit},
		"over it, down to the low water":        {76 * mib, 11 * mib, limit},
		"past the limit, the limit is raised":   {150 * mib, 85 * mib, 190 * mib},
	} {
		u := usage{live: tc.live, overhead: overhead}
		excess := u.excess(limit)
		workable := u.workableLimit(limit)
		if excess != tc.excess || workable != tc.limit {
			t.Errorf("%s: evicts %d MiB under a limit of %d MiB", why, excess/mib, workable/mib)
		}
	}
}
