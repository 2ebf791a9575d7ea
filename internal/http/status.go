package http

import (
	"net/http"
	"slices"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// Scope says what the exporter was told to watch.
type Scope interface {
	// Selects reports whether a namespace is watched.
	Selects(namespace string) bool
	// NarrowsResources reports whether resources have been named or excluded.
	NarrowsResources() bool
	// Resolve returns the qualified resources that a kind, a plural or a short name stands for.
	Resolve(name string) []string
}

// status lets a client tell a quiet cluster from one that is not watched.
func (s *server) status(w http.ResponseWriter, r *http.Request) {
	q, err := s.parseQuery(r.URL.RawQuery, true)
	if err != nil {
		s.reply(w, http.StatusBadRequest, apiError{err.Error()})
		return
	}
	status := model.Status{
		Version: s.Version, Ready: s.Ready(), UptimeSeconds: int(s.Now().Sub(s.started).Seconds()), Admission: s.Admission, Tap: s.Tap,
		Resources: []model.ResourceStatus{},
	}
	status.LookingBack = s.isLookingBack()
	status.ReachSeconds = report.ReachOf(s.coverageOf(q.Resource), s.Now())
	if s.Scope != nil {
		status.NamespaceExcluded = q.Namespace != "" && !s.Scope.Selects(q.Namespace)
	}
	if s.Unavailable != nil {
		status.Unavailable = s.Unavailable()
	}
	if s.ConfigError != nil {
		if err := s.ConfigError(); err != nil {
			status.ConfigError = err.Error()
		}
	}
	for _, c := range s.coverageOf(q.Resource) {
		name := model.Qualified(c.Group, c.Resource)
		status.SomeNamespaces = status.SomeNamespaces || c.Namespaced && !c.ClusterWide
		isDeniedOnlyElsewhere := q.Namespace != "" && len(c.DeniedIn) > 0 && !slices.Contains(c.DeniedIn, q.Namespace)
		if c.State == model.Forbidden && isDeniedOnlyElsewhere {
			c.State = model.Watching
			c.Reason = ""
		}
		status.Resources = append(status.Resources, model.ResourceStatus{Name: name, Namespaced: c.Namespaced, State: c.State, Reason: c.Reason, Gaps: c.Gaps})
	}
	s.reply(w, http.StatusOK, status)
}

// feedWait is under the time that the listener allows for a drain. Short replies also pass proxies that buffer.
const feedWait = 2 * time.Second
