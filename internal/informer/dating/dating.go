// Package dating tells when past writes were made, from their resourceVersions.
//
// A watch event carries no time, and many writes leave the times in managedFields as they were.
// But etcd numbers all its writes in order, so a write lies between its neighbours whose times are known.
package dating

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// Anchor is a write whose time is known.
type Anchor struct {
	Version uint64
	Time    time.Time
}

// Clock turns the resourceVersions of one etcd into times. The zero Clock dates nothing.
type Clock struct {
	// anchors rise in version, and never fall in time.
	anchors []Anchor
}

// NewClock takes anchors whose times are cut to the second, as the API server writes them.
// It leaves out those that contradict the others, since a client can send times of its own.
func NewClock(anchors []Anchor) *Clock {
	c := &Clock{anchors: consistent(anchors)}
	// The writes of one second are spread over it, or they would all seem simultaneous.
	for rest := c.anchors; len(rest) > 0; {
		second := rest[0].Time
		count := sort.Search(len(rest), func(i int) bool { return rest[i].Time.After(second) })
		share := time.Second / time.Duration(count)
		for i := range count {
			rest[i].Time = second.Add(share*time.Duration(i) + share/2)
		}
		rest = rest[count:]
	}
	return c
}

// Span returns the oldest and the newest anchor, and false if there is none.
func (c *Clock) Span() (first, last Anchor, ok bool) {
	if len(c.anchors) == 0 {
		return Anchor{}, Anchor{}, false
	}
	return c.anchors[0], c.anchors[len(c.anchors)-1], true
}

// Extend adds an anchor after the newest. It ignores one with an older version.
func (c *Clock) Extend(a Anchor) {
	_, last, _ := c.Span()
	if a.Version <= last.Version {
		return
	}
	if a.Time.Before(last.Time) {
		a.Time = last.Time
	}
	c.anchors = append(c.anchors, a)
}

// At returns when a version was written, and false if it does not lie between two anchors.
// It interpolates, because the time of the anchor before would bunch a steady loop into bursts.
func (c *Clock) At(version uint64) (time.Time, bool) {
	i, isAnchor := slices.BinarySearchFunc(c.anchors, Anchor{Version: version}, byVersion)
	if isAnchor {
		return c.anchors[i].Time, true
	}
	if i == 0 || i == len(c.anchors) {
		return time.Time{}, false
	}
	before := c.anchors[i-1]
	after := c.anchors[i]
	share := float64(version-before.Version) / float64(after.Version-before.Version)
	return before.Time.Add(time.Duration(share * float64(after.Time.Sub(before.Time)))), true
}

func byVersion(a, b Anchor) int { return cmp.Compare(a.Version, b.Version) }

// consistent returns the longest run of anchors, in order of version, whose times never fall.
func consistent(anchors []Anchor) []Anchor {
	sorted := slices.SortedFunc(slices.Values(anchors), byVersion)
	// ends[n] is the anchor with the earliest time that ends a run of n+1, and previous links each run backwards.
	var ends []int
	previous := make([]int, len(sorted))
	for i, a := range sorted {
		length := sort.Search(len(ends), func(n int) bool { return sorted[ends[n]].Time.After(a.Time) })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		} else {
			ends[length] = i
		}
	}
	if len(ends) == 0 {
		return nil
	}
	run := make([]Anchor, len(ends))
	at := ends[len(ends)-1]
	for n := len(run) - 1; n >= 0; n-- {
		run[n] = sorted[at]
		at = previous[at]
	}
	return run
}
