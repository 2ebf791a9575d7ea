package finding

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// The bounds on one finding.
const (
	maxParties   = 8
	maxResources = 16
	maxTopics    = 64
	maxSuspects  = 16
	maxExamples  = 10
	maxTimeline  = 60
	maxSamples   = 4
	maxEpisodes  = 16
)

// finding is a bug and its tracks. The embedded value covers its whole life, with the rate from when the most objects looped.
type finding struct {
	model.Finding
	// resource is the ResourceKey of its first track. kind is the first, in proof's order, that has been raised on that resource.
	resource uint64
	kind     proof.Kind
	// topics holds topicOf its tracks.
	topics []uint64
	// isFolded is true if it stands for one bug in all the namespaces that have no finding of their own.
	isFolded bool
	tracks   map[*track]struct{}
	// names holds its objects' names alone, for filters.
	objects, names, namespaces, writers bounded.Distinct
	// earlierMembers counts the objects that its families had made before they were raised.
	earlierMembers int
	// until is when it clears, if nothing more is written.
	until time.Time
	// wasWarning is true once it has been a warning, in any episode.
	wasWarning bool
	// pace is the occurrences a second on each of its objects, and mostObjects how many have looped at once.
	pace        float64
	mostObjects int
	remaining   *model.Remaining
	ledger      ledger
	disputes    disputes
	// roots holds rootOf its latest operations.
	roots []uint64
	// wasWatched is true once a watch has covered it, and unwatchedAt is the last time that none did.
	wasWatched  bool
	unwatchedAt time.Time
}

func (f *finding) isOn(resource string) bool {
	return resource == model.Qualified(f.Group, f.Resource) || slices.Contains(f.AlsoOn, resource)
}

// count notes an operation once, however many of the finding's tracks it is part of.
func (f *finding) count(op *operation.Operation) {
	const rootsKept = 16
	f.ledger.add(op)
	f.names.Add(bounded.Hash(op.Object.Name))
	f.namespaces.Add(bounded.Hash(op.Object.Namespace))
	f.LastSeen = timestamp.Later(f.LastSeen, op.Time)
	f.Timeline = bounded.Append(f.Timeline, model.Turn{Time: op.Time, Controller: op.By.Controller()}, maxTimeline)
	if !slices.Contains(f.roots, rootOf(op)) {
		f.roots = bounded.Append(f.roots, rootOf(op), rootsKept)
	}
	// The rest describes the objects that the finding is named after. A LIST names none.
	if op.ResourceKey != f.resource || op.Object.Name == "" {
		return
	}
	if f.objects.Add(op.NameKey) && len(f.Examples) < maxExamples {
		f.Examples = append(f.Examples, f.example(op.Object))
	}
	f.GenerationClimbs = f.GenerationClimbs || op.GenerationMoved
	if op.Write != nil {
		f.sample(op.Write)
	}
}

func (f *finding) example(object *model.Object) string {
	if f.Namespace == model.Other && object.Name != "" {
		return object.Namespace + "/" + object.Name
	}
	return object.Name
}

func (f *finding) sample(w *model.Write) {
	f.Samples = bounded.Append(f.Samples, w, maxSamples)
	for _, name := range w.Suspects {
		if len(f.Suspects) < maxSuspects && !slices.Contains(f.Suspects, name) {
			f.Suspects = append(f.Suspects, name)
		}
	}
}
