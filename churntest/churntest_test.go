package churntest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

// The tests against a real API server are in test/operator/widget, whose module may depend on controller-runtime.

func TestChangedFields(t *testing.T) {
	for why, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"bookkeeping moves with any write":    {`{"metadata":{"generation":1,"resourceVersion":"1"}}`, `{"kind":"A","metadata":{"generation":2,"resourceVersion":"2"}}`, nil},
		"fields come, go and change":          {`{"a":1,"b":{"c":1}}`, `{"b":{"c":2},"d":null}`, []string{"a", "b.c", "d"}},
		"a key with dots is quoted":           {`{"m":{"x.io/y":"1"}}`, `{"m":{"x.io/y":"2"}}`, []string{`m["x.io/y"]`}},
		"the same items are a new order":      {`{"env":[{"n":1},{"n":2}]}`, `{"env":[{"n":2},{"n":1}]}`, []string{"env (its order)"}},
		"one item differs":                    {`{"env":[{"n":1},{"n":2}]}`, `{"env":[{"n":1},{"n":3}]}`, []string{"env[1].n"}},
		"a longer list differs as a whole":    {`{"env":[1]}`, `{"env":[1,2]}`, []string{"env"}},
		"null and empty are different values": {`{"a":null,"b":null}`, `{"a":[],"b":{}}`, []string{"a", "b"}},
	} {
		if got := changedFields([]byte(c.before), []byte(c.after)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", why, got, c.want)
		}
	}
}

func TestWhatCountsAsAWrite(t *testing.T) {
	for _, c := range []struct{ method, url, want string }{
		{http.MethodPut, "/apis/apps/v1/namespaces/a/deployments/b/status", `update deployments.apps/status "a/b": no answer`},
		{http.MethodPatch, "/k8s/clusters/c/api/v1/nodes/n", `patch nodes "n": no answer`},
		{http.MethodPatch, "/api/v1/namespaces/a", `patch namespaces "a": no answer`},
		{http.MethodPut, "/api/v1/namespaces/a/finalize", `update namespaces/finalize "a": no answer`},
		{http.MethodDelete, "/api/v1/namespaces/a/pods", `deletecollection pods "a": no answer`},
		{http.MethodPost, "/api/v1/namespaces/a/pods/b/eviction", `create pods/eviction "a/b": no answer`},
		{http.MethodPost, "/api/v1/namespaces/a/configmaps?dryRun=All", ""},
		{http.MethodPost, "/api/v1/namespaces/a/serviceaccounts/b/token", ""},
		{http.MethodPost, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", ""},
		{http.MethodPut, "/apis/coordination.k8s.io/v1/namespaces/a/leases/b", ""},
	} {
		got := ""
		if e, ok := parseRequest(httptest.NewRequest(c.method, c.url, nil)); ok {
			got = e.String()
		}
		if got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.method, c.url, got, c.want)
		}
	}
}
