package tap

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestParseTarget(t *testing.T) {
	for request, want := range map[string]string{
		"GET /apis/apps/v1":                                    "get | |/ | false",
		"GET /openapi/v3/apis/apps/v1":                         "get | |/ | false",
		"GET /api/v1/namespaces":                               "list |namespaces |/ | true",
		"GET /api/v1/namespaces/a":                             "get |namespaces |/a | true",
		"PUT /api/v1/namespaces/a/finalize":                    "update |namespaces |/a |finalize true",
		"GET /api/v1/namespaces/a/pods?watch=1":                "watch |pods |a/ | true",
		"GET /api/v1/pods?watch=false":                         "list |pods |/ | true",
		"GET /api/v1/watch/namespaces/a/pods/b":                "watch |pods |a/b | true",
		"DELETE /api/v1/namespaces/a/pods":                     "deletecollection |pods |a/ | true",
		"PATCH /apis/apps/v1/namespaces/a/deployments/b/scale": "patch apps|deployments |a/b |scale true",
		"POST /api/v1/namespaces/a/pods/b/eviction":            "create |pods |a/b |eviction true",
		// The answers to these may hold anything, a token included.
		"GET /api/v1/namespaces/a/pods/b/log":               "get |pods |a/b |log false",
		"PUT /api/v1/namespaces/a/services/b/proxy/x":       "update |services |a/b |proxy false",
		"POST /api/v1/namespaces/a/serviceaccounts/b/token": "create |serviceaccounts |a/b |token false",
		"POST /apis/authentication.k8s.io/v1/tokenreviews":  "create authentication.k8s.io|tokenreviews |/ | false",
	} {
		method, url, _ := strings.Cut(request, " ")
		r := httptest.NewRequest(method, url, nil)
		p := parseTarget(method, r.URL.Path, r.URL.Query())
		got := fmt.Sprintf("%s %s|%s |%s/%s |%s %t", p.verb, p.Group, p.Resource, p.Namespace, p.Name, p.subresource, p.concernsObjects())
		if got != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
}

func TestAcceptJSON(t *testing.T) {
	for accept, want := range map[string]string{
		"application/vnd.kubernetes.protobuf, */*":                                           "application/json, */*",
		"application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;v=v1,application/json": "application/json;as=PartialObjectMetadata;v=v1,application/json",
		"application/json;q=0.9, application/cbor;q=1":                                       "application/json;q=0.9,application/json;q=1",
		"application/yaml": "application/yaml",
	} {
		if got := acceptJSON(accept); got != want {
			t.Errorf("%s: got %s, want %s", accept, got, want)
		}
	}
}
