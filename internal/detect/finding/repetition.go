package finding

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// Measured takes the latest measure of a repetition, which has no loops: it comes with its own history.
func (s *Store) Measured(r *model.Repetition, now time.Time) {
	last := r.Times[len(r.Times)-1]
	period := last.Sub(r.Times[0]) / time.Duration(len(r.Times)-1)
	until := last.Add(min(maxQuiet, max(minQuiet, quietFactor*period*time.Duration(r.Objects))))
	severity, perMinute := s.severityOf(r)
	if severity == "" || now.After(until) {
		return
	}
	var paths []string
	key := bounded.Hash(string(r.Pattern), r.Controller, r.Verb, r.Group, r.Resource)
	if r.Storm != nil {
		paths = r.Storm.Paths
		key = bounded.Mix(key, bounded.Hash(r.Storm.Writer, strings.Join(paths, "\x00")))
	}
	f := s.reopened(fmt.Sprintf("%016x", key), r.Times[0])
	if f == nil {
		return
	}
	accepted := s.expected.acceptingRepetition(r, perMinute)
	isNews := !f.Open || severity == model.Warning && f.Severity != model.Warning || !acceptsAlike(accepted, f.Accepted)
	if isNews {
		f.Severity = severity
	}
	f.Accepted, f.FastestPerMinute = accepted, max(f.FastestPerMinute, perMinute)
	f.Open, f.until, f.LastSeen = true, until, last.UTC()
	f.Pattern, f.Harm, f.Drive, f.Verb, f.Storm = r.Pattern, model.Load, model.UnknownDrive, r.Verb, r.Storm
	f.Group, f.Resource, f.Kind, f.Namespace, f.Controllers = r.Group, r.Resource, r.Kind, r.Namespace, []string{r.Controller}
	f.Examples, f.Paths, f.Timeline, f.WritesPerMinute = []string{}, nil, nil, model.Round(perMinute)
	// With no loops to sum, measure must leave the rate alone.
	f.widest = 1
	// A LIST names no object.
	if r.Name != "" {
		f.Examples, f.earlierMembers = []string{r.Name}, r.Objects
	}
	writer := r.Controller
	switch r.Pattern {
	case model.WakeStorm:
		writer, f.Drive, f.WritesPerMinute = r.Storm.Writer, model.OtherParty, model.Round(float64(len(r.Times))/r.Storm.Span.Minutes())
	case model.RecreateLoop:
		f.Recreation = model.RepeatedEvent
	}
	for _, path := range paths {
		f.Paths = withPath(f.Paths, path)
	}
	for _, at := range r.Times[max(0, len(r.Times)-maxTimeline):] {
		f.Timeline = append(f.Timeline, model.Turn{Time: at.UTC(), Controller: writer})
	}
	f.writers.Add(bounded.Hash(r.Controller))
	f.writers.Add(bounded.Hash(writer))
	f.namespaces.Add(bounded.Hash(r.Namespace))
	if f.Pattern == model.RecreateLoop {
		// The hotspot of these writes has its finding. Reads and wakes have no hotspot.
		f.resource = bounded.Hash(r.Group, r.Resource)
	}
	if isNews {
		s.listener.Changed(f.current())
	}
}

// reopened returns the finding with an id among the open ones, or nil if there is no room for it.
func (s *Store) reopened(id string, began time.Time) *finding {
	hasID := func(f *finding) bool { return f.ID == id }
	if f := first(s.open, hasID); f != nil {
		return f
	}
	if len(s.open) >= maxOpen {
		s.listener.ShedFinding()
		return nil
	}
	f := &finding{Finding: model.Finding{ID: id, FirstSeen: began.UTC()}}
	if old := first(s.cleared, hasID); old != nil {
		f.Episodes = bounded.Append(old.Episodes, model.Episode{FirstSeen: old.FirstSeen, LastSeen: old.LastSeen}, maxEpisodes)
		f.FirstSeen, s.cleared = timestamp.Later(f.FirstSeen, old.until), slices.DeleteFunc(s.cleared, hasID)
	}
	s.open = append(s.open, f)
	return f
}

// severityOf is empty below the threshold. It also returns the rate of what the threshold counts.
func (s *Store) severityOf(r *model.Repetition) (severity model.Severity, perMinute float64) {
	cfg, span := &s.thresholds.configured, r.Times[len(r.Times)-1].Sub(r.Times[0])
	limit, lasts := cfg.For(r.Pattern), span >= cfg.MinSpan
	perMinute = float64(len(r.Times)) / max(span, time.Second).Minutes()
	if !lasts {
		// A burst is not known to recur.
		perMinute = min(perMinute, float64(len(r.Times)))
	}
	switch r.Pattern {
	case model.WakeStorm:
		if perMinute = r.Storm.WakesPerMinute; perMinute >= margin*limitPerMinute(limit) && r.Storm.Span >= stormSpan(r.Storm, cfg.MinSpan) {
			severity = model.Warning
		}
	case model.RecreateLoop:
		if lasts && mostWithin(r.Busiest, limit.Within) >= limit.Count {
			severity = model.Info
		}
	default:
		severity = readSeverity(r, limit, cfg.Given[string(r.Pattern)], lasts, perMinute)
	}
	return severity, perMinute
}

// stormSpan gives a rollout, whose objects report real progress many times over, the time to end.
func stormSpan(storm *model.Storm, minSpan time.Duration) time.Duration {
	const rolloutSpans = 6
	if storm.Class == model.Real && !slices.ContainsFunc(storm.Paths, func(path string) bool { return !strings.HasPrefix(path, "status") }) {
		return rolloutSpans * minSpan
	}
	return minSpan
}

// readSeverity counts a burst, unlike the thresholds for writes: a controller that reads on every pass shows it each time it starts.
func readSeverity(r *model.Repetition, limit config.Threshold, isGiven, lasts bool, perMinute float64) model.Severity {
	// A GET costs far less than a LIST, and tools poll with it while they wait.
	const getsPerList, listsPerSecond = 4, 1
	times, weight := r.Times, 1
	if r.Verb == "get" {
		times, weight = r.Busiest, getsPerList
	}
	switch most := mostWithin(times, limit.Within); {
	case isGiven && most >= limit.Count:
		return model.Warning
	case isGiven:
		return ""
	case lasts && len(r.Times) >= 3*r.Objects && perMinute >= margin*60*listsPerSecond*float64(weight):
		return model.Warning
	case most >= weight*limit.Count:
		return model.Info
	}
	return ""
}

func limitPerMinute(limit config.Threshold) float64 {
	return float64(limit.Count) / limit.Within.Minutes()
}

func mostWithin(sorted []time.Time, within time.Duration) (most int) {
	from := 0
	for i, at := range sorted {
		for at.Sub(sorted[from]) > within {
			from++
		}
		most = max(most, i+1-from)
	}
	return most
}

// acceptingRepetition passes over the built-in entries, and for wakes and reads those that name no pattern:
// that a write is normal does not make it worth waking for.
func (e *expectations) acceptingRepetition(r *model.Repetition, perMinute float64) *model.Acceptance {
	paths := []string{""}
	if r.Storm != nil && len(r.Storm.Paths) > 0 {
		paths = r.Storm.Paths
	}
	for i := range e.holding {
		entry := &e.holding[i]
		covers := func(path string) bool { return entry.Covers(&r.Object, path, r.Controller, r.Pattern) }
		applies := !entry.BuiltIn && (entry.Pattern != nil || r.Pattern == model.RecreateLoop)
		if applies && entry.CoversResource(r.Group, r.Resource) && slices.ContainsFunc(paths, covers) {
			if perMinute > entry.MaxPerMinute {
				return nil
			}
			return &model.Acceptance{Reason: entry.Reason, Until: entry.Until.Time}
		}
	}
	return nil
}
