package http

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

const storageNeedsCluster = "Saved input does not show which objects a cluster holds. Its hotspots give the bytes that each writer stores."

type storagePage struct {
	*page
	report.Storage
}

func (storagePage) template() string { return "storage.html" }

// Sentences is the answer, with its writers in bold.
func (v storagePage) Sentences() (sentences [][]phrase) {
	for _, answer := range v.Answers() {
		sentences = append(sentences, emphasize(answer.Text, nil, []string{answer.Controller}))
	}
	return sentences
}

// Share formats a part of the old revisions.
func (v storagePage) Share(bytes int) string {
	if 100*bytes < v.RevisionsTotal.Bytes {
		return "<1%"
	}
	return fmt.Sprintf("%d%%", share(bytes, v.RevisionsTotal.Bytes))
}

// Named describes a controller of which only the name is known.
func (v storagePage) Named(controller string) model.Identity {
	return v.directory.Identify(model.Identity{Controller: controller})
}

func (s *server) storage(p *page, _ *http.Request) view {
	const shownRows = 10
	if s.Census == nil {
		return p.problem(http.StatusNotImplemented, "Storage needs a cluster", storageNeedsCluster)
	}
	p.Title = "Storage"
	p.Filterable = true
	return storagePage{p, report.Storage{Storage: s.storageOf(p.Filter, p.rows(shownRows))}}
}

func (s *server) storageAPI(w http.ResponseWriter, r *http.Request) {
	q, err := s.parseQuery(r.URL.RawQuery, true)
	switch {
	case err != nil:
		s.reply(w, http.StatusBadRequest, apiError{err.Error()})
	case s.Census == nil:
		s.reply(w, http.StatusNotImplemented, apiError{storageNeedsCluster})
	default:
		s.reply(w, http.StatusOK, s.storageOf(q.Filter, cmp.Or(q.limit, defaultLimit)))
	}
}

// storageOf cuts each list to the limit, once the totals have been taken.
func (s *server) storageOf(filter model.Filter, limit int) model.Storage {
	filter.Directory = s.State
	now := s.Now()
	storage := model.Storage{Census: s.Census(filter, now), Revisions: s.State.Revisions(filter, now), Unseen: s.unseen()}
	storage.RevisionSeconds = scaleToOnePeriod(storage.Revisions, report.ReachOf(s.Coverage(), now))
	for _, h := range storage.Revisions {
		storage.RevisionsTotal = storage.RevisionsTotal.Plus(h.Amount)
	}
	mostGained := 0
	for _, h := range storage.Objects {
		if h.Growth.Bytes > mostGained {
			mostGained = h.Growth.Bytes
			storage.FastestGrowing = &h
		}
	}
	storage.Truncated = max(len(storage.Objects), len(storage.Revisions)) > limit
	storage.Objects, _ = firstOf(storage.Objects, limit)
	storage.Revisions, _ = firstOf(storage.Revisions, limit)
	return storage
}

// scaleToOnePeriod makes old revisions comparable, sorts them again, and returns the seconds that they now cover.
// The busier a resource is, the less of its past the API server remembers. Unscaled, the busiest would be undercounted most.
func scaleToOnePeriod(revisions []model.Holding, reach report.Reach) (period int) {
	// A shorter sample is too small to scale up. A smaller shortfall may only mean that a first list ended later.
	const leastSeconds = 30
	period = int(min(reach.Longest(), model.CompactionPeriod).Seconds())
	for i := range revisions {
		h := &revisions[i]
		seen, isWatched := reach[model.Qualified(h.Group, h.Resource)]
		if !isWatched || seen < leastSeconds || seen > period-leastSeconds {
			continue
		}
		h.SeenSeconds = seen
		h.Count = h.Count * period / seen
		h.Bytes = h.Bytes * period / seen
	}
	model.SortHoldings(revisions)
	return period
}

// unseen names what etcd may hold that is not watched. Events and Secrets come first, as they are often the most.
func (s *server) unseen() []string {
	coverage := s.Coverage()
	unseen := []string{}
	for _, resource := range []string{"events", "secrets"} {
		isSelected := slices.ContainsFunc(coverage, func(c model.Coverage) bool { return c.Resource == resource && c.Group == "" })
		if !isSelected {
			unseen = append(unseen, resource)
		}
	}
	if slices.ContainsFunc(coverage, func(c model.Coverage) bool { return c.Namespaced && !c.ClusterWide }) {
		unseen = append(unseen, "the namespaces that are not watched")
	}
	if s.Scope != nil && s.Scope.NarrowsResources() {
		unseen = append(unseen, "the resources that are not selected")
	}
	for _, c := range coverage {
		if c.State != model.Watching {
			unseen = append(unseen, fmt.Sprintf("%s (%s)", model.Qualified(c.Group, c.Resource), c.State))
		}
	}
	if s.Unavailable != nil {
		unseen = append(unseen, s.Unavailable()...)
	}
	return unseen
}
