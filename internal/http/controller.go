package http

import (
	"cmp"
	"net/http"
	"slices"

	"churn-exporter/internal/record"
)

type controllerPage struct {
	*page
	ID              string
	Findings        findingList
	Hotspots        hotspotList
	Activity        activity
	Targets         []target
	MoreTargets     int
	Suspects, Users []mention
	Writes          writeList
	// Kept counts the recent writes that Targets, Suspects and Users are drawn from.
	Kept int
}

func (controllerPage) template() string { return "controller.html" }

// targetKey holds the owner's type, which tells apart operators that share a name.
type targetKey struct {
	Resource, Namespace, OwnerKind, OwnerAPIVersion string
}

type target struct {
	targetKey
	Writes, Wasted int
	Latest         *record.Write
}

type mention struct {
	Name   string
	Writes int
}

func (s *server) controller(p *page, r *http.Request) view {
	name := r.URL.Query().Get("id")
	if name == "" || len(name) > maxParameterBytes {
		return p.problem(http.StatusBadRequest, "Bad request", `parameter "id" must be a controller's name`)
	}
	p.Title = name
	filter := record.Filter{Namespace: p.Namespace, Resource: p.Resource, Controller: name}
	writes := s.State.Writes(filter, maxLimit)
	v := controllerPage{
		page: p, ID: name, Kept: len(writes), Writes: newWriteList(p, writes),
		Findings: newFindingList(p, s.State.Findings(filter), p.rows(20)),
		Hotspots: newHotspotList(p, s.State.Hotspots(filter), p.rows(8)),
		Suspects: mentions(writes, func(w *record.Write) []string { return w.Suspects }),
		Users:    mentions(writes, func(w *record.Write) []string { return []string{w.User} }),
	}
	v.Activity, _ = s.activity(p, s.State.Activity(filter, p.Now, 0))
	v.Targets, v.MoreTargets = firstOf(targets(writes), p.rows(20))
	return v
}

// targets groups writes, which come newest first, and puts the most wasteful group first.
func targets(writes []*record.Write) []target {
	var all []target
	index := map[targetKey]int{}
	for _, w := range writes {
		key := targetKey{Resource: record.Qualified(w.Group, w.Resource), Namespace: w.Namespace}
		if w.Owner != nil {
			key.OwnerKind, key.OwnerAPIVersion = w.Owner.Kind, w.Owner.APIVersion
		}
		at, ok := index[key]
		if !ok {
			at, index[key] = len(all), len(all)
			all = append(all, target{targetKey: key, Latest: w})
		}
		if all[at].Writes++; w.IsWaste() {
			all[at].Wasted++
		}
	}
	slices.SortStableFunc(all, func(a, b target) int { return cmp.Or(b.Wasted-a.Wasted, b.Writes-a.Writes) })
	return all
}

// mentions returns the names that most writes carry.
func mentions(writes []*record.Write, namesOf func(*record.Write) []string) []mention {
	// Ties keep the order in which the writes name them, which for suspects is likeliest first.
	var all []mention
	position := map[string]int{}
	for _, w := range writes {
		for _, name := range namesOf(w) {
			if name == "" {
				continue
			}
			if _, seen := position[name]; !seen {
				position[name], all = len(all), append(all, mention{Name: name})
			}
			all[position[name]].Writes++
		}
	}
	slices.SortStableFunc(all, func(a, b mention) int { return b.Writes - a.Writes })
	most, _ := firstOf(all, 10)
	return most
}
