// Package finding counts what package proof shows, and decides what matters.
//
// Each writer has a record for each resource, and each thing that it repeats has a track. A track that reaches
// one of the table's rules joins a finding, which clears when its tracks have gone quiet. Whatever is only
// busy is a hotspot, with a hint if it resembles a loop.
//
// Time is the operations' own, so a recording gives what the cluster gave. Nothing in it is safe for concurrent use.
package finding

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// The bounds. docs/architecture.md lists them for users.
const (
	maxTracks  = 20000
	maxOpen    = 500
	maxCleared = 500
	maxOrigins = 10000
)

// Options say who hears what a store decides, and how long it counts.
type Options struct {
	// Changed is told of a finding that has opened, become a warning, been accepted or ceased to be, become unobserved or observed, or cleared.
	Changed func(model.Finding)
	// These are told of each that there was no room for.
	EvictedTrack, EvictedFinding, EvictedHotspot func()
	// Whole makes hotspots cover all that was seen, and not only the last five to ten minutes.
	Whole bool
}

// Store holds records, tracks and findings.
type Store struct {
	options Options

	rules *table
	// buckets is how many each kind of track keeps, and reasons says why one is not raised.
	buckets           [proof.Kinds]int
	reasons           [proof.Kinds]string
	minSpan, minQuiet time.Duration
	stormLimit        config.Threshold
	expected          *expectations

	records *records
	tracks  *bounded.Table[track]
	shares  *expectedShares
	traffic traffic
	// open and cleared are oldest first.
	open, cleared []*finding
	// byOrigin holds the finding that the follow-ons of a write count toward.
	byOrigin *simplelru.LRU[uint64, *finding]
	// joins counts the tracks that have joined a finding.
	joins               uint64
	sweptAt, measuredAt time.Time
	// coverage is keyed by group and resource.
	coverage    map[[2]string]model.Coverage
	seesSecrets bool
	// ceilings holds, for each kind, the most that a total which has not been raised could be: the sum of
	// all such totals, and of all that evicted records could have added.
	ceilings      [proof.Kinds]series
	mayHaveMissed bool
}

// NewStore returns an empty store.
func NewStore(cfg config.Config, options Options) *Store {
	s := &Store{
		options: options, records: newRecords(options.Whole, options.EvictedHotspot), shares: newExpectedShares(),
		byOrigin: bounded.NewLRU[uint64, *finding](maxOrigins, nil),
	}
	s.tracks = bounded.NewTable(maxTracks, s.noteEvictedTrack, (*track).leave)
	s.Configure(cfg)
	return s
}

// Configure lays a new configuration over all that has been seen.
func (s *Store) Configure(cfg config.Config) {
	s.rules = newTable(cfg.Thresholds)
	for kind, rules := range s.rules {
		s.buckets[kind] = bucketsFor(rules)
		s.reasons[kind] = belowThreshold(proof.Kind(kind), rules)
	}
	s.minSpan = cfg.Thresholds.MinSpan
	s.minQuiet = cfg.Thresholds.MinQuiet
	s.stormLimit = cfg.Thresholds.WakeStorm
	s.expect(cfg.Expected, s.sweptAt)
}

// Observe takes an operation, with what it shows.
func (s *Store) Observe(op *operation.Operation, shown proof.Result) {
	s.Advance(op.Time)
	if op.Verb != operation.Query {
		s.traffic.add(op.Time)
	}
	if op.Verb == operation.Delete {
		s.tracks.Forget(op.NameKey, op.Time)
	}
	s.seesSecrets = s.seesSecrets || op.Object.Resource == "secrets" && op.IsStored()

	record, inNamespace := s.records.add(op, shown.Prompted || shown.FollowOn)
	var observed, raised []observation
	for i := range shown.Occurrences {
		o := observation{Occurrence: &shown.Occurrences[i], op: op}
		o.track = s.trackOf(o)
		if o.track == nil {
			s.NoteEviction(proof.Eviction{Kinds: []proof.Kind{o.Kind}, Count: 1, At: op.Time})
			continue
		}
		o.track.add(op, o.Occurrence, shown.Prompted, s.buckets[o.Kind])
		o.track.setJudgement(s.judge(o, record))
		observed = append(observed, o)
		if o.track.judgement.severity != "" {
			raised = append(raised, o)
		}
	}
	s.noteShare(op, observed)
	why := s.explain(op, shown, observed)
	record.note(op, why)
	inNamespace.note(op, why)

	if len(raised) > 0 {
		if f := s.file(raised); f != nil && shown.Origin != 0 && !shown.IsInherited {
			s.byOrigin.Add(shown.Origin, f)
		}
	} else if f, ok := s.byOrigin.Peek(shown.Origin); ok && shown.IsInherited {
		f.addFollowOn(op)
	}
}

// trackOf returns nil if there is no room for the track.
func (s *Store) trackOf(o observation) *track {
	// What is created again, or asked for in vain, outlives its object.
	var endsWith uint64
	if o.op.Write != nil {
		endsWith = o.op.NameKey
	}
	return s.tracks.Row(proof.WriterKey(o.op), bounded.Mix(o.Subject, uint64(o.Kind)), endsWith, o.op.Time)
}

// Advance clears the findings that have been quiet until now. Operations do that too, so only a live source needs it.
func (s *Store) Advance(now time.Time) {
	s.records.advance(now)
	if now.Sub(s.sweptAt).Abs() < time.Second {
		return
	}
	s.sweptAt = now
	if lapse := s.expected.lapsesAt; !lapse.IsZero() && !now.Before(lapse) {
		s.expect(s.expected.all, now)
	}
	// This walks every track that is raised.
	const measureEvery = 5 * time.Second
	if now.Sub(s.measuredAt).Abs() >= measureEvery {
		s.measuredAt = now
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
	s.options.Changed(f.whole())
	if len(s.cleared) == maxCleared {
		s.noteEvictedFinding()
		// Free what it holds, since byOrigin may point to it for a long time.
		*s.cleared[0] = finding{}
	}
	s.cleared = bounded.Append(s.cleared, f, maxCleared)
}

func (s *Store) unlistCleared(f *finding) {
	s.cleared = slices.DeleteFunc(s.cleared, func(other *finding) bool { return other == f })
}
