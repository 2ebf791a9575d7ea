package http

import (
	"net/http"
	"time"
)

// findingsReturnWithin is how long after its start an exporter may take to raise again what its predecessor had raised.
// Stored loops return with the past, but dropped writes have to be seen live.
const findingsReturnWithin = time.Minute

func (s *server) isLookingBack() bool { return s.LookingBack != nil && s.LookingBack() }

// seenSince is the time of the oldest write that the exporter may have seen.
func (s *server) seenSince() time.Time {
	since := s.started
	if s.Saved != nil {
		return since
	}
	for _, c := range s.Coverage() {
		if !c.Since.IsZero() && c.Since.Before(since) {
			since = c.Since
		}
	}
	return since
}

// unknownFinding answers a link, as from an alert, that has outlived the process which raised the finding.
// The link's controller parameter names the writer.
func (s *server) unknownFinding(p *page, id string) view {
	const reason = "Findings are kept in memory: a restart forgets them, and newer ones push out those that have cleared. The exporter's log has each in full."
	isStarting := s.Saved == nil && (s.isLookingBack() || !s.Ready() || p.Now.Sub(s.started) < findingsReturnWithin)
	answer := problem{page: p, status: http.StatusNotFound, header: http.Header{}}
	switch {
	case isStarting:
		p.Title = "Not known yet"
		answer.Message = "The exporter has just started, and has not raised the finding " + id + " so far. This page tries again every few seconds. " + reason
		answer.header.Set("Refresh", "3")
	case p.Controller != "":
		answer.status = http.StatusFound
		answer.header.Set("Location", p.URL("/controller", "id", p.Controller, "controller", ""))
	default:
		p.Title = "No such finding"
		answer.Message = "There is no finding " + id + ". " + reason
	}
	return answer
}
