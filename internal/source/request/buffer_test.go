package request

import (
	"fmt"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestBuffer(t *testing.T) {
	type added struct {
		name, version string
		second, bytes int
	}
	for _, test := range []struct {
		name    string
		entries []added
		// want holds the groups that have left by second 10, as indexes into entries.
		want string
	}{
		{"objects go by time", []added{{"a", "1", 2, 0}, {"b", "2", 1, 0}}, "[1][0]"},
		{"one object's versions go by number", []added{{"a", "10", 1, 0}, {"a", "9", 2, 0}}, "[1][0]"},
		{"a recent entry waits", []added{{"a", "1", 1, 0}, {"a", "2", 11, 0}}, "[0]"},
		{"unless a later version is due", []added{{"a", "2", 1, 0}, {"a", "1", 11, 0}}, "[1][0]"},
		{"an entry without a version goes by time", []added{{"a", "2", 1, 0}, {"a", "", 2, 0}, {"a", "1", 3, 0}}, "[2][0][1]"},
		{"one version is one group", []added{{"a", "1", 1, 0}, {"a", "1", 2, 0}}, "[0 1]"},
		{"unless it is far apart in time", []added{{"a", "1", 1, 0}, {"a", "1", 5, 0}}, "[0][1]"},
		{"too many bytes release the oldest", []added{{"a", "1", 11, 60}, {"b", "2", 12, 60}}, "[0]"},
		{"and so do too many entries", []added{{"a", "", 11, 0}, {"b", "", 12, 0}, {"c", "", 13, 0}, {"d", "", 14, 0}}, "[0]"},
	} {
		var got string
		opts := BufferOptions{MaxEntries: 3, MaxBytes: 100, GroupWithin: 2 * time.Second}
		buffer := NewBuffer(opts, func(group []int) { got += fmt.Sprint(group) })
		for i, e := range test.entries {
			buffer.Add(model.Event{
				Time:            start.Add(time.Duration(e.second) * time.Second),
				Object:          model.Object{Name: e.name},
				ResourceVersion: e.version,
			}, i, e.bytes)
		}
		buffer.ReleaseBefore(start.Add(10 * time.Second))
		if got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}
