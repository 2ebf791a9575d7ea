package informer

import (
	"fmt"
	"strings"
	"testing"

	"churn-exporter/internal/informer/digest"
)

func TestWhenAnObjectIsKeptWhole(t *testing.T) {
	f := &informer{watched: &watched{shared: &shared{digester: digest.New()}}}
	// version is one state of an object. written is the second of its last write, or 0.
	type version struct {
		large   string
		written uint32
	}
	for why, tc := range map[string]struct {
		versions  []version
		wantWhole bool
	}{
		"never written":                         {[]version{{"a", 0}}, false},
		"changed while it was not watched":      {[]version{{"a", 0}, {"b", 0}}, false},
		"one write beside the large value":      {[]version{{"a", 0}, {"a", 10}}, false},
		"one write to the large value":          {[]version{{"a", 0}, {"b", 10}}, true},
		"two writes, far apart":                 {[]version{{"a", 0}, {"a", 10}, {"a", 100}}, false},
		"two writes, close together":            {[]version{{"a", 0}, {"a", 10}, {"a", 20}}, true},
		"a value that was read back stays held": {[]version{{"a", 0}, {"b", 10}, {"b", 1000}}, true},
	} {
		var previous *object
		var json, held string
		for i, v := range tc.versions {
			o := newObject("ns", "name", "uid", fmt.Sprint(i))
			o.written = v.written
			json = fmt.Sprintf(`{"data":{"small":%d,"large":%q}}`, i, strings.Repeat(v.large, digest.LargeString))
			held, o.digests = f.shorten(json, o, previous)
			previous = o
		}
		if isWhole := held == json; isWhole != tc.wantWhole || isWhole != (previous.digests == 0) {
			t.Errorf("%s: whole is %t, with the sum %d", why, isWhole, previous.digests)
		}
	}
}
