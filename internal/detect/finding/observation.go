package finding

import (
	"slices"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/model"
)

// observation is an occurrence, with its operation and its track.
type observation struct {
	*proof.Occurrence
	op    *operation.Operation
	track *track
}

// raisedTrack is an observation whose track has passed a threshold, with who is to blame.
type raisedTrack struct {
	observation
	culprits []string
	// identities holds the parties of which more than a name is known.
	identities []model.Identity
}

func (o observation) restartsPods() bool {
	if o.op.Write != nil {
		return o.op.Write.Rollout
	}
	return o.op.Object.IsPod() && (o.Kind == proof.SameName || o.Kind == proof.Replacement)
}

// describe fills in what advice needs to know of an occurrence.
func (o observation) describe(f *model.Finding) {
	f.Recreation = o.Recreation
	f.Clues = o.Clues
	f.Owner = o.op.Owner
	f.Refusal = o.op.Request.Status
	f.Verb = ""
	if o.op.Verb == operation.Query || slices.Contains([]string{"get", "list", "watch"}, o.op.Request.Verb) {
		f.Verb = o.op.Request.Verb
	}
	if w := o.op.Write; w != nil {
		f.Cause = w.Cause
		for _, place := range o.Places {
			f.Cause = place.Cause
			f.MayHaveMeaning = f.MayHaveMeaning || !place.IsChange() && !place.Class.Wasted()
		}
	}
}

func (o observation) paths() (paths []string) {
	for _, place := range o.Places {
		paths = withPath(paths, o.op.Shown(place.Field, place.Depth))
	}
	return paths
}

func withPath(paths []string, path string) []string {
	if path == "" || len(paths) == model.MaxPaths || slices.Contains(paths, path) {
		return paths
	}
	return append(paths, path)
}
