package http

import (
	"cmp"
	"net/http"
	"slices"

	"churn-exporter/internal/record"
)

type wakesPage struct {
	*page
	record.Wakes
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
		record.Wakes
		Truncated bool `json:"truncated"`
	}{wakes, more > 0})
}

// filteredWakes keeps a queue whole if any of its origins passes, since its shares are of all its adds.
func (s *server) filteredWakes(filter record.Filter) record.Wakes {
	if s.Wakes == nil {
		return record.Wakes{Items: []record.Wake{}, Queues: []record.Queue{}, QueuesUnseen: "Wakes are not measured. Pass --tap.listen-address, --workqueue.metrics-url or both."}
	}
	wakes := s.Wakes()
	if filter == (record.Filter{}) {
		return wakes
	}
	fails := func(w record.Wake) bool {
		return !filter.Covers(w.Group, w.Resource, w.Namespace) || !filter.CoversController(w.Writer) && !filter.CoversController(w.Watcher) ||
			filter.Name != "" && !slices.Contains(w.Examples, record.Namespaced(w.Namespace, filter.Name))
	}
	wakes.Items = slices.DeleteFunc(slices.Clone(wakes.Items), fails)
	wakes.Queues = slices.DeleteFunc(slices.Clone(wakes.Queues), func(q record.Queue) bool {
		return filter != record.Filter{Controller: q.Name} && !slices.ContainsFunc(q.Origins, func(o record.QueueShare) bool { return o.Wake != nil && !fails(*o.Wake) })
	})
	return wakes
}
