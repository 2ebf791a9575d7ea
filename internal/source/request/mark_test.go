package request

import "testing"

func TestIsNoOpMark(t *testing.T) {
	for _, test := range []struct {
		name, value, group, resource, subresource string
		want                                      bool
	}{
		{"a custom resource is compared as it is written", "true", "shop.example.com", "widgets", "", true},
		{"a ConfigMap has no quantity", "true", "", "configmaps", "", true},
		{"nor has a Scale", "true", "apps", "deployments", "scale", true},
		{"a Deployment's may have been respelled", "true", "apps", "deployments", "", false},
		{"and so may a Node's", "true", "", "nodes", "status", false},
		{"churntest has compared the versions", "confirmed", "apps", "deployments", "", true},
		{"no annotation", "", "", "configmaps", "", false},
	} {
		q := Request{Subresource: test.subresource}
		q.Group = test.group
		q.Resource = test.resource
		if q.IsNoOpMark(test.value) != test.want {
			t.Errorf("%s: want %t", test.name, test.want)
		}
	}
}
