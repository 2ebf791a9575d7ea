package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"churn-exporter/internal/model"
	"churn-exporter/internal/model/scope"
	"churn-exporter/test/fixture"
)

// Files and the config file have no discovery, so they rely on a table of what it says.
func TestBuiltInNamesAreKnownWithoutDiscovery(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	get := func(path string, into any) {
		_, reply, err := api.Try("GET", path, fixture.JSON, "")
		fixture.Must(t, err)
		fixture.Must(t, json.Unmarshal([]byte(reply), into))
	}
	paths := map[string]string{"": "/api/v1"}
	var groups metav1.APIGroupList
	get("/apis", &groups)
	for _, group := range groups.Groups {
		if !model.IsCustomGroup(group.Name) {
			paths[group.Name] = "/apis/" + group.PreferredVersion.GroupVersion
		}
	}
	checked := 0
	for group, path := range paths {
		var list metav1.APIResourceList
		get(path, &list)
		for _, r := range list.APIResources {
			if strings.Contains(r.Name, "/") {
				continue
			}
			checked++
			for _, name := range slices.Concat([]string{r.Name, r.Kind}, r.ShortNames, r.Categories) {
				if !(scope.Resource{Group: group, Plural: r.Name}).Matches(name) {
					t.Errorf("%q does not select %s", name, model.Qualified(group, r.Name))
				}
			}
			if group == "" && (scope.Resource{Group: "example.com", Plural: r.Name}).Matches(r.Name) {
				t.Errorf("%q selects another group's resource beside the core group's", r.Name)
			}
		}
	}
	if checked < 50 {
		t.Errorf("discovery gave only %d resources", checked)
	}
}
