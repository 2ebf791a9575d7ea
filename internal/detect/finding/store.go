// Package finding decides which repeats matter. A subject's repeats make a loop, unless an excuse
// covers them. A loop that reaches the threshold for its harm joins a finding, which clears when its
// loops have gone quiet. Time is the operations' own, so a recording gives what the cluster gave.
// Nothing in it is safe for concurrent use.
package finding

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/cause"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/pattern"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// The bounds. docs/architecture.md lists them for users.
const (
	maxLoops   = 20000
	maxOpen    = 500
	maxCleared = 500
	maxOrigins = 10000
)

// Listener hears what a store decides.
type Listener struct {
	// Changed is told of a finding that has opened, become a warning, been accepted or ceased to be, gone out of sight or come back, or cleared.
	Changed func(model.Finding)
	// ShedLoop and ShedFinding are told of each that there was no room for.
	ShedLoop, ShedFinding func()
}

// Store holds loops and findings.
type Store struct {
	listener   Listener
	thresholds thresholds
	expected   *expectations
	shares     *expectedShares
	traffic    traffic
	progress   *progressLog
	loops      *bounded.Table[loop]
	spreads    *spreads
	reasons    *reasons
	// open and cleared are oldest first.
	open, cleared []*finding
	// byOrigin holds the findings that the follow-ons of a write count toward.
	byOrigin            *simplelru.LRU[uint64, []*finding]
	sweptAt, measuredAt time.Time
	// coverage is keyed by group and resource.
	coverage map[[2]string]model.Coverage
	joins    uint64
}

// NewStore returns an empty store.
func NewStore(cfg config.Config, listener Listener) *Store {
	return &Store{
		listener: listener, thresholds: newThresholds(cfg.Thresholds), expected: newExpectations(cfg.Expected, time.Time{}), shares: newExpectedShares(),
		progress: newProgressLog(), loops: bounded.NewTable(maxLoops, listener.ShedLoop, (*loop).withdraw),
		spreads: newSpreads(cfg.Thresholds), reasons: newReasons(), byOrigin: bounded.NewLRU[uint64, []*finding](maxOrigins, nil),
	}
}

// Observe takes an operation, with its cause and what it repeats.
func (s *Store) Observe(op *operation.Operation, link cause.Link, repeats []pattern.Repeat) {
	s.Advance(op.Time)
	s.traffic.add(op.Time)
	if op.Verb == operation.Delete {
		s.loops.Forget(op.NameKey, op.Time)
	}
	context := s.contextOf(op, repeats)
	why := reasonFor(op, link)
	var raised []verdict
	var counted *pattern.Subject
	isWatched := s.expected.hasOwn && op.Write != nil && op.Write.IsWaste()
	isCovered := isWatched && len(repeats) > 0
	// Of a subject's repeats, the first that has no excuse counts.
	for _, r := range repeats {
		if r.Subject == counted {
			continue
		}
		t := turn{r, context, link.FollowOn && s.loops.Peek(r.Key).spinsAt(op.Time)}
		if e := excuseFor(t); e != nil {
			why, isCovered = why.or(reason{e.reason, excused}), isCovered && (isIncidental(t) || isFight(t) || s.isCovered(nil, t))
			continue
		}
		if counted = r.Subject; t.isFirstValue() {
			isCovered = isCovered && s.isCovered(nil, t)
			continue
		}
		l := s.loops.Row(t.Group, t.Key, t.EndsWith, t.Time)
		if v, below := s.judge(l, t); v.severity != "" {
			raised = append(raised, v)
		} else {
			why = why.or(below)
		}
		isCovered = isCovered && s.isCovered(l, t)
	}
	if isWatched {
		s.shares.note(op.Write, isCovered)
	}

	if len(raised) > 0 {
		s.byOrigin.Add(link.Origin, s.file(op, raised))
		return
	}
	s.reasons.note(op, why)
	if link.FollowOn {
		findings, _ := s.byOrigin.Peek(link.Origin)
		for _, f := range findings {
			f.addFollowOn(op)
		}
	}
}

// judge counts a turn toward its loop, which is nil if there was no room for it. It returns a verdict with a severity, or else why not.
func (s *Store) judge(l *loop, t turn) (verdict, reason) {
	if l == nil {
		return verdict{}, reason{noRoom, belowThreshold}
	}
	counts := s.thresholds.counting(t)
	if l.add(t, counts, &s.thresholds); len(l.Marks) == 1 && l.Marks[0].Writes == 1 {
		return verdict{}, reason{}
	}
	v := s.thresholds.reached(l, t, counts)
	spreads := s.spreads.takes(l, t, &s.thresholds)
	if v.severity == "" && !spreads {
		return v, s.thresholds.nearest(l, counts)
	}
	entry, why := s.expected.entryFor(l, t), s.thresholds.nearest(l, counts)
	if v.accepted = accepting(entry, l); v.accepted != nil {
		if why = (reason{expectedReason(entry), accepted}); entry.BuiltIn {
			return verdict{}, why
		}
	}
	// What an entry covers adds up only among itself, and only so that it can be listed.
	if spreads && (entry == nil || v.accepted != nil) && s.spreads.add(l, t, v.accepted != nil) {
		v.raise(model.Warning, model.Load)
	}
	return v.complete(l, t), why
}

// Advance clears the findings that have been quiet until now. Operations do that too, so only a live source needs it.
func (s *Store) Advance(now time.Time) {
	if now.Sub(s.sweptAt).Abs() < time.Second {
		return
	}
	s.sweptAt = now
	if lapse := s.expected.lapsesAt; !lapse.IsZero() && !now.Before(lapse) {
		s.expect(s.expected.all, now)
	}
	// This walks every loop that is raised, or is one of many.
	const measureEvery = 5 * time.Second
	if now.Sub(s.measuredAt).Abs() >= measureEvery {
		s.measuredAt = now
		s.spreads.expire(now)
		for _, f := range s.open {
			f.measure()
		}
	}
	for _, f := range slices.Clone(s.open) {
		if now.After(f.until) && !f.Unobserved {
			s.close(f)
		}
	}
}

func (s *Store) close(f *finding) {
	s.open = slices.DeleteFunc(s.open, func(other *finding) bool { return other == f })
	f.close()
	s.listener.Changed(f.whole())
	if len(s.cleared) == maxCleared {
		s.listener.ShedFinding()
		// Origins may point to it for a long time.
		*s.cleared[0] = finding{}
	}
	s.cleared = bounded.Append(s.cleared, f, maxCleared)
}
