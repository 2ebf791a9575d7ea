package request

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// Status is how the API server answered a request.
type Status struct {
	Code int
	// Reason, Cause and Field come from the Status object in the response, and are empty without one.
	Reason, Cause, Field string
}

// ParseStatus reads a metav1.Status, which may be absent. The result does not share its memory.
func ParseStatus(code int, status rawjson.Value) Status {
	cause := status.Get("details").Get("causes").First()
	s := Status{
		Code:   code,
		Reason: status.CloneText("reason"),
		Cause:  cause.CloneText("reason"),
		Field:  cause.CloneText("field"),
	}
	// Like client-go, go by the message where a log or a server has left out the cause.
	if s.Cause == "" && strings.Contains(status.Get("message").Text(), "Too large resource version") {
		s.Cause = versionTooLarge
	}
	return s
}

// versionTooLarge is the cause of a 504 for a read at a version that the server has not reached.
const versionTooLarge = "ResourceVersionTooLarge"

// SetStatus records whether the request was refused, or created an object.
// It returns false if the server, not the client, was at fault. Leave such a request out.
func (q *Request) SetStatus(s Status) bool {
	// A disruption budget answers 429 with a Status object. API priority and fairness answers 429 in plain text.
	isBlockedEviction := s.Code == http.StatusTooManyRequests && q.Subresource == "eviction" && cmp.Or(s.Reason, s.Cause) != ""
	if s.isServerFault() && !isBlockedEviction {
		return false
	}
	q.Created = s.Code == http.StatusCreated && q.Subresource == ""
	if s.Code >= http.StatusBadRequest {
		q.Refusal = strconv.Itoa(s.Code) + " " + cmp.Or(s.Reason, http.StatusText(s.Code))
		q.Cause = s.Cause
		q.Field = s.Field
	}
	return true
}

// isServerFault reports whether a status says nothing about the request itself:
// it got no answer, met a server error, was throttled, or was not authenticated.
func (s Status) isServerFault() bool {
	isAnswered := s.Code >= http.StatusOK || s.Code == http.StatusSwitchingProtocols
	isServerError := s.Code >= http.StatusInternalServerError && s.Cause != versionTooLarge
	return !isAnswered || isServerError || s.Code == http.StatusTooManyRequests || s.Code == http.StatusUnauthorized
}
