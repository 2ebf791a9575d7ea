package request

import (
	"net/url"
	"testing"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

func TestSetStatus(t *testing.T) {
	const (
		budget  = `{"reason":"TooManyRequests","details":{"causes":[{"reason":"DisruptionBudget","message":"needs 1"}]}}`
		invalid = `{"reason":"Invalid","details":{"causes":[{"reason":"FieldValueInvalid","field":"spec.selector"},{"field":"x"}]}}`
	)
	type result struct {
		counts, created       bool
		refusal, cause, field string
	}
	for _, test := range []struct {
		name, subresource string
		code              int
		body              string
		want              result
	}{
		{"a creation", "", 201, "", result{counts: true, created: true}},
		{"an eviction creates no object", "eviction", 201, "", result{counts: true}},
		{"a disruption budget refuses", "eviction", 429, budget, result{counts: true, refusal: "429 TooManyRequests", cause: "DisruptionBudget"}},
		{"priority and fairness throttles", "eviction", 429, "Too many requests, please try again later.", result{}},
		{"only an eviction is refused with 429", "", 429, `{"reason":"TooManyRequests"}`, result{}},
		{"the first cause is kept", "", 422, invalid, result{counts: true, refusal: "422 Invalid", cause: "FieldValueInvalid", field: "spec.selector"}},
		{"an object that is not there", "", 404, `{"reason":"NotFound"}`, result{counts: true, refusal: "404 NotFound"}},
		{"a refusal without a body", "", 409, "", result{counts: true, refusal: "409 Conflict"}},
		{"an expired token", "", 401, "", result{}},
		{"a server error", "", 500, "", result{}},
		{"no answer", "", 0, "", result{}},
	} {
		body, _ := rawjson.Parse(test.body)
		q := Request{Subresource: test.subresource}
		counts := q.SetStatus(ParseStatus(test.code, body))
		got := result{counts, q.Created, q.Refusal, q.Cause, q.Field}
		if got != test.want {
			t.Errorf("%s: got %+v, want %+v", test.name, got, test.want)
		}
	}
}

func TestIsQuery(t *testing.T) {
	pods := model.Object{Resource: "pods"}
	lease := model.Object{Group: "coordination.k8s.io", Resource: "leases", Namespace: "app"}
	nodeLease := model.Object{Group: "coordination.k8s.io", Resource: "leases", Namespace: "kube-node-lease"}
	review := model.Object{Group: "authorization.k8s.io", Resource: "subjectaccessreviews"}
	for _, test := range []struct {
		name  string
		query model.Query
		code  int
		want  bool
	}{
		{"a GET", model.Query{Verb: "get", Object: pods}, 200, true},
		{"a GET of what is not there", model.Query{Verb: "get", Object: pods}, 404, true},
		{"a log", model.Query{Verb: "get", Object: pods, Subresource: "log"}, 200, false},
		{"discovery", model.Query{Verb: "get"}, 200, false},
		{"leader election", model.Query{Verb: "get", Object: lease}, 200, false},
		{"a node's heartbeat", model.Query{Verb: "get", Object: nodeLease}, 200, true},
		{"a LIST", model.Query{Verb: "list", Object: pods}, 200, true},
		{"a throttled LIST", model.Query{Verb: "list", Object: pods}, 429, true},
		{"a LIST without credentials", model.Query{Verb: "list", Object: pods}, 401, false},
		{"a watch over WebSocket", model.Query{Verb: "watch", Object: pods}, 101, true},
		{"an access review", model.Query{Verb: "create", Object: review}, 201, true},
		{"a token request", model.Query{Verb: "create", Object: model.Object{Resource: "serviceaccounts"}, Subresource: "token"}, 201, true},
		{"a creation", model.Query{Verb: "create", Object: pods}, 201, false},
	} {
		if IsQuery(&test.query, Status{Code: test.code}) != test.want {
			t.Errorf("%s: want %t", test.name, test.want)
		}
	}
}

func TestSelectorHash(t *testing.T) {
	if SelectorHash(url.Values{"limit": {"500"}}) != 0 {
		t.Error("a request without selectors has a hash")
	}
	if SelectorHash(url.Values{"labelSelector": {"a=b"}}) == SelectorHash(url.Values{"fieldSelector": {"a=b"}}) {
		t.Error("a label selector has the hash of a field selector")
	}
}

func TestClientVersion(t *testing.T) {
	for userAgent, want := range map[string]string{
		"kubelet/v1.34.3 (linux/amd64) kubernetes/df11db1": "v1.34.3",
		"kubectl/v1.30.2-eks-1552ad0 (linux/arm64)":        "v1.30.2-eks-1552ad0",
		"Helm/3.14.0": "3.14.0",
		"manager/v0.0.0 (linux/amd64) kubernetes/$Format": "",
		"Go-http-client/2.0":                              "",
		"tool/ghp_notAVersion12345":                       "",
		"manager":                                         "",
	} {
		if got := ClientVersion(userAgent); got != want {
			t.Errorf("%s: got %q, want %q", userAgent, got, want)
		}
	}
}
