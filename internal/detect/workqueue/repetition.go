package workqueue

import (
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// series is one controller's requests with one verb to one resource. A LIST's selector does not count: it often names the object of the pass.
type series struct {
	pattern                           model.Pattern
	controller, verb, group, resource string
}

// seriesOf is the zero value for a request that the patterns about writes judge.
func seriesOf(r model.Request) series {
	s := series{controller: r.Controller, verb: r.Verb, group: r.Group, resource: r.Resource}
	switch {
	case r.Outcome == model.Read:
		s.pattern = model.ReadLoop
	case r.IsEvent() && r.Verb == "patch":
		// A recorder sends the same Event again as a higher count. For a cluster that is normal churn.
		s.pattern = model.RecreateLoop
	default:
		return series{}
	}
	return s
}

// repetitions takes requests in order of time.
func repetitions(requests []request) (all []model.Repetition) {
	type member struct {
		series
		namespace, name string
	}
	index := map[series]int{}
	times := map[member][]time.Time{}
	for _, r := range requests {
		if r.series == (series{}) {
			continue
		}
		i, known := index[r.series]
		if !known {
			i = len(all)
			index[r.series] = i
			all = append(all, model.Repetition{
				Pattern: r.pattern, Controller: r.controller, Verb: r.verb, Object: model.Object{Group: r.group, Resource: r.resource, Namespace: r.namespace},
			})
		}
		rep := &all[i]
		m := member{r.series, r.namespace, r.name}
		rep.Times = append(rep.Times, r.at)
		times[m] = append(times[m], r.at)
		if len(times[m]) == 1 {
			rep.Objects++
		}
		if rep.Namespace != r.namespace {
			rep.Namespace = ""
		}
		if len(times[m]) > len(rep.Busiest) {
			rep.Busiest = times[m]
			rep.Name = r.name
		}
	}
	// A single request is no repetition.
	return slices.DeleteFunc(all, func(rep model.Repetition) bool { return len(rep.Times) == 1 })
}
