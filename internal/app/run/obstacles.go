package run

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

const (
	// A request that is sent again between minRetryPause and maxRetryPause later is a retry. A shorter pause may
	// be one pass over many objects, and a longer one a periodic check. controller-runtime retries after 10 s.
	minRetryPause = 5 * time.Second
	maxRetryPause = 12 * time.Second
	// minFailures tells a command that is stuck from one that met a passing error, or tested whether it has a right.
	minFailures = 3
	// stallAfter is how long a LIST must have been waiting, when its command is stopped, to count as stalled.
	stallAfter = 5 * time.Second

	// builtInAPI is a group and version that every cluster serves.
	builtInAPI = "apps/v1"
)

// obstacles follows the requests that may keep a command from doing its work.
type obstacles struct {
	// byRequest holds the requests that have not succeeded since they last failed, and all discovery of one API version.
	byRequest map[string]obstacle
	// hasSucceeded is true once any request for an object has had a proper answer.
	hasSucceeded bool
	// allowsMissingAPIs turns off the rules about discovery and 404s.
	allowsMissingAPIs bool
}

// obstacle is one request that may be sent many times.
type obstacle struct {
	latest   model.Request
	attempts int
	retries  int
	// lastRetry is the time of the latest retry, or of the first attempt.
	lastRetry time.Time
	// isLate is true if the first attempt came well after the command had begun, so it may itself be a retry.
	isLate bool
}

func describeCollection(o model.Object) string {
	resource := model.Qualified(o.Group, o.Resource)
	if o.Namespace == "" {
		return resource
	}
	return resource + " in " + o.Namespace
}

func describeRequest(r model.Request) string {
	if r.Discovery != "" {
		return "discovery of " + r.Discovery
	}
	return r.Verb + " " + describeCollection(r.Object)
}

func describeCode(code int) string {
	if code == 0 {
		return "got no answer"
	}
	return fmt.Sprintf("was answered %d %s", code, http.StatusText(code))
}

func fillsCache(r model.Request) bool { return r.Verb == "list" || r.Verb == "watch" }

// isFailure reports whether a request failed for a reason that is outside the command's logic.
func isFailure(r model.Request) bool {
	switch r.Code {
	case 0, http.StatusUnauthorized, http.StatusForbidden:
		return true
	case http.StatusTooManyRequests:
		// An eviction that a disruption budget refuses has had a proper answer.
		return r.Outcome != model.Refused
	case http.StatusNotFound:
		return fillsCache(r) || r.Discovery != ""
	}
	return r.Code >= http.StatusInternalServerError
}

// observe takes a request of a start that began at the given time.
func (o *obstacles) observe(r model.Request, began time.Time) {
	isAboutMissingAPI := r.Discovery != "" || r.Code == http.StatusNotFound && fillsCache(r)
	switch {
	case isAboutMissingAPI && o.allowsMissingAPIs:
	case r.Discovery != "":
		// Discovery that succeeds counts too: the version may be served, and the wanted kind be missing from it.
		o.addAttempt(r, began)
	case r.Resource == "":
	case isFailure(r):
		o.addAttempt(r, began)
	case r.Verb == "list" && r.Duration >= stallAfter:
		// It may have been cut off by the end of the start, which errAt decides.
		o.hasSucceeded = true
		o.addAttempt(r, began)
	default:
		o.hasSucceeded = true
		delete(o.byRequest, describeRequest(r))
		if r.Outcome.IsWrite() {
			// A command that writes is working, so the APIs that it has looked for so far are optional.
			maps.DeleteFunc(o.byRequest, func(_ string, old obstacle) bool { return old.isAboutMissingAPI() })
		}
	}
}

func (o *obstacles) addAttempt(r model.Request, began time.Time) {
	key := describeRequest(r)
	current, isKnown := o.byRequest[key]
	if !isKnown && len(o.byRequest) >= maxNames {
		return
	}
	if !isKnown || isFailure(r) != isFailure(current.latest) {
		current = obstacle{lastRetry: r.Time, isLate: r.Time.Sub(began) >= minRetryPause}
	}
	current.latest = r
	current.attempts++
	if pause := r.Time.Sub(current.lastRetry); pause > maxRetryPause {
		current.retries = 0
		current.lastRetry = r.Time
	} else if pause >= minRetryPause {
		current.retries++
		current.lastRetry = r.Time
	}
	o.byRequest[key] = current
}

func (b obstacle) isAboutMissingAPI() bool {
	return b.latest.Discovery != "" || b.latest.Code == http.StatusNotFound
}

// holdsUpStart is true for a request that a controller cannot start without. The filter's
// exclusions, a GET and a write are not among those, although a write may fail the run later.
func (o *obstacles) holdsUpStart(b obstacle) bool {
	r := b.latest
	if r.Discovery == "" {
		return isFailure(r) && fillsCache(r) && r.Outcome != model.Passed
	}
	// A client that keeps discovering a built-in API is refreshing them all, and misses none in particular.
	isRefreshingAll := o.byRequest["discovery of "+builtInAPI].retries > 0
	return r.Code == http.StatusNotFound || !isRefreshingAll
}

// isRetriedInVain reports whether the command keeps coming back to a request. One retry is enough for a 404, which does not pass by itself.
func (o *obstacles) isRetriedInVain(b obstacle) bool {
	needed := 2
	if b.latest.Code == http.StatusNotFound {
		needed = 1
	}
	return o.holdsUpStart(b) && b.retries >= needed
}

func (o *obstacles) isBlocked() bool {
	for _, b := range o.byRequest {
		if o.isRetriedInVain(b) {
			return true
		}
	}
	return false
}

// awaitsRetry reports whether a retry may still come that would show the command to be blocked.
func (o *obstacles) awaitsRetry(now time.Time) bool {
	for _, b := range o.byRequest {
		isSuspect := isFailure(b.latest) || b.retries > 0 || b.isLate
		if isSuspect && o.holdsUpStart(b) && now.Sub(b.lastRetry) < maxRetryPause {
			return !o.isBlocked()
		}
	}
	return false
}

// errAt names a request that kept the command from working until the given end of its start, or returns nil.
func (o *obstacles) errAt(end time.Time) error {
	for _, key := range slices.Sorted(maps.Keys(o.byRequest)) {
		b := o.byRequest[key]
		r := b.latest
		isStalled := fillsCache(r) && end.Sub(r.Time) >= stallAfter && r.Time.Add(r.Duration).After(end)
		// A controller may do without a GET, and without an API that it only tries for each object.
		isNeeded := r.Verb != "get" && r.Outcome != model.Passed && r.Code != http.StatusNotFound
		keepsFailing := isFailure(r) && (!o.hasSucceeded || isNeeded && b.attempts >= minFailures)
		switch {
		case isStalled:
			return fmt.Errorf("%s had stalled for %s", key, end.Sub(r.Time).Round(time.Second))
		case o.isRetriedInVain(b) && !isFailure(r):
			return fmt.Errorf("it keeps asking for %s, as a controller does whose kind is missing there; %s", key, missingAPIHint)
		case (o.isRetriedInVain(b) || keepsFailing) && r.Code == http.StatusNotFound:
			return fmt.Errorf("to the end, %s %s; %s", key, describeCode(r.Code), missingAPIHint)
		case o.isRetriedInVain(b) || keepsFailing:
			return fmt.Errorf("to the end, %s %s", key, describeCode(r.Code))
		}
	}
	return nil
}

const missingAPIHint = "install its CRD or, if that API is optional, say with --ready when the command works"
