package dating

import "slices"

// Stream is what a watch from the past has shown of one resource.
type Stream struct {
	// Start is the version from which it was read, and End the newest that it brought.
	Start, End uint64
	Anchors    []Anchor
}

// Clocks returns a clock for each stream. Streams of one etcd get the same one.
//
// Nothing in the API says which resources share an etcd: an aggregated API has its own, and Events or Leases may.
// So streams share a clock if their anchors agree, and their versions overlap. A stream without anchors
// borrows the first such clock that its versions overlap.
func Clocks(streams []Stream) []*Clock {
	clocks := make([]*Clock, len(streams))
	var pending []int
	for i, s := range streams {
		if len(s.Anchors) > 0 {
			pending = append(pending, i)
		}
	}
	for len(pending) > 0 {
		members, end := largestGroup(streams, pending)
		clock := NewClock(anchorsOf(streams, members))
		for i, s := range streams {
			borrows := len(s.Anchors) == 0 && clocks[i] == nil && s.Start <= end
			if borrows || slices.Contains(members, i) {
				clocks[i] = clock
			}
		}
		pending = slices.DeleteFunc(pending, func(i int) bool { return clocks[i] != nil })
	}
	for i := range clocks {
		if clocks[i] == nil {
			clocks[i] = &Clock{}
		}
	}
	return clocks
}

// largestGroup returns those of the candidates that agree with the majority of anchors, and their newest version.
func largestGroup(streams []Stream, candidates []int) (members []int, end uint64) {
	agreed := map[Anchor]bool{}
	for _, a := range consistent(anchorsOf(streams, candidates)) {
		agreed[a] = true
	}
	votes := map[int]int{}
	for _, i := range candidates {
		for _, a := range streams[i].Anchors {
			if agreed[a] {
				votes[i]++
			}
		}
	}
	leader := slices.MaxFunc(candidates, func(a, b int) int { return votes[a] - votes[b] })
	members = []int{leader}
	end = streams[leader].End
	// Each member may extend the versions that the next can overlap.
	for grew := true; grew; {
		grew = false
		for _, i := range candidates {
			agrees := 2*votes[i] >= len(streams[i].Anchors)
			if agrees && streams[i].Start <= end && !slices.Contains(members, i) {
				members = append(members, i)
				end = max(end, streams[i].End)
				grew = true
			}
		}
	}
	return members, end
}

func anchorsOf(streams []Stream, chosen []int) []Anchor {
	var anchors []Anchor
	for _, i := range chosen {
		anchors = append(anchors, streams[i].Anchors...)
	}
	return anchors
}
