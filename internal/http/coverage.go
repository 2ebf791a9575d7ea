package http

import (
	"net/http"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

type coveragePage struct {
	*page
	States  []stateCount
	Objects int
	Evicted int
	Errors  []watchError
	// Grant is nil if nothing is forbidden.
	Grant *grant
	// ChartValues is what the Helm chart needs to grant the forbidden groups.
	ChartValues string
	Rows        []model.Coverage
	More        int
}

func (coveragePage) template() string { return "coverage.html" }

type stateCount struct {
	State model.State
	Count int
}

// watchError is one error, and the resources that it keeps from being watched.
type watchError struct {
	State  model.State
	Reason string
	// Resources names the first few of Count.
	Resources []string
	Count     int
}

func (s *server) coverageOf(resource string) []model.Coverage {
	var found []model.Coverage
	for _, c := range s.Coverage() {
		if (model.Filter{Resource: resource}).CoversResource(c.Group, c.Resource) {
			found = append(found, c)
		}
	}
	return found
}

func (s *server) coverage(p *page, _ *http.Request) view {
	p.Title = "Coverage"
	if s.Saved != nil {
		return savedPage{p}
	}
	p.Filterable = true
	v := coveragePage{page: p}
	byState := map[model.State][]model.Coverage{}
	for _, c := range s.coverageOf(p.Resource) {
		byState[c.State] = append(byState[c.State], c)
		v.Objects += c.Objects
		v.Evicted += c.Evicted
	}
	var worstFirst []model.Coverage
	for _, state := range []model.State{model.Failing, model.Forbidden, model.Syncing, model.Watching} {
		v.States = append(v.States, stateCount{state, len(byState[state])})
		worstFirst = append(worstFirst, byState[state]...)
	}
	slices.Reverse(v.States)
	v.Rows, v.More = firstOf(worstFirst, p.rows(200))
	v.Errors = groupErrors(slices.Concat(byState[model.Failing], byState[model.Forbidden]))
	v.Grant = newGrant(byState[model.Forbidden])
	v.ChartValues = chartValues(s.Coverage())
	return v
}

// groupErrors gives each error once, in the words of the first resource that has it.
func groupErrors(unwatched []model.Coverage) []watchError {
	const mostErrors = 20
	var groups []watchError
	for _, c := range unwatched {
		at := slices.IndexFunc(groups, func(e watchError) bool {
			// Each refusal names its own resource, but they all have one remedy.
			return e.State == c.State && (c.State == model.Forbidden || rootCause(e.Reason) == rootCause(c.Reason))
		})
		if at < 0 {
			at = len(groups)
			groups = append(groups, watchError{State: c.State, Reason: c.Reason})
		}
		group := &groups[at]
		group.Count++
		if group.Count <= namedResources {
			group.Resources = append(group.Resources, model.Qualified(c.Group, c.Resource))
		}
	}
	// Filtering by resource shows the rest.
	shown, _ := firstOf(groups, mostErrors)
	return shown
}

// rootCause returns the innermost part of a wrapped error, such as "connection refused", which names no resource.
func rootCause(reason string) string {
	parts := strings.Split(reason, ": ")
	return parts[len(parts)-1]
}
