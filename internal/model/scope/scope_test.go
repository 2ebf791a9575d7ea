package scope_test

import (
	"strings"
	"testing"

	"churn-exporter/internal/model/scope"
)

var discovered = []scope.Resource{
	{Plural: "services", Kind: "Service", Version: "v1", Aliases: []string{"service", "svc"}, Categories: []string{"all"}},
	{Group: "serving.knative.dev", Plural: "services", Kind: "Service", Version: "v1", Aliases: []string{"service", "ksvc"}},
	{Group: "apps", Plural: "deployments", Kind: "Deployment", Version: "v1", Aliases: []string{"deployment", "deploy"}, Categories: []string{"all"}},
	{Group: "a.example.com", Plural: "policies", Kind: "Policy", Version: "v1beta1", Aliases: []string{"policy"}},
	{Group: "b.example.com", Plural: "policies", Kind: "Policy", Version: "v1", Aliases: []string{"policy"}},
}

func selected(pattern string, resources []scope.Resource) string {
	indexes, _ := scope.Select(pattern, resources)
	var names []string
	for _, i := range indexes {
		names = append(names, resources[i].Plural+"."+resources[i].Group)
	}
	return strings.Join(names, " ")
}

func TestPatternsMeanTheSameWithAndWithoutDiscovery(t *testing.T) {
	// An audit event without a body gives no more than this.
	var bare []scope.Resource
	for _, r := range discovered {
		bare = append(bare, scope.Resource{Group: r.Group, Plural: r.Plural})
	}
	for _, tc := range []struct{ why, pattern, want string }{
		{"a core name leaves out other groups", "services", "services."},
		{"so does its kind, in any case", " SERVICE ", "services."},
		{"a final dot is the core group", "svc.", "services."},
		{"as is a version alone", "services.v1", "services."},
		{"another group must be named", "service.serving.knative.dev", "services.serving.knative.dev"},
		{"any other name is in every group", "policy", "policies.a.example.com policies.b.example.com"},
		{"a short name", "deploy", "deployments.apps"},
		{"a version and a group", "deployments.v1.apps", "deployments.apps"},
		{"a group is no version", "policies.b.a.example.com", ""},
		{"the wrong group", "deployments.batch", ""},
		{"a category", "all", "services. deployments.apps"},
		{"a glob on the plural is in every group", "serv*", "services. services.serving.knative.dev"},
		{"unless it ends in a dot", "serv*.", "services."},
		{"a glob on the group", "*.*.com", "policies.a.example.com policies.b.example.com"},
		{"the core group has no name to fit", "services.*", "services.serving.knative.dev"},
		{"an empty pattern", "", ""},
	} {
		if got := selected(tc.pattern, discovered); got != tc.want {
			t.Errorf("%s: with discovery, %q selects %q, want %q", tc.why, tc.pattern, got, tc.want)
		}
		if got := selected(tc.pattern, bare); got != tc.want {
			t.Errorf("%s: without discovery, %q selects %q, want %q", tc.why, tc.pattern, got, tc.want)
		}
	}
}

func TestWhatOnlyDiscoveryKnows(t *testing.T) {
	resources := append([]scope.Resource{
		{Group: "c.example.com", Plural: "rules", Version: "v1", Categories: []string{"policy", "security"}},
	}, discovered...)
	for _, tc := range []struct{ why, pattern, want string }{
		{"a custom short name", "ksvc", "services.serving.knative.dev"},
		{"a custom category", "security", "rules.c.example.com"},
		{"a name outranks a category", "policy", "policies.a.example.com policies.b.example.com"},
		{"a version that is not served", "policies.v1.a.example.com", ""},
	} {
		if got := selected(tc.pattern, resources); got != tc.want {
			t.Errorf("%s: %q selects %q, want %q", tc.why, tc.pattern, got, tc.want)
		}
	}
}

func TestEventsTakesRequestsToEitherGroup(t *testing.T) {
	request := scope.Resource{Group: "events.k8s.io", Plural: "events"}
	if !request.IsNamedBy("events") || request.IsNamedBy("events.") {
		t.Error(`"events" must name a request to events.k8s.io, and "events." must not`)
	}
}

func TestValidate(t *testing.T) {
	for pattern, isValid := range map[string]bool{"*.apps": true, " pods ": true, "[a": false, "pods/status": false, "pods services": false} {
		if err := scope.Validate(pattern); (err == nil) != isValid {
			t.Errorf("Validate(%q) = %v", pattern, err)
		}
	}
}
