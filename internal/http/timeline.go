package http

import (
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// timeline has a lane for each party, and a line from each write to the next by another party.
type timeline struct {
	Lanes      []lane
	Links      []link
	Writes     int
	Start, End time.Time
}

type lane struct {
	Controller string
	Points     []point
}

type point struct {
	X, Y float64
	Time time.Time
}

type link struct{ From, To point }

func newTimeline(writes []model.Turn) *timeline {
	if len(writes) == 0 {
		return nil
	}
	writes = slices.SortedStableFunc(slices.Values(writes), func(a, b model.Turn) int { return a.Time.Compare(b.Time) })
	t := &timeline{Writes: len(writes), Start: writes[0].Time, End: writes[len(writes)-1].Time}
	var names []string
	for _, write := range writes {
		names = append(names, write.Controller)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	t.Lanes = make([]lane, len(names))
	var last point
	for i, write := range writes {
		row := slices.Index(names, write.Controller)
		at := point{
			X: 1 + 98*float64(write.Time.Sub(t.Start))/float64(max(t.End.Sub(t.Start), 1)),
			Y: 100 * (float64(row) + 0.5) / float64(len(names)), Time: write.Time,
		}
		t.Lanes[row] = lane{Controller: write.Controller, Points: append(t.Lanes[row].Points, at)}
		if i > 0 && writes[i-1].Controller != write.Controller {
			t.Links = append(t.Links, link{From: last, To: at})
		}
		last = at
	}
	return t
}
