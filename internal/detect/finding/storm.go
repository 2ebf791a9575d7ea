package finding

import (
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// Measured takes the latest measure of a wake storm. A storm has no tracks: it comes with its own history.
func (s *Store) Measured(r *model.Repetition, now time.Time) {
	storm := r.Storm
	id := formatID(bounded.Hash(string(model.WakeStorm), r.Controller, r.Group, r.Resource, storm.Writer, strings.Join(storm.Paths, "\x00")))
	f := firstWhere(s.open, func(f *finding) bool { return f.ID == id })
	threshold := margin * float64(s.stormLimit.Count) / s.stormLimit.Within.Minutes()
	if f != nil {
		threshold *= stayRaised
	}
	if storm.WakesPerMinute < threshold || f == nil && storm.Span < stormSpan(storm, s.minSpan) {
		if f != nil {
			s.close(f)
		}
		return
	}
	isNew := f == nil
	if isNew {
		f = s.openStorm(id, r.Times[0])
	}
	if f == nil {
		return
	}

	var accepted *model.Acceptance
	entry := s.expected.covering(claim{object: r.Object, pattern: model.WakeStorm, parties: []string{r.Controller}, paths: storm.Paths})
	if entry != nil && storm.WakesPerMinute <= entry.MaxPerMinute {
		accepted = acceptanceOf(entry)
	}
	isNews := isNew || !acceptsAlike(accepted, f.Accepted)
	f.Accepted = accepted
	f.takeStorm(r, now)
	if isNews {
		s.options.Changed(f.current())
	}
}

// stormSpan gives a rollout, whose objects report real progress many times over, the time to end.
func stormSpan(storm *model.Storm, minSpan time.Duration) time.Duration {
	const rolloutSpans = 6
	isOutsideStatus := func(path string) bool { return !strings.HasPrefix(path, "status") }
	if storm.Class == model.Real && !slices.ContainsFunc(storm.Paths, isOutsideStatus) {
		return rolloutSpans * minSpan
	}
	return minSpan
}

// openStorm opens a new finding, or one that has cleared. It returns nil if there is no room.
func (s *Store) openStorm(id string, began time.Time) *finding {
	if len(s.open) >= maxOpen {
		s.noteEvictedFinding()
		return nil
	}
	f := firstWhere(s.cleared, func(f *finding) bool { return f.ID == id })
	if f == nil {
		f = &finding{Finding: model.Finding{ID: id, Pattern: model.WakeStorm, Severity: model.Warning, Harm: model.Load, Drive: model.OtherParty}}
	}
	f.beginEpisode(timestamp.Later(began.UTC(), f.LastSeen))
	s.unlistCleared(f)
	s.open = append(s.open, f)
	return f
}

func (f *finding) takeStorm(r *model.Repetition, now time.Time) {
	// Measures come at least every 20 seconds, for as long as the storm goes on.
	const longestSilence = 45 * time.Second
	f.until = now.Add(longestSilence)
	f.LastSeen = r.Times[len(r.Times)-1].UTC()
	f.Storm = r.Storm
	f.Group = r.Group
	f.Resource = r.Resource
	f.Kind = r.Kind
	f.Namespace = r.Namespace
	f.Controllers = []string{r.Controller}
	f.Examples = []string{r.Name}
	f.earlierMembers = r.Objects
	f.Paths = r.Storm.Paths[:min(len(r.Storm.Paths), model.MaxPaths)]
	f.WritesPerMinute = model.Round(float64(len(r.Times)) / r.Storm.Span.Minutes())
	f.FastestPerMinute = max(f.FastestPerMinute, r.Storm.WakesPerMinute)
	f.Timeline = nil
	for _, at := range r.Times[max(0, len(r.Times)-maxTimeline):] {
		f.Timeline = append(f.Timeline, model.Turn{Time: at.UTC(), Controller: r.Storm.Writer})
	}
	f.writers.Add(bounded.Hash(r.Controller))
	f.writers.Add(bounded.Hash(r.Storm.Writer))
	f.namespaces.Add(bounded.Hash(r.Namespace))
}
