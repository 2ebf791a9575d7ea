package http

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type reply struct {
	Items     []map[string]json.RawMessage
	Truncated bool
	Error     string
}

func (s *site) api(target string, status int) reply {
	s.t.Helper()
	var r reply
	if err := json.Unmarshal([]byte(s.get("/api/v1/"+target, status)), &r); err != nil {
		s.t.Fatal(err)
	}
	return r
}

func TestAPIFiltersAndLimits(t *testing.T) {
	s := newSite(t, Options{})
	s.repeat(func(n int) {
		s.update(widget("shop", "a"), "sa:shop/one", stamped(n), stamped(n+1))
		s.update(widget("mail", "b"), "two", stamped(n), stamped(n+1))
	})
	for _, tc := range []struct {
		query            string
		findings, writes int
		truncated        bool
	}{
		{"", 2, 48, false},
		{"namespace=&resource=&name=&controller=&limit=", 2, 48, false},
		{"namespace=_other&controller=_other", 2, 48, false},
		{"namespace=shop", 1, 24, false},
		{"resource=widgets", 2, 48, false},
		{"resource=widgets.a.example.com", 2, 48, false},
		{"resource=widgets.b.example.com", 0, 0, false},
		{"name=b", 1, 24, false},
		{"controller=sa%3Ashop%2Fone", 1, 24, false},
		{"namespace=shop&controller=two", 0, 0, false},
		{"limit=1", 1, 1, true},
		{"limit=48", 2, 48, false},
	} {
		for route, want := range map[string]int{"findings": tc.findings, "writes": tc.writes} {
			got := s.api(route+"?"+tc.query, http.StatusOK)
			if got.Items == nil || len(got.Items) != want || got.Truncated != tc.truncated {
				t.Errorf("%s?%s: %d items (null: %t), truncated %t; want %d, %t", route, tc.query, len(got.Items), got.Items == nil, got.Truncated, want, tc.truncated)
			}
		}
	}
}

func TestAPIKeysAreFrozen(t *testing.T) {
	s := newSite(t, Options{})
	s.restamp(widget("shop", "a"), "stamper")
	for route, keys := range map[string]string{
		"findings": "advice controllers cost drive examples firstSeen fix followOn group harm id kind lastSeen namespace objects open paths pattern resource rollout severity summary suspects writesPerMinute",
		"hotspots": "bytesPerMinute controller createdPerMinute deletedPerMinute drive findings group namespace objects paths resource writesPerMinute",
		"writes":   "cause changes class controller evidence group kind name namespace resource resourceVersion time uid",
	} {
		if diff := cmp.Diff(strings.Fields(keys), slices.Sorted(maps.Keys(s.api(route, http.StatusOK).Items[0]))); diff != "" {
			t.Errorf("keys of %s (-want +got):\n%s", route, diff)
		}
	}
}

func TestAPINamesBadParameters(t *testing.T) {
	s := newSite(t, Options{})
	for query, names := range map[string][]string{
		"limit=0":                            {`"limit"`},
		"limit=ten":                          {`"limit"`, `"ten"`},
		"limit=10001":                        {`"limit"`, "10000"},
		"namspace=shop":                      {`"namspace" is unknown`},
		"name=a&name=b":                      {`"name" is given 2 times`},
		"controller=%zz":                     {`"controller"`},
		"resource=%ff":                       {`"resource"`},
		"name=" + strings.Repeat("x", 2000):  {`"name"`},
		"limit=-1&colour=red&namespace=shop": {`"limit"`, `"colour"`},
	} {
		expect(t, s.api("findings?"+query, http.StatusBadRequest).Error, names...)
		expect(t, s.api("writes?"+query, http.StatusBadRequest).Error, names...)
	}
	expect(t, s.api("nothing", http.StatusNotFound).Error, "/api/v1/findings")
	if w := s.request(http.MethodPost, "localhost", "/api/v1/writes"); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST: status %d", w.Code)
	}
}
