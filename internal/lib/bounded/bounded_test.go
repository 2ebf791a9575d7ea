package bounded_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/lib/bounded"
)

func TestFairKeepsASmallGroupThroughAFlood(t *testing.T) {
	const small, flood = 1, 2
	f := bounded.NewFair[uint64](160)
	for key := range uint64(10000) {
		if key < 5 {
			f.Add(small, key, key)
		} else {
			f.Add(flood, key, key)
		}
	}
	got := slices.Collect(f.Newest())
	if len(got) != 160 || got[0] != 9999 || !slices.Equal(got[155:], []uint64{4, 3, 2, 1, 0}) {
		t.Errorf("holds %v", got)
	}
	if displaced, ok := f.Displaced(flood); !ok || displaced != got[154] {
		t.Errorf("the flood would displace %d, %t", displaced, ok)
	}
	if _, ok := f.Displaced(small); ok {
		t.Error("the small group would displace its own")
	}
}

func TestFairDropsTheLeastRecentlyUsedAmongSmallGroups(t *testing.T) {
	f := bounded.NewFair[uint64](160)
	for key := range uint64(160) {
		f.Add(key, key, key)
	}
	f.Get(0)
	if evicted, ok := f.Add(500, 500, 500); !ok || evicted != 1 {
		t.Errorf("evicted %d, %t", evicted, ok)
	}
}

func TestDistinct(t *testing.T) {
	for n, tolerance := range map[int]int{1: 0, 1024: 0, 100000: 10000} {
		var d bounded.Distinct
		for i := range 2 * n {
			d.Add(xxhash.Sum64String(strconv.Itoa(i % n)))
		}
		if got := d.Count(); got < n-tolerance || got > n+tolerance {
			t.Errorf("counted %d of %d", got, n)
		}
	}
}
