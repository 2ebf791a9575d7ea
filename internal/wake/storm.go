package wake

import (
	"slices"
	"time"

	"churn-exporter/internal/record"
)

// storm is false unless a source's events repeat, are known to wake the controller, and mostly lead to nothing.
// The controller's own writes are left to the patterns about writes.
func (a *Analysis) storm(s *source) (record.Storm, bool) {
	const fewestBursts = 3
	fruitless := slices.DeleteFunc(slices.Clone(s.bursts), func(b burst) bool { return b.fruitful })
	if s.Own || s.Type != record.DeliveredUpdate || !s.repeats() || len(fruitless) < fewestBursts || 3*len(fruitless) < 2*len(s.bursts) {
		return record.Storm{}, false
	}
	storm := record.Storm{Wake: s.Wake, First: s.times[0], Last: s.times[len(s.times)-1]}
	// N bursts stand for N periods.
	storm.Period = s.bursts[len(s.bursts)-1].at.Sub(storm.First) / time.Duration(len(s.bursts)-1)
	storm.Span = storm.Period * time.Duration(len(s.bursts))
	inVain := float64(len(fruitless)) / float64(len(s.bursts))
	storm.WakesPerMinute = perMinute(float64(s.requestsCaused), storm.Span)
	storm.PerEvent = float64(s.requestsCaused) / float64(s.Events)

	var adds, most float64
	for _, q := range a.Queues {
		if t := a.fits[q.Name].termOf(s); t != nil && t.confidence != record.Low {
			if adds += t.fanOut * float64(s.Events); t.fanOut > most {
				most, storm.Queue = t.fanOut, q.Name
			}
		}
	}
	if rate := perMinute(adds*inVain, storm.Span); adds > 0 && rate >= storm.WakesPerMinute*0.8 {
		storm.WakesPerMinute, storm.PerEvent, storm.InAdds = rate, adds/float64(s.Events), true
	}
	storm.Sentence = stormSentence(&storm)
	return storm, storm.WakesPerMinute > 0
}
