package http

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"churn-exporter/internal/model"
)

const (
	defaultLimit = 500
	maxLimit     = 10000
	// maxParameterBytes is past the longest name that Kubernetes allows.
	maxParameterBytes = 1024
)

// query is what a request asks for.
type query struct {
	model.Filter
	// limit is zero when none is given.
	limit int
	// folded names the parameters that were model.Other. No object or writer
	// has that name, so they do not filter.
	folded []string
}

// parseQuery reports every bad parameter. Pages are not strict: they pass over
// unknown ones, which chat and mail programs add to the links in alerts.
func (s *server) parseQuery(raw string, strict bool) (query, error) {
	q := query{}
	given := map[string][]string{}
	var problems []error
	for pair := range strings.SplitSeq(raw, "&") {
		values, err := url.ParseQuery(pair)
		if err != nil {
			name, _, _ := strings.Cut(pair, "=")
			problems = append(problems, fmt.Errorf("parameter %.64q: %w", name, err))
		}
		for name, value := range values {
			given[name] = append(given[name], value...)
		}
	}
	var limit string
	targets := map[string]*string{"namespace": &q.Namespace, "resource": &q.Resource, "name": &q.Name, "controller": &q.Controller, "limit": &limit}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		target := targets[name]
		value := strings.TrimSpace(given[name][0])
		switch {
		case target == nil && strict:
			problems = append(problems, fmt.Errorf("parameter %.64q is unknown: use namespace, resource, name, controller or limit", name))
		case target == nil:
		case len(given[name]) > 1:
			problems = append(problems, fmt.Errorf("parameter %q is given %d times: give it once", name, len(given[name])))
		case len(value) > maxParameterBytes || !utf8.ValidString(value):
			problems = append(problems, fmt.Errorf("parameter %q must be UTF-8 of at most %d bytes", name, maxParameterBytes))
		case value == model.Other && name != "limit" && name != "name":
			q.folded = append(q.folded, name)
		default:
			*target = value
		}
	}
	if limit != "" {
		var err error
		q.limit, err = strconv.Atoi(limit)
		if err != nil || q.limit < 1 || q.limit > maxLimit {
			problems = append(problems, fmt.Errorf("parameter \"limit\" must be a whole number from 1 to %d, not %.64q", maxLimit, limit))
		}
	}
	q.Filter = s.normalizeFilter(q.Filter)
	return q, errors.Join(problems...)
}
