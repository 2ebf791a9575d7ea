package proof

import (
	"slices"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const maxGrowing = 4

// growth is a list or a map that has only gained entries in its latest writes.
type growth struct {
	key    uint64
	depth  int
	writes int
}

// proveGrowth returns an occurrence if a write adds to a collection that the one before added to as well.
// A collection starts afresh when an entry leaves it or changes, since the entries are then being worked on.
func proveGrowth(op *operation.Operation, own *object) (o Occurrence, ok bool) {
	var joined []Place
	var disturbed []*operation.Field
	for i := range op.Fields {
		f := &op.Fields[i]
		if !f.IsChange() {
			continue
		}
		place := Place{Field: f, Depth: op.JoinedDepth(f)}
		isKnown := func(other Place) bool { return other.KeyAt(other.Depth) == f.KeyAt(place.Depth) }
		switch {
		case place.Depth == 0:
			disturbed = append(disturbed, f)
		case !slices.ContainsFunc(joined, isKnown):
			joined = append(joined, place)
		}
	}

	for _, place := range joined[:min(len(joined), maxGrowing)] {
		key := place.KeyAt(place.Depth)
		g := growth{key: key, depth: place.Depth, writes: 1}
		if at := slices.IndexFunc(own.growing, func(g growth) bool { return g.key == key }); at >= 0 {
			g.writes += own.growing[at].writes
			own.growing = slices.Delete(own.growing, at, at+1)
		}
		own.growing = bounded.Append(own.growing, g, maxGrowing)
	}
	own.growing = slices.DeleteFunc(own.growing, func(g growth) bool {
		joinsEntry := func(place Place) bool { return place.Depth > g.depth && g.holds(place.Field) }
		return slices.ContainsFunc(disturbed, g.holds) || slices.ContainsFunc(joined, joinsEntry)
	})

	for _, g := range own.growing {
		at := slices.IndexFunc(joined, func(place Place) bool { return place.KeyAt(place.Depth) == g.key })
		if at >= 0 && g.writes > max(1, o.Accumulated) && !fillsReplicas(op, joined[at]) {
			o = Occurrence{
				Kind: Grown, Pattern: model.Growth, Subject: bounded.Mix(op.ObjectKey, g.key), Topic: joined[at].General(),
				Certain: true, Accumulated: g.writes, Places: joined[at : at+1],
			}
		}
	}
	return o, o.Accumulated > 0
}

func (g growth) holds(f *operation.Field) bool {
	return len(f.Path) > g.depth && f.KeyAt(g.depth) == g.key
}

// fillsReplicas holds for a list of members that is no longer than the replicas which its object asks for.
func fillsReplicas(op *operation.Operation, place Place) bool {
	return place.Path[:place.Depth].In(op.After.Object).Len() <= replicasIn(op.After.Object.Get("spec"), specDepth)
}
