package request

import (
	"cmp"
	"net/http"
	"strconv"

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
	return Status{
		Code:   code,
		Reason: status.CloneText("reason"),
		Cause:  cause.CloneText("reason"),
		Field:  cause.CloneText("field"),
	}
}

// SetStatus records whether the request was refused, or created an object.
// It returns false if the server, not the client, was at fault. Leave such a request out.
func (q *Request) SetStatus(s Status) bool {
	// A disruption budget answers 429 with a Status object. API priority and fairness answers 429 in plain text.
	isBlockedEviction := s.Code == http.StatusTooManyRequests && q.Subresource == "eviction" && cmp.Or(s.Reason, s.Cause) != ""
	if isServerFault(s.Code) && !isBlockedEviction {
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

// isServerFault reports whether a code says nothing about the request itself:
// it got no answer, met a server error, was throttled, or was not authenticated.
func isServerFault(code int) bool {
	isAnswered := code >= http.StatusOK || code == http.StatusSwitchingProtocols
	return !isAnswered || code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusUnauthorized
}
