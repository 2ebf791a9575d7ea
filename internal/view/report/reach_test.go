package report

import "testing"

func TestReachNamesWhatIsSeenLessFar(t *testing.T) {
	for _, c := range []struct {
		why   string
		reach Reach
		want  string
	}{
		{"nothing has been seen", Reach{}, ""},
		{"a few seconds make no difference", Reach{"pods": 40, "nodes": 45}, "Sees back 45s."},
		{"after days, two hours make none", Reach{"pods": 259200, "nodes": 266400}, "Sees back 3d2h."},
		{"a busy resource reaches less far", Reach{"pods": 75, "nodes": 7200}, "Sees back 120m, but less far on pods (75s)."},
		{"the shortest are named", Reach{"a": 4, "b": 3, "c": 0, "d": 1, "nodes": 600}, "Sees back 10m, but less far on c (0s), d (1s), b (3s) and 1 more."},
	} {
		if got := c.reach.String(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}
