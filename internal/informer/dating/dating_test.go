package dating

import (
	"testing"
	"time"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func anchor(version uint64, second int) Anchor {
	return Anchor{version, epoch.Add(time.Duration(second) * time.Second)}
}

const undated = -1

func secondsAt(c *Clock, version uint64) float64 {
	at, ok := c.At(version)
	if !ok {
		return undated
	}
	return at.Sub(epoch).Seconds()
}

func TestAt(t *testing.T) {
	steady := []Anchor{anchor(100, 0), anchor(110, 10), anchor(130, 20)}
	for _, c := range []struct {
		why     string
		anchors []Anchor
		version uint64
		want    float64
	}{
		{"a lone anchor is in the middle of its second", steady, 110, 10.5},
		{"a write between anchors is dated in proportion", steady, 115, 13},
		{"nothing is known before the first anchor", steady, 99, undated},
		{"nothing is known after the last anchor", steady, 131, undated},
		{"nothing is known without anchors", nil, 1, undated},
		{"the writes of one second are spread over it", []Anchor{anchor(1, 0), anchor(2, 0)}, 2, 0.75},
		{"an old time, as a restore sends, is not believed", append([]Anchor{anchor(115, -9000)}, steady...), 115, 13},
		{"a time in the future is not believed", append([]Anchor{anchor(105, 9000)}, steady...), 105, 5.5},
	} {
		if got := secondsAt(NewClock(c.anchors), c.version); got != c.want {
			t.Errorf("%s: got %v, want %v", c.why, got, c.want)
		}
	}
}

func TestExtendDatesTheLatestWrites(t *testing.T) {
	c := NewClock([]Anchor{anchor(100, 0)})
	c.Extend(anchor(90, 50))
	c.Extend(Anchor{110, epoch.Add(10500 * time.Millisecond)})
	if got := secondsAt(c, 105); got != 5.5 {
		t.Errorf("got %v, want 5.5", got)
	}
}

func TestVersionsAreComparedOnlyWithinOneEtcd(t *testing.T) {
	leases := Stream{Start: 1000, End: 1400}
	for n := range 5 {
		leases.Anchors = append(leases.Anchors, anchor(1000+100*uint64(n), 10*n))
	}
	for _, c := range []struct {
		why     string
		other   Stream
		version uint64
		want    float64
	}{
		{"a resource without anchors borrows the Leases'", Stream{Start: 900, End: 1300}, 1250, 25.5},
		{"so does one whose own anchors agree", Stream{900, 1300, []Anchor{anchor(950, -5)}}, 1250, 25.5},
		{"an etcd with the same numbers at other times has its own clock", Stream{1000, 1300, []Anchor{anchor(1210, -100), anchor(1290, -20)}}, 1250, -59.5},
		{"an etcd with lower numbers has its own clock", Stream{1, 30, []Anchor{anchor(10, 15), anchor(30, 35)}}, 20, 25.5},
		{"an etcd with higher numbers is not dated from ours", Stream{9000, 9100, []Anchor{anchor(9100, 41)}}, 9050, undated},
	} {
		clocks := Clocks([]Stream{c.other, leases})
		if got := secondsAt(clocks[0], c.version); got != c.want {
			t.Errorf("%s: got %v, want %v", c.why, got, c.want)
		}
		if got := secondsAt(clocks[1], 1350); got != 35.5 {
			t.Errorf("%s: the Leases' own clock gives %v, want 35.5", c.why, got)
		}
	}
}
