package informer

import (
	"net/http"
	"testing"
	"time"
)

func TestTimelineDatesOnlyABacklog(t *testing.T) {
	const none = -1000
	// In seconds: when an event arrives, its stamp, and the date that it must get.
	for why, events := range map[string][][3]float64{
		"a stream that keeps up":                 {{1, 0, 1}, {20, 19, 20}, {20.1, none, 20.1}},
		"a backlog, and then the present":        {{1, 1, 1}, {60, 10, 10}, {60, 30, 30}, {60, none, 30}, {60, 50, 50}, {60.1, 59, 60.1}, {60.2, none, 60.2}},
		"a backlog that opens without a stamp":   {{60, none, 60}, {60, 20, 20}},
		"a backlog ends with a pause":            {{60, 10, 10}, {63, none, 63}},
		"a restored object brings its own stamp": {{100, 100, 100}, {160, 20, 160}},
		"a lag without a silence is no stall":    {{1, 1, 1}, {5, 1, 5}, {9, 2, 9}, {13, 3, 13}},
		"no date lies in the future":             {{60, 500, 60}},
	} {
		start := time.Unix(1772359200, 0)
		at := func(seconds float64) time.Time {
			if seconds == none {
				return time.Time{}
			}
			return start.Add(time.Duration(seconds * float64(time.Second)))
		}
		line := timeline{dated: start}
		for i, e := range events {
			if got := line.date(at(e[0]), func() time.Time { return at(e[1]) }); !got.Equal(at(e[2])) {
				t.Errorf("%s: event %d is dated %v, want %vs", why, i, got.Sub(start), e[2])
			}
		}
	}
}

func TestALagThatLastsIsDatedOnArrival(t *testing.T) {
	start := time.Unix(1772359200, 0)
	line := timeline{dated: start}
	for since := time.Duration(0); since < 2*longestCatchUp; since += time.Second {
		arrived := start.Add(time.Hour + since)
		if got := line.date(arrived, func() time.Time { return start.Add(since) }); got.Equal(arrived) != (since > longestCatchUp) {
			t.Errorf("%v after the silence, an event is dated %v back", since, arrived.Sub(got))
		}
	}
}

func TestAServerClockThatIsBehindIsNoStall(t *testing.T) {
	now := time.Date(2026, time.March, 1, 10, 5, 0, 0, time.UTC)
	var clock serverClock
	clock.note(http.Header{"Date": {"Sun, 01 Mar 2026 10:00:00 GMT"}}, now, now)
	clock.note(http.Header{"Date": {"Sun, 01 Mar 2026 10:00:00 GMT"}}, now, now.Add(time.Minute)) // a reply that the stall held up
	if got := clock.local("2026-03-01T10:00:00Z"); !got.Equal(now) {
		t.Errorf("the server's present is our %v", got)
	}
}
