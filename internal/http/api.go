package http

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"

	"churn-exporter/internal/model"
)

type list[T model.Finding | model.Hotspot | *model.Write] struct {
	Items []T `json:"items"`
	// Truncated is true when the limit left items out.
	Truncated bool `json:"truncated"`
}

type apiError struct {
	Error string `json:"error"`
}

func (s *server) routeAPI(router chi.Router) {
	router.Get("/findings", listHandler(s, func(q query) []model.Finding { return s.State.Findings(q.Filter) }))
	router.Get("/cleared", listHandler(s, func(q query) []model.Finding { return s.State.Cleared(q.Filter) }))
	router.Get("/accepted", listHandler(s, func(q query) []model.Finding { return s.State.Accepted(q.Filter) }))
	router.Get("/hotspots", listHandler(s, func(q query) []model.Hotspot { return s.State.Hotspots(q.Filter) }))
	router.Get("/writes", listHandler(s, func(q query) []*model.Write { return s.State.Writes(q.Filter, q.limit+1) }))
	router.Get("/overwrites", listHandler(s, func(q query) []*model.Write { return s.State.Overwrites(q.Filter, q.limit+1) }))
	router.Get("/wakes", s.wakesAPI)
	router.Get("/storage", s.storageAPI)
	router.Get("/status", s.status)
	router.Get("/feed", s.feed)
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		s.reply(w, http.StatusNotFound, apiError{"no such route: use /api/v1/findings, /api/v1/cleared, /api/v1/accepted, /api/v1/hotspots, /api/v1/wakes, /api/v1/storage, /api/v1/status, /api/v1/feed, /api/v1/writes or /api/v1/overwrites"})
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", "GET, HEAD")
		s.reply(w, http.StatusMethodNotAllowed, apiError{fmt.Sprintf("method %s is not allowed: the API is read-only", r.Method)})
	})
}

func listHandler[T model.Finding | model.Hotspot | *model.Write](s *server, find func(query) []T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q, err := s.parseQuery(r.URL.RawQuery, true)
		if err != nil {
			s.reply(w, http.StatusBadRequest, apiError{err.Error()})
			return
		}
		q.limit = cmp.Or(q.limit, defaultLimit)
		items, more := firstOf(find(q), q.limit)
		s.reply(w, http.StatusOK, list[T]{Items: items, Truncated: more > 0})
	}
}

func (s *server) reply(w http.ResponseWriter, status int, body any) {
	text, err := json.Marshal(body)
	if err != nil {
		s.fail(w, err)
		return
	}
	send(w, status, "application/json", append(text, '\n'))
}

// firstOf returns at most limit items, and how many it left out.
func firstOf[T any](items []T, limit int) (first []T, more int) {
	kept := min(len(items), limit)
	return items[:kept], len(items) - kept
}
