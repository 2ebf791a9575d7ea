package workqueue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/model"
)

const (
	// recentSpan is the time over which a storm is checked for having been fixed.
	recentSpan = 10 * time.Second
	// unreadableAfter is how long the metrics may be missing, as in a restart, before their storms count as not measured.
	unreadableAfter = 15 * time.Second
)

// storms measures the wake storm of each stream that has one.
//
// While the metrics cannot be read, a storm keeps its last figures for as long as its writes go on:
// nothing shows that it has ended, and the intervals that proved it will leave the window.
func (l *Log) storms(a *Analysis, streams []*stream, now time.Time) (storms []model.Repetition) {
	areMetricsReadable := len(a.intervals) > 0 && now.Sub(a.intervals[len(a.intervals)-1].end) < unreadableAfter
	known := map[*streamInfo]model.Repetition{}
	for _, s := range streams {
		storm, isStorm := l.lastStorms[s.info]
		if isStorm && !areMetricsReadable {
			storm.Times = s.times
			storm.Storm = new(*storm.Storm)
			storm.Storm.MetricsUnreadable = true
			isStorm = len(s.bursts) >= minBursts
		} else {
			storm, isStorm = a.measureStorm(s)
		}
		if !isStorm {
			continue
		}
		if s.hasStopped(now) {
			storm.Storm.WakesPerMinute = 0
		} else if storm.Storm.Queue != "" {
			known[s.info] = storm
		}
		storms = append(storms, storm)
	}
	l.lastStorms = known
	return storms
}

// hasStopped reports whether the stream has missed three of its bursts.
func (s *stream) hasStopped(now time.Time) bool {
	const minSilence = 30 * time.Second
	return now.Sub(s.times[len(s.times)-1]) > max(minSilence, 3*s.period())
}

// measureStorm reports whether another party's writes keep waking the controller, mostly to no effect.
// The controller's own writes are left to the patterns about writes. Whether a storm has lasted long
// enough to be a finding is decided with thresholds.minSpan, like any other loop.
func (a *Analysis) measureStorm(s *stream) (model.Repetition, bool) {
	isForeignUpdate := s.Type == model.DeliveredUpdate && !s.Own && !s.MayBeOwn
	fruitless := s.fruitlessBursts()
	isMostlyFruitless := fruitless >= minBursts && 3*fruitless >= 2*len(s.bursts)
	if !isForeignUpdate || !s.Repeats() || !isMostlyFruitless {
		return model.Repetition{}, false
	}
	// Three bursts stand for three periods, although only two lie between them.
	span := s.period() * time.Duration(len(s.bursts))

	storm := &model.Storm{Writer: s.Writer, Class: s.Class, Paths: s.Paths, Span: span}
	var perEvent, recentPerEvent float64
	countedEvents := float64(s.Events)
	if queue, t := a.busiestQueue(s); t != nil && t.confidence != model.Low {
		storm.Queue = queue.name
		perEvent = t.fanOut
		recentPerEvent = queue.recentFanOut(t, s.recentBursts())
		countedEvents *= float64(fruitless) / float64(len(s.bursts))
	} else {
		perEvent = float64(s.causedRequests) / float64(s.Events)
		recentPerEvent = s.recentRequestsPerEvent()
	}
	if perEvent*countedEvents < 1 {
		return model.Repetition{}, false
	}
	// The mean over the window is the steadier figure, but it would outlive a fix by minutes.
	if recentPerEvent < perEvent/2 {
		perEvent = recentPerEvent
	}
	storm.WakesPerEvent = model.Round(perEvent)
	storm.WakesPerMinute = perMinute(perEvent*countedEvents, span)
	return model.Repetition{

		Controller: cmp.Or(s.Watcher, storm.Queue),
		Object: model.Object{
			Group:     s.Group,
			Resource:  s.Resource,
			Kind:      s.Kind,
			Namespace: s.Namespace,
			Name:      strings.TrimPrefix(s.Examples[0], s.Namespace+"/"),
		},
		Objects: s.Objects,
		Times:   s.times,
		Storm:   storm,
	}, true
}

func (s *stream) fruitlessBursts() (n int) {
	for _, b := range s.bursts {
		if !b.ledToWrite {
			n++
		}
	}
	return n
}

// recentBursts is how many of the latest bursts show whether a storm goes on.
func (s *stream) recentBursts() int {
	return min(len(s.bursts), max(minBursts, int(recentSpan/s.period())))
}

func (s *stream) recentRequestsPerEvent() float64 {
	recent := s.bursts[len(s.bursts)-s.recentBursts():]
	requests := 0
	for _, b := range recent {
		requests += b.causedRequests
	}
	firstEvent, _ := slices.BinarySearchFunc(s.times, recent[0].at, time.Time.Compare)
	return float64(max(0, requests)) / float64(len(s.times)-firstEvent)
}
