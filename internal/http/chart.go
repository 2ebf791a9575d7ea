package http

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// Charts are placed in percentages, so that they fill any width without stretching their text or hatching.

// window is the part of an Activity that the charts show. What came before the first observation is unknown, not zero.
type window struct {
	start time.Time
	step  time.Duration
	// since is when the observations begin.
	since time.Time
	// The steps from first up to, but without, end are shown.
	first, end int
	// lastMinutes is how much of the last step has passed.
	lastMinutes float64
	// showsDates is true for saved input, which may be from any day.
	showsDates bool
}

func newWindow(a *model.Activity, started, now time.Time, isSaved bool) window {
	const minSteps = 10
	w := window{start: a.Start, step: a.Step, since: started, end: model.ActivitySteps, showsDates: isSaved}
	elapsed := now.Sub(w.at(w.end - 1))
	if elapsed < w.step/6 {
		// The last step is too short to give a rate. A live chart waits for more of it, which saved input will never have.
		elapsed = w.step
		if !isSaved {
			w.end--
		}
	}
	w.lastMinutes = elapsed.Minutes()
	// Writes may be older than the exporter's start.
	firstWritten := slices.IndexFunc(a.Steps[:], func(t model.Tally) bool { return t.Writes() > 0 })
	if firstWritten >= 0 && !w.at(firstWritten+1).After(started) {
		w.since = w.at(firstWritten)
	}
	w.first = max(0, min(int(w.since.Sub(a.Start)/w.step), w.end-minSteps))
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
	// Date is set on the first tick of each day.
	Date string
}

func (w window) chart(s *model.Series) chart {
	c := chart{XTicks: w.timeTicks()}
	peak := max(w.peak(s), 1)
	gap := roundUp(peak / 5)
	top := gap * math.Ceil(peak/gap)
	for rate := 0.0; rate <= top; rate += gap {
		c.YTicks = append(c.YTicks, tick{At: 100 - 100*rate/top, Label: report.Number(int(rate))})
	}
	width := 100 / float64(w.end-w.first)
	for step := w.first; step < w.end; step++ {
		col := column{
			X:     (float64(step-w.first) + 0.1) * width,
			Width: 0.8 * width,
			Title: w.at(step).UTC().Format(time.DateTime) + " UTC, writes per minute",
		}
		y := 100.0
		for i, class := range model.Classes() {
			if rate := w.perMinute(step, s.Steps[step].ByClass[i]); rate > 0 {
				height := 100 * rate / top
				y -= height
				col.Bars = append(col.Bars, bar{Class: class, Y: y, Height: height})
				col.Title += fmt.Sprintf("\n%s: %s", class, report.Rate(rate))
			}
		}
		if col.Bars != nil {
			c.Columns = append(c.Columns, col)
		}
	}
	return c
}

// timeTicks marks a few round times.
func (w window) timeTicks() (ticks []tick) {
	const mostTicks = 6
	from := w.at(w.first).UTC()
	span := w.at(w.end).Sub(from)
	every := roundInterval(span / mostTicks)
	lastDate := ""
	for at := from.Truncate(every); at.Sub(from) < span; at = at.Add(every) {
		t := tick{At: 100 * float64(at.Sub(from)) / float64(span), Label: at.Format("15:04")}
		// A label at the right edge would be cut.
		if t.At < 0 || t.At > 96 {
			continue
		}
		date := at.Format("Jan 2")
		if w.showsDates && date != lastDate {
			t.Date = date
		}
		lastDate = date
		ticks = append(ticks, t)
	}
	return ticks
}

// roundInterval returns the next interval that divides an hour or a day, or else a number of days.
func roundInterval(atLeast time.Duration) time.Duration {
	const day = 24 * time.Hour
	for _, minutes := range []int{1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720} {
		if interval := time.Duration(minutes) * time.Minute; interval >= atLeast {
			return interval
		}
	}
	return day * time.Duration(roundUp(float64(atLeast)/float64(day)))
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
