package http

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"churn-exporter/internal/model"
)

type coveragePage struct {
	*page
	States  []stateCount
	Objects int
	Evicted int
	Grants  []grant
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

// grant holds the rules for a Role in each of Namespaces or, without any, for a ClusterRole.
type grant struct {
	Namespaces []string
	Rules      string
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
	if p.Title, p.Filterable = "Coverage", s.Saved == nil; s.Saved != nil {
		return savedPage{p}
	}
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
	v.Grants, v.ChartValues = grants(byState[model.Forbidden]), chartValues(s.Coverage())
	return v
}

func grants(forbidden []model.Coverage) []grant {
	// The key is the namespaces, whose names hold no space.
	resources := map[string]map[string][]string{}
	for _, c := range forbidden {
		where := strings.Join(slices.Sorted(slices.Values(c.DeniedIn)), " ")
		if resources[where] == nil {
			resources[where] = map[string][]string{}
		}
		resources[where][c.Group] = append(resources[where][c.Group], c.Resource)
	}
	var all []grant
	for _, where := range slices.Sorted(maps.Keys(resources)) {
		var rules []string
		for _, group := range slices.Sorted(maps.Keys(resources[where])) {
			rules = append(rules, fmt.Sprintf("- apiGroups: [%q]\n  resources: %s\n  verbs: [\"list\", \"watch\"]", group, flowList(resources[where][group])))
		}
		all = append(all, grant{Namespaces: strings.Fields(where), Rules: strings.Join(rules, "\n")})
	}
	return all
}

// chartValues grants what is forbidden. Helm replaces a list and does not add to it, so the
// groups include those that are watched now, lest the new values take them away.
func chartValues(all []model.Coverage) string {
	var optIns, groups []string
	lacksGroup := false
	for _, c := range all {
		isForbidden := c.State == model.Forbidden
		switch {
		case c.Group == "" && isForbidden && (c.Resource == "secrets" || c.Resource == "events"):
			optIns = append(optIns, "  "+c.Resource+": true")
		case c.Group != "" && (isForbidden || model.IsCustomGroup(c.Group)):
			groups, lacksGroup = append(groups, c.Group), lacksGroup || isForbidden
		}
	}
	var lines []string
	if optIns != nil {
		lines = append([]string{"watch:"}, optIns...)
	}
	if lacksGroup {
		lines = append(lines, "rbac:", "  extraGroups: "+flowList(slices.Compact(slices.Sorted(slices.Values(groups)))))
	}
	return strings.Join(lines, "\n")
}

func flowList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
