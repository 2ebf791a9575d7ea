package http

import (
	"cmp"
	"net/http"
	"slices"

	"churn-exporter/internal/model"
)

type wakesPage struct {
	*page
	model.Wakes
	// Measured is false with neither the tap nor a metrics URL.
	Measured bool
}

func (wakesPage) template() string { return "wakes.html" }

// Percent is a share of a queue's adds, for a label and a bar's width.
func (wakesPage) Percent(share float64) int { return int(100*share + 0.5) }

func (s *server) wakes(p *page, _ *http.Request) view {
	p.Title, p.Filterable = "Wakes", s.Wakes != nil
	return wakesPage{p, s.filteredWakes(p.Filter), s.Wakes != nil}
}

func (s *server) wakesAPI(w http.ResponseWriter, r *http.Request) {
	q, err := s.parseQuery(r.URL.RawQuery, true)
	if err != nil {
		s.reply(w, http.StatusBadRequest, apiError{err.Error()})
		return
	}
	wakes := s.filteredWakes(q.Filter)
	var more int
	wakes.Items, more = firstOf(wakes.Items, cmp.Or(q.limit, defaultLimit))
	s.reply(w, http.StatusOK, struct {
		model.Wakes
		Truncated bool `json:"truncated"`
	}{wakes, more > 0})
}

// filteredWakes keeps a queue whole if any of its origins passes, since its shares are of all its adds.
func (s *server) filteredWakes(filter model.Filter) model.Wakes {
	if s.Wakes == nil {
		return model.Wakes{Items: []model.Wake{}, Queues: []model.Queue{}, QueuesUnseen: "Wakes are not measured. Pass --tap.listen-address, --workqueue.metrics-url or both."}
	}
	wakes := s.Wakes()
	if filter == (model.Filter{}) {
		return wakes
	}
	fails := func(w model.Wake) bool {
		return !filter.Covers(w.Group, w.Resource, w.Namespace) || !filter.CoversController(w.Writer) && !filter.CoversController(w.Watcher) ||
			filter.Name != "" && !slices.Contains(w.Examples, model.Namespaced(w.Namespace, filter.Name))
	}
	wakes.Items = slices.DeleteFunc(slices.Clone(wakes.Items), fails)
	wakes.Queues = slices.DeleteFunc(slices.Clone(wakes.Queues), func(q model.Queue) bool {
		return filter != model.Filter{Controller: q.Name} && !slices.ContainsFunc(q.Origins, func(o model.QueueShare) bool { return o.Wake != nil && !fails(*o.Wake) })
	})
	return wakes
}
