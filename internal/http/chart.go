package http

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Charts are placed in percentages, so that they fill any width without stretching their text or hatching.

// window is the part of the hour that the charts show: what came before the start is unknown, not zero.
type window struct {
	step       time.Duration
	start      time.Time
	first, end int
	// lastMinutes is how much of the last step has passed.
	lastMinutes float64
}

func newWindow(a *model.Activity, started, now time.Time) window {
	const minSteps, minElapsed = 10, 5 * time.Second
	w := window{start: a.Start, step: a.Step, end: model.ActivitySteps}
	elapsed := now.Sub(w.at(w.end - 1))
	if elapsed < minElapsed {
		// Too short a time to give a rate.
		w.end, elapsed = w.end-1, w.step
	}
	w.lastMinutes = elapsed.Minutes()
	w.first = max(0, min(int(started.Sub(a.Start)/w.step), w.end-minSteps))
	if at := slices.IndexFunc(a.Steps[:w.first], func(t model.Tally) bool { return t.Writes() > 0 }); at >= 0 {
		w.first = at
	}
	return w
}

func (w window) at(step int) time.Time {
	return w.start.Add(time.Duration(step) * w.step)
}

func (w window) perMinute(step, writes int) float64 {
	if step == w.end-1 {
		return float64(writes) / w.lastMinutes
	}
	return float64(writes) / w.step.Minutes()
}

func (w window) peak(s *model.Series) (peak float64) {
	for step := w.first; step < w.end; step++ {
		peak = max(peak, w.perMinute(step, s.Steps[step].Writes()))
	}
	return peak
}

type chart struct {
	Columns        []column
	XTicks, YTicks []tick
}

type column struct {
	X, Width float64
	Title    string
	Bars     []bar
}

type bar struct {
	Class     model.Class
	Y, Height float64
}

type tick struct {
	At    float64
	Label string
}

func (w window) chart(s *model.Series) chart {
	var c chart
	peak := max(w.peak(s), 1)
	gap := roundUp(peak / 5)
	top := gap * math.Ceil(peak/gap)
	for rate := 0.0; rate <= top; rate += gap {
		c.YTicks = append(c.YTicks, tick{At: 100 - 100*rate/top, Label: number(int(rate))})
	}
	width := 100 / float64(w.end-w.first)
	every := time.Minute * time.Duration(roundUp(float64(w.end-w.first)*w.step.Minutes()/6))
	for step := w.first; step < w.end; step++ {
		x, at := float64(step-w.first)*width, w.at(step).UTC()
		if at.Truncate(every).Equal(at) && x < 96 {
			c.XTicks = append(c.XTicks, tick{At: x, Label: at.Format("15:04")})
		}
		col, y := column{X: x + width*0.1, Width: width * 0.8, Title: at.Format(time.TimeOnly) + " UTC, writes a minute"}, 100.0
		for i, class := range model.Classes() {
			if rate := w.perMinute(step, s.Steps[step].ByClass[i]); rate > 0 {
				height := 100 * rate / top
				y -= height
				col.Bars = append(col.Bars, bar{Class: class, Y: y, Height: height})
				col.Title += fmt.Sprintf("\n%s: %s", class, words.Rate(rate))
			}
		}
		if col.Bars != nil {
			c.Columns = append(c.Columns, col)
		}
	}
	return c
}

// roundUp returns the next of 1, 2, 5, 10, 20 and so on.
func roundUp(value float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(max(value, 1))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= value {
			return factor * power
		}
	}
	return 10 * power
}

// sparkline holds points in a box of 100 by 24.
type sparkline struct{ All, Wasted string }

func (w window) sparkline(s *model.Series) sparkline {
	var all, wasted strings.Builder
	peak := max(w.peak(s), 1)
	for step := w.first; step < w.end; step++ {
		x := 100 * float64(step-w.first) / float64(w.end-w.first-1)
		fmt.Fprintf(&all, "%.1f,%.1f ", x, 23-22*w.perMinute(step, s.Steps[step].Writes())/peak)
		fmt.Fprintf(&wasted, "%.1f,%.1f ", x, 23-22*w.perMinute(step, s.Steps[step].Wasted)/peak)
	}
	return sparkline{All: all.String(), Wasted: "0,23 " + wasted.String() + "100,23"}
}

// timeline has a lane for each party, and a line from each write to the next by another party.
type timeline struct {
	Lanes      []lane
	Links      []link
	Writes     int
	Start, End time.Time
}

type lane struct {
	Controller string
	Marks      []mark
}

type mark struct {
	X, Y float64
	Time time.Time
}

type link struct{ From, To mark }

func newTimeline(turns []model.Turn) *timeline {
	if len(turns) == 0 {
		return nil
	}
	turns = slices.SortedStableFunc(slices.Values(turns), func(a, b model.Turn) int { return a.Time.Compare(b.Time) })
	t := &timeline{Writes: len(turns), Start: turns[0].Time, End: turns[len(turns)-1].Time}
	var names []string
	for _, turn := range turns {
		names = append(names, turn.Controller)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	t.Lanes = make([]lane, len(names))
	var last mark
	for i, turn := range turns {
		row := slices.Index(names, turn.Controller)
		m := mark{
			X: 1 + 98*float64(turn.Time.Sub(t.Start))/float64(max(t.End.Sub(t.Start), 1)),
			Y: 100 * (float64(row) + 0.5) / float64(len(names)), Time: turn.Time,
		}
		t.Lanes[row] = lane{Controller: turn.Controller, Marks: append(t.Lanes[row].Marks, m)}
		if i > 0 && turns[i-1].Controller != turn.Controller {
			t.Links = append(t.Links, link{From: last, To: m})
		}
		last = m
	}
	return t
}
