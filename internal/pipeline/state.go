package pipeline

import (
	"context"
	"slices"
	"sync"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/advice"
	"churn-exporter/internal/detect/finding"
	"churn-exporter/internal/detect/history"
	"churn-exporter/internal/detect/history/feed"
	"churn-exporter/internal/detect/identity"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/model"
)

// Store names what a bound has pushed something out of.
type Store string

// The values of the what label.
const (
	StoreTracks     Store = "tracks"
	StoreFindings   Store = "findings"
	StoreHistory    Store = "history"
	StoreActivity   Store = "activity"
	StoreHotspots   Store = "hotspots"
	StoreIdentities Store = "identities"
)

// Stores lists every store.
func Stores() []Store {
	return []Store{StoreTracks, StoreFindings, StoreHistory, StoreActivity, StoreHotspots, StoreIdentities}
}

// StateOptions says who hears of a State's decisions. Either function may be nil.
type StateOptions struct {
	// Changed is told of a finding that has opened, become a warning, been accepted or ceased to be, become unobserved or observed, or cleared. No lock is held.
	Changed func(model.Finding)
	// Evicted must be quick, and must not call the State.
	Evicted func(Store)
	// Whole makes hotspots cover all that was seen, as a report does, and not only the last minutes.
	Whole bool
}

// State hands each operation through proof and finding, and to history, under one lock.
// Views read copies from it. It is safe for concurrent use.
type State struct {
	options StateOptions
	// These three have their own locks.
	identities *identity.Directory
	namespaces *identity.Namespaces
	feeds      *feed.Feeds

	mu        sync.Mutex
	prover    *proof.Prover
	findings  *finding.Store
	writes    *history.Writes
	rates     *history.Rates
	deletions *history.Deletions
	// news waits for the lock to be released.
	news []model.Finding
	// isConcluded is true once nothing more will be seen.
	isConcluded bool
}

// NewState returns a state that has seen nothing.
func NewState(cfg config.Config, options StateOptions) *State {
	evicted := func(from Store) func() {
		return func() {
			if options.Evicted != nil {
				options.Evicted(from)
			}
		}
	}
	s := &State{
		options: options,
		writes:  history.NewWrites(evicted(StoreHistory)), rates: history.NewRates(options.Whole, evicted(StoreActivity)),
		deletions:  history.NewDeletions(evicted(StoreHistory)),
		identities: identity.New(cfg.Controllers, evicted(StoreIdentities)), feeds: feed.New(time.Now),
		namespaces: identity.NewNamespaces(cfg.TeamLabel, evicted(StoreIdentities)),
	}
	s.findings = finding.NewStore(cfg, finding.Options{
		Changed: func(f model.Finding) { s.news = append(s.news, f) }, Whole: options.Whole,
		EvictedTrack: evicted(StoreTracks), EvictedFinding: evicted(StoreFindings), EvictedHotspot: evicted(StoreHotspots),
	})
	s.prover = proof.New(s.findings.NoteEviction)
	return s
}

// MayHaveMissed reports whether a finding, or some objects of one, may be missing for lack of room.
func (s *State) MayHaveMissed() bool { return locked(s, s.findings.MayHaveMissed) }

func (s *State) observe(op *operation.Operation) {
	s.noteNamespace(op)
	s.feeds.Add(op)
	s.mu.Lock()
	defer s.unlockAndTell()
	var shown proof.Result
	if !op.Request.IsPartial {
		shown = s.prover.Observe(op)
	}
	s.findings.Observe(op, shown)
	if op.Write != nil {
		s.writes.Add(op.Write)
		s.rates.Add(op.Write)
	}
	switch op.Verb {
	case operation.Create:
		s.deletions.Forget(op.Object)
	case operation.Delete:
		s.deletions.Add(op.Object, model.Deletion{Time: op.Time, UID: op.Object.UID})
		s.rates.AddDeletion(s.creationOf(op), op.Time)
	}
}

func (s *State) noteListed(op *operation.Operation) {
	s.noteNamespace(op)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prover.Listed(op)
}

// Advance clears the findings that have been quiet until now. Operations do that too, so only a live source needs it.
func (s *State) Advance(now time.Time) {
	s.mu.Lock()
	defer s.unlockAndTell()
	s.findings.Advance(now)
}

// Configure replaces the thresholds, the expected churn, the controllers' names and the teams. All that has been seen stays.
func (s *State) Configure(cfg config.Config) {
	s.identities.Configure(cfg.Controllers)
	s.namespaces.Configure(cfg.TeamLabel)
	s.mu.Lock()
	defer s.unlockAndTell()
	s.findings.Configure(cfg)
}

// Cover tells which watches work now, so that no finding clears for lack of one. A live source calls it before each Advance.
func (s *State) Cover(coverage []model.Coverage, now time.Time) {
	s.mu.Lock()
	defer s.unlockAndTell()
	s.findings.Cover(coverage, now)
}

func (s *State) unlockAndTell() {
	news := s.news
	s.news = nil
	s.mu.Unlock()
	if s.options.Changed != nil {
		for _, f := range s.describe(news) {
			s.options.Changed(f)
		}
	}
}

func (s *State) describe(findings []model.Finding) []model.Finding {
	for i := range findings {
		s.identifyParties(&findings[i])
		advice.Describe(&findings[i])
	}
	return findings
}

func locked[T any](s *State, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

// Conclude ends the input. From then on the findings are those of a report: all that were raised, each as a whole.
func (s *State) Conclude() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isConcluded = true
}

// Findings returns the open findings as they are now, worst first.
func (s *State) Findings(filter model.Filter) []model.Finding {
	filter = s.withDirectory(filter)
	return s.describe(locked(s, func() []model.Finding {
		if s.isConcluded {
			return s.findings.Raised(filter)
		}
		return s.findings.Open(filter)
	}))
}

// Cleared returns the findings that have lately ended, newest first.
func (s *State) Cleared(filter model.Filter) []model.Finding {
	filter = s.withDirectory(filter)
	return s.describe(locked(s, func() []model.Finding {
		if s.isConcluded {
			return nil
		}
		return s.findings.Cleared(filter)
	}))
}

// Raised returns all that each finding has been, open or cleared, worst first.
func (s *State) Raised() []model.Finding {
	return s.describe(locked(s, func() []model.Finding { return s.findings.Raised(model.Filter{}) }))
}

// Accepted returns the loops that the user's `expected:` entries keep from being findings.
func (s *State) Accepted(filter model.Filter) []model.Finding {
	filter = s.withDirectory(filter)
	return s.describe(locked(s, func() []model.Finding { return s.findings.Accepted(filter, s.options.Whole) }))
}

// ExpectedShares returns how much of each controller's waste those entries cover.
func (s *State) ExpectedShares() []model.ExpectedShare { return locked(s, s.findings.ExpectedShares) }

// Finding returns an open or cleared finding by its id.
func (s *State) Finding(id string) (model.Finding, bool) {
	s.mu.Lock()
	f, ok := s.findings.Find(id)
	if s.isConcluded {
		raised := s.findings.Raised(model.Filter{})
		if i := slices.IndexFunc(raised, func(f model.Finding) bool { return f.ID == id }); i >= 0 {
			f = raised[i]
		}
	}
	s.mu.Unlock()
	if ok {
		s.identifyParties(&f)
		advice.Describe(&f)
		f.ExpectedEntry = advice.Entry(&f, f.LastSeen)
	}
	return f, ok
}

// Hotspots returns the busiest writers, raised or not, ranked.
func (s *State) Hotspots(filter model.Filter) []model.Hotspot {
	filter = s.withDirectory(filter)
	ranked := locked(s, func() []model.Hotspot { return s.findings.Hotspots(filter, s.identities) })
	for i, h := range ranked {
		if h.Hint != nil {
			ranked[i].Advice = advice.For(h.Hint)
		}
	}
	return ranked
}

// Writes returns up to limit recent writes, newest first. They must not be changed.
func (s *State) Writes(filter model.Filter, limit int) []*model.Write {
	filter = s.withDirectory(filter)
	return locked(s, func() []*model.Write { return s.writes.Recent(filter, limit) })
}

// Overwrites is like Writes, for those that overwrote another manager's metadata.
func (s *State) Overwrites(filter model.Filter, limit int) []*model.Write {
	filter = s.withDirectory(filter)
	return locked(s, func() []*model.Write { return s.writes.Overwrites(filter, limit) })
}

// Targets splits the total of Activity by resource and namespace.
func (s *State) Targets(filter model.Filter, now time.Time) []model.Target {
	filter = s.withDirectory(filter)
	return locked(s, func() []model.Target { return s.rates.Targets(filter, now) })
}

// Activity returns the hour up to now, or all that was seen if the State is Whole.
func (s *State) Activity(filter model.Filter, now time.Time, limit int) *model.Activity {
	filter = s.withDirectory(filter)
	return locked(s, func() *model.Activity { return s.rates.Activity(filter, now, limit, s.identities) })
}

// Deletion says when an object was deleted, if that was lately and its name has not been used since.
func (s *State) Deletion(object model.Object) (model.Deletion, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.deletions.Find(&object)
}

// Follow returns the writes since a cursor, as feed.Feeds.Read does.
func (s *State) Follow(ctx context.Context, filter model.Filter, cursor string) (model.Batch, error) {
	batch, err := s.feeds.Read(ctx, filter, cursor)
	for i, e := range batch.Items {
		batch.Items[i].Identity = s.Identify(e.Identity)
	}
	return batch, err
}
