package http

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

func (s *server) feed(w http.ResponseWriter, r *http.Request) {
	filters := slices.DeleteFunc(strings.Split(r.URL.RawQuery, "&"), func(pair string) bool { return strings.HasPrefix(pair, "cursor=") })
	q, err := s.parseQuery(strings.Join(filters, "&"), true)
	if err == nil && (q.Controller != "" || q.limit != 0) {
		err = errors.New("this route takes only namespace, resource, name and cursor")
	}
	var batch model.Batch
	if err == nil {
		ctx, cancel := context.WithTimeout(r.Context(), feedWait)
		defer cancel()
		batch, err = s.State.Follow(ctx, q.Filter, r.URL.Query().Get("cursor"))
	}
	switch {
	case errors.Is(err, model.ErrTooManyReaders):
		s.reply(w, http.StatusTooManyRequests, apiError{err.Error()})
	case err != nil:
		s.reply(w, http.StatusBadRequest, apiError{err.Error()})
	default:
		s.reply(w, http.StatusOK, batch)
	}
}
