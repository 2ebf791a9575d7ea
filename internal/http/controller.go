package http

import (
	"cmp"
	"net/http"
	"slices"

	"churn-exporter/internal/model"
)

type controllerPage struct {
	*page
	ID                string
	Identity          model.Identity
	Findings, Cleared findingList
	Hotspots          hotspotList
	Activity          activity
	Targets           []target
	MoreTargets       int
	Suspects, Users   []mention
	Writes            writeList
	// Kept counts the recent writes that Suspects and Users are drawn from.
	Kept int
}

func (controllerPage) template() string { return "controller.html" }

// target has exact counts. The rest is drawn from the writes that are still kept, of which there may be none.
type target struct {
	model.Target
	// Owners holds one of each type, which tells apart operators that share a name.
	Owners []*model.Owner
	Latest *model.Write
}

type mention struct {
	Name   string
	Writes int
}

func (s *server) controller(p *page, _ *http.Request) view {
	if p.id == "" || len(p.id) > maxParameterBytes {
		return p.problem(http.StatusBadRequest, "Bad request", `parameter "id" must be a controller's name`)
	}
	name := s.normalizeController(p.id)
	p.Title = name
	p.subject.Controller = name
	filter := model.Filter{Namespace: p.Namespace, Resource: p.Resource, Controller: name}
	writes := s.State.Writes(filter, maxLimit)
	v := controllerPage{
		page: p, ID: name, Identity: s.State.Identify(model.Identity{Controller: name}), Kept: len(writes), Writes: newWriteList(p, writes),
		Findings: newFindingList(p, s.State.Findings(filter), p.rows(20)),
		Cleared:  newFindingList(p, s.State.Cleared(filter), p.rows(5)),
		Hotspots: newHotspotList(p, s.State.Hotspots(filter), p.rows(8)),
		Suspects: mentions(writes, func(w *model.Write) []string { return w.Suspects }),
		Users:    mentions(writes, func(w *model.Write) []string { return []string{w.User} }),
	}
	v.Activity = s.activity(p, filter)
	counted, more := firstOf(s.State.Targets(filter, p.Now), p.rows(20))
	v.Targets = withSamples(counted, writes)
	v.MoreTargets = more
	return v
}

// withSamples adds each target's latest write and owners. The writes must be newest first.
func withSamples(counted []model.Target, writes []*model.Write) []target {
	all := make([]target, len(counted))
	byKey := map[[3]string]*target{}
	for i, c := range counted {
		all[i].Target = c
		byKey[[3]string{c.Group, c.Resource, c.Namespace}] = &all[i]
	}
	for _, w := range writes {
		t := byKey[[3]string{w.Group, w.Resource, w.Namespace}]
		if t == nil {
			continue
		}
		t.Latest = cmp.Or(t.Latest, w)
		const mostOwners = 8
		isAlike := func(o *model.Owner) bool { return o.Kind == w.Owner.Kind && o.APIVersion == w.Owner.APIVersion }
		if w.Owner != nil && len(t.Owners) < mostOwners && !slices.ContainsFunc(t.Owners, isAlike) {
			t.Owners = append(t.Owners, w.Owner)
		}
	}
	return all
}

// mentions returns the names that most writes carry.
func mentions(writes []*model.Write, namesOf func(*model.Write) []string) []mention {
	// Ties keep the order in which the writes name them, which for suspects is likeliest first.
	var all []mention
	position := map[string]int{}
	for _, w := range writes {
		for _, name := range namesOf(w) {
			if name == "" {
				continue
			}
			if _, seen := position[name]; !seen {
				position[name] = len(all)
				all = append(all, mention{Name: name})
			}
			all[position[name]].Writes++
		}
	}
	slices.SortStableFunc(all, func(a, b mention) int { return b.Writes - a.Writes })
	most, _ := firstOf(all, 10)
	return most
}
