package workqueue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/model"
)

// storm is false unless a source's events repeat, are known to wake the controller, and mostly lead to nothing.
// The controller's own writes are left to the patterns about writes.
func (a *Analysis) storm(s *source) (model.Repetition, bool) {
	const fewestBursts = 3
	fruitless := len(slices.DeleteFunc(slices.Clone(s.bursts), func(b burst) bool { return b.fruitful }))
	if s.Own || s.MayBeOwn || s.Type != model.DeliveredUpdate || !s.Repeats() || fruitless < fewestBursts || 3*fruitless < 2*len(s.bursts) {
		return model.Repetition{}, false
	}
	// Three bursts stand for three periods, though there are two between them.
	period := s.bursts[len(s.bursts)-1].at.Sub(s.bursts[0].at) / time.Duration(len(s.bursts)-1)
	storm := &model.Storm{Writer: s.Writer, Class: s.Class, Paths: s.Paths, Span: period * time.Duration(len(s.bursts))}

	var fanOut, most float64
	for _, q := range a.Queues {
		if t := a.fits[q.Name].termOf(s); t != nil && t.confidence != model.Low {
			if fanOut += t.fanOut; t.fanOut > most {
				most, storm.Queue = t.fanOut, q.Name
			}
		}
	}
	wakes := fanOut * float64(s.Events*fruitless) / float64(len(s.bursts))
	if storm.Queue == "" {
		wakes, fanOut = float64(s.requestsCaused), float64(s.requestsCaused)/float64(s.Events)
	}
	storm.WakesPerMinute, storm.WakesPerEvent = perMinute(wakes, storm.Span), model.Round(fanOut)
	return model.Repetition{
		Pattern: model.WakeStorm, Controller: cmp.Or(s.Watcher, storm.Queue), Objects: s.Objects, Times: s.times, Storm: storm,
		Object: model.Object{Group: s.Group, Resource: s.Resource, Kind: s.Kind, Namespace: s.Namespace, Name: strings.TrimPrefix(s.Examples[0], s.Namespace+"/")},
	}, wakes >= 1
}
