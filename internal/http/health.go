package http

import (
	"cmp"

	"churn-exporter/internal/model"
)

// The words in the header.
const (
	statusLive        = "Live"
	statusStarting    = "Starting"
	statusPartial     = "Partial"
	statusNotWatching = "Not watching"
)

// watchHealth says how much of the cluster is watched now. Every page shows it, since none can be trusted without it.
type watchHealth struct {
	Status     string
	IsStarting bool
	// Unwatched names the first of the UnwatchedCount resources that are not watched, and Reason is why the first is not.
	Unwatched      []string
	UnwatchedCount int
	Reason         string
	// Unavailable lists the APIs whose resources are unknown.
	Unavailable []string
	// ConfigError is why the latest --config is not in use.
	ConfigError error
}

// WatchesNothing is true when no watch works.
func (h watchHealth) WatchesNothing() bool { return h.Status == statusNotWatching }

// namedResources is how many resources a message names before it counts the rest.
const namedResources = 5

func (s *server) watchHealth() watchHealth {
	if s.Saved != nil {
		return watchHealth{}
	}
	h := watchHealth{Status: statusLive, IsStarting: !s.Ready()}
	if s.Unavailable != nil {
		h.Unavailable = s.Unavailable()
	}
	if s.ConfigError != nil {
		h.ConfigError = s.ConfigError()
	}
	watched := 0
	for _, c := range s.Coverage() {
		isWatchedInSomeNamespaces := c.State == model.Forbidden && c.DeniedIn != nil && c.Objects > 0
		if c.State == model.Watching || isWatchedInSomeNamespaces {
			watched++
		}
		isOnFirstList := c.State == model.Syncing && h.IsStarting
		if c.State == model.Watching || isOnFirstList {
			continue
		}
		h.UnwatchedCount++
		if h.UnwatchedCount <= namedResources {
			h.Unwatched = append(h.Unwatched, model.Qualified(c.Group, c.Resource)+" ("+string(c.State)+")")
		}
		h.Reason = cmp.Or(h.Reason, c.Reason)
	}
	switch {
	case h.IsStarting:
		h.Status = statusStarting
	case watched == 0 && !s.Tap:
		h.Status = statusNotWatching
	case h.UnwatchedCount > 0 || h.Unavailable != nil:
		h.Status = statusPartial
	}
	return h
}
