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
	// Busy holds the queues that had adds, those with a finding first. Idle names the rest.
	Busy []queueView
	Idle []string
	// Findings holds the wake-storms that belong to none of those queues.
	Findings findingList
	// Measured is false with neither the tap nor a metrics URL.
	Measured bool
}

type queueView struct {
	model.Queue
	Findings findingList
}

func (wakesPage) template() string { return "wakes.html" }

// Percent is a share of a queue's adds, for a label and a bar's width.
func (wakesPage) Percent(share float64) int { return int(100*share + 0.5) }

func (s *server) wakes(p *page, _ *http.Request) view {
	p.Title = "Wakes"
	p.Filterable = s.Wakes != nil
	v := wakesPage{page: p, Wakes: s.filteredWakes(p.Filter), Measured: s.Wakes != nil}
	storms := slices.DeleteFunc(s.State.Findings(p.Filter), func(f model.Finding) bool { return f.Storm == nil })
	var withFindings, without []queueView
	for _, q := range v.Queues {
		isOfQueue := func(f model.Finding) bool { return f.Storm.Queue == q.Name }
		own := slices.DeleteFunc(slices.Clone(storms), func(f model.Finding) bool { return !isOfQueue(f) })
		storms = slices.DeleteFunc(storms, isOfQueue)
		queue := queueView{Queue: q, Findings: newFindingList(p, own, p.rows(5))}
		switch {
		case len(own) > 0:
			withFindings = append(withFindings, queue)
		case len(q.Origins) > 0:
			without = append(without, queue)
		default:
			v.Idle = append(v.Idle, q.Name)
		}
	}
	v.Busy = slices.Concat(withFindings, without)
	v.Findings = newFindingList(p, storms, p.rows(5))
	return v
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

// filteredWakes returns the wakes that pass a filter. It keeps a queue whole if any of its origins passes, since its shares are of all its adds.
func (s *server) filteredWakes(filter model.Filter) model.Wakes {
	if s.Wakes == nil {
		return model.Wakes{Items: []model.Wake{}, Queues: []model.Queue{}, QueuesUnseen: "Wakes are not measured. Pass --tap.listen-address, --workqueue.metrics-url or both."}
	}
	wakes := s.Wakes()
	if filter == (model.Filter{}) {
		return wakes
	}
	passes := func(w model.Wake) bool {
		hasController := filter.Controller == "" || filter.Controller == w.Writer || filter.Controller == w.Watcher
		hasName := filter.Name == "" || slices.Contains(w.Examples, model.Namespaced(w.Namespace, filter.Name))
		return hasController && hasName && filter.Covers(w.Group, w.Resource, w.Namespace)
	}
	wakes.Items = slices.DeleteFunc(slices.Clone(wakes.Items), func(w model.Wake) bool { return !passes(w) })
	wakes.Queues = slices.DeleteFunc(slices.Clone(wakes.Queues), func(q model.Queue) bool {
		// Without the tap, a controller goes by the name of its queue.
		isNamed := filter.Controller == q.Name && filter.Namespace+filter.Resource+filter.Name == ""
		return !isNamed && !slices.ContainsFunc(q.Origins, func(o model.QueueShare) bool { return o.Wake != nil && passes(*o.Wake) })
	})
	return wakes
}
