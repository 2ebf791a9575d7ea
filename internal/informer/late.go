package informer

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// After a stall, a minute's writes arrive in a moment, and would pass for a storm. So the
// events of such a backlog are dated by the times that the API server put in managedFields.
const (
	// shortestStall is the silence after which a backlog is looked for.
	shortestStall = 5 * time.Second
	// backlogGap is the longest pause within a backlog.
	backlogGap = 2 * time.Second
	// longestCatchUp is well under the minute in which a finding clears. If a stream lags for
	// good, its writes must not be dated so far back that their findings never stay open.
	longestCatchUp = 30 * time.Second
	// mostUndated events without a stamp to believe end the search, which would otherwise slow down a real storm.
	mostUndated = 256
	// stampError covers two clocks that are each read to the second, and a batch's delay.
	stampError = 3 * time.Second
)

// serverClock tells the API server's time in ours, from the Date of its replies.
type serverClock struct {
	ahead atomic.Pointer[time.Duration]
}

// note ignores a slow reply, whose Date may be from any moment of it.
func (c *serverClock) note(reply http.Header, sent, received time.Time) {
	if date, err := http.ParseTime(reply.Get("Date")); err == nil && received.Sub(sent) < time.Second {
		c.ahead.Store(new(date.Sub(received)))
	}
}

// local returns the zero time for no stamp, and while the server's clock is unknown.
func (c *serverClock) local(stamp string) time.Time {
	at, err := time.Parse(time.RFC3339, stamp)
	if ahead := c.ahead.Load(); err == nil && ahead != nil {
		return at.Add(-*ahead)
	}
	return time.Time{}
}

// timeline dates the events of one stream.
type timeline struct {
	// arrived and dated are those of the event before.
	arrived, dated time.Time
	// resumed is when the silence before the current backlog ended, and zero outside one. late is set once a stamp has proved it.
	resumed time.Time
	late    bool
	undated int
}

// date returns when a write that has just arrived was made. stamped is called only in what may
// be a backlog, and gives the zero time if the write left none.
func (t *timeline) date(arrived time.Time, stamped func() time.Time) time.Time {
	switch gap := arrived.Sub(t.arrived); {
	case gap >= shortestStall:
		t.resumed, t.late, t.undated = arrived, false, 0
	case gap > backlogGap || arrived.Sub(t.resumed) > longestCatchUp || t.undated > mostUndated:
		t.resumed = time.Time{}
	}
	t.arrived = arrived
	if t.resumed.IsZero() {
		t.dated = arrived
		return arrived
	}
	switch stamp := stamped(); {
	// A client can send stamps of its own, as a restore does. Those from before the silence are not believed.
	case stamp.Before(t.dated.Add(-stampError)):
		if !t.late {
			t.undated++
			return arrived
		}
	case arrived.Sub(stamp) < stampError:
		t.resumed, t.dated = time.Time{}, arrived
	default:
		if t.late = true; stamp.After(t.dated) {
			t.dated = stamp
		}
	}
	return t.dated
}

// newStamp returns the newest time in an object's managedFields, if the version before did not have it.
func newStamp(oldJSON, json string) string {
	if stamp := newestStamp(json); stamp > newestStamp(oldJSON) {
		return stamp
	}
	return ""
}

func newestStamp(json string) (newest string) {
	for _, stamp := range gjson.Get(json, "metadata").Get("managedFields.#.time").Array() {
		newest = max(newest, stamp.Str)
	}
	return newest
}
