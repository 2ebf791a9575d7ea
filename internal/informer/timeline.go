package informer

import (
	"net/http"
	"sync/atomic"
	"time"

	"churn-exporter/internal/lib/rawjson"
)

// After a stall, a minute's writes arrive in a moment, and would pass for a storm. So the
// events of such a backlog are dated by the times that the API server put in managedFields.
const (
	// shortestStall is the silence after which a backlog is looked for.
	shortestStall = 5 * time.Second
	// backlogGap is the longest pause within a backlog.
	backlogGap = 2 * time.Second
	// longestCatchUp is well under the minute in which a finding clears. If a stream lags
	// permanently, its writes must not be dated so far back that their findings never stay open.
	longestCatchUp = 30 * time.Second
	// After maxUndated events without a usable stamp, stamps are no longer looked for, as that would slow down a real storm.
	maxUndated = 256
	// stampError covers two clocks that are each read to the second, and a batch's delay.
	stampError = 3 * time.Second
)

// serverClock converts the API server's time to the local clock, using the Date header of its replies.
type serverClock struct {
	ahead atomic.Pointer[time.Duration]
}

// note measures the offset between the clocks. It ignores a slow reply, whose Date may have been set at any time during the wait.
func (c *serverClock) note(reply http.Header, sent, received time.Time) {
	date, err := http.ParseTime(reply.Get("Date"))
	if err == nil && received.Sub(sent) < time.Second {
		c.ahead.Store(new(date.Sub(received)))
	}
}

// local converts an RFC 3339 stamp. It returns the zero time for an empty stamp, and while the server's clock is unknown.
func (c *serverClock) local(stamp string) time.Time {
	at := parseStamp(stamp)
	ahead := c.ahead.Load()
	if at.IsZero() || ahead == nil {
		return time.Time{}
	}
	return at.Add(-*ahead)
}

// skew is how far the server's clock is ahead, in whole seconds. It is zero if that is unknown, or within the error of a Date.
func (c *serverClock) skew() time.Duration {
	ahead := c.ahead.Load()
	if ahead == nil || ahead.Abs() < 2*time.Second {
		return 0
	}
	// A Date is cut to the second, which makes it half a second early on average.
	return (*ahead + time.Second/2).Round(time.Second)
}

// parseStamp returns the zero time for a text that is no RFC 3339 time.
func parseStamp(stamp string) time.Time {
	at, _ := time.Parse(time.RFC3339, stamp)
	return at
}

// timeline dates the events of one stream.
type timeline struct {
	// arrived is when the previous event arrived, and dated the time that it was given.
	arrived, dated time.Time
	// resumed is when the silence before the current backlog ended, and zero outside one.
	resumed time.Time
	// late is set once a stamp has proved that these events are a backlog.
	late    bool
	undated int
}

// date returns when a write that has just arrived was made. stamped is called only in what may
// be a backlog, and gives the zero time if the write left none.
func (t *timeline) date(arrived time.Time, stamped func() time.Time) time.Time {
	gap := arrived.Sub(t.arrived)
	switch {
	case gap >= shortestStall:
		t.resumed = arrived
		t.late = false
		t.undated = 0
	case gap > backlogGap || arrived.Sub(t.resumed) > longestCatchUp || t.undated > maxUndated:
		t.resumed = time.Time{}
	}
	t.arrived = arrived
	if t.resumed.IsZero() {
		t.dated = arrived
		return arrived
	}
	stamp := stamped()
	switch {
	// A client can send stamps of its own, as a restore does. Those from before the silence are ignored.
	case stamp.Before(t.dated.Add(-stampError)):
		if !t.late {
			t.undated++
			return arrived
		}
	case arrived.Sub(stamp) < stampError:
		// The stream has caught up.
		t.resumed = time.Time{}
		t.dated = arrived
	default:
		t.late = true
		if stamp.After(t.dated) {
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
	for entry := range rawjson.Find(json, "metadata", "managedFields").Items() {
		newest = max(newest, entry.Get("time").Text())
	}
	return newest
}

func creationStamp(json string) string {
	return rawjson.Find(json, "metadata", "creationTimestamp").Text()
}
