package model_test

import (
	"encoding/json"
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

func TestFilterCovers(t *testing.T) {
	for _, tc := range []struct {
		why    string
		filter model.Filter
		want   bool
	}{
		{"an empty filter", model.Filter{}, true},
		{"another namespace", model.Filter{Namespace: "mail"}, false},
		{"the qualified resource", model.Filter{Namespace: "shop", Resource: "services.serving.knative.dev"}, true},
		{"the core group's name", model.Filter{Resource: "services"}, false},
		{"one of a list", model.Filter{Resource: "services,*.knative.dev"}, true},
		{"the controller", model.Filter{Controller: "manager"}, true},
		{"its account", model.Filter{Controller: "sa:db/operator"}, true},
		{"another account", model.Filter{Controller: "sa:mq/operator"}, false},
		{"its API group", model.Filter{Controller: "manager@db.example.com"}, true},
		{"another API group", model.Filter{Controller: "manager@mq.example.com"}, false},
	} {
		writer := model.Identity{Controller: "manager", Account: "sa:db/operator", APIGroup: "db.example.com"}
		got := tc.filter.Covers("serving.knative.dev", "services", "shop") && tc.filter.CoversWriter(writer)
		if got != tc.want {
			t.Errorf("%s: got %t", tc.why, got)
		}
	}
}

func TestIdentitiesRead(t *testing.T) {
	for want, id := range map[string]model.Identity{
		"KEDA (keda, sa:keda/operator; team scaling)": {Controller: "keda", Account: "sa:keda/operator", DisplayName: "KEDA", Team: "scaling"},
		"manager (db.example.com)":                    {Controller: "manager", APIGroup: "db.example.com"},
		"manager (sa:db/operator)":                    {Controller: "manager", Account: "sa:db/operator", APIGroup: "db.example.com"},
		"sa:a/b":                                      {Controller: "sa:a/b", Account: "sa:a/b"},
	} {
		if id.String() != want {
			t.Errorf("%#v reads %q, want %q", id, id, want)
		}
	}
}

func TestOperatorAccount(t *testing.T) {
	for _, tc := range []struct{ why, controller, user, want string }{
		{"a service account", "manager", "system:serviceaccount:db:operator", "sa:db/operator"},
		{"a person's name must not become a label", "kubectl", "someone@example.com", ""},
		{"Kubernetes is one program", "kube-controller-manager", "system:serviceaccount:kube-system:job-controller", ""},
		{"others live in kube-system too", "balancer", "system:serviceaccount:kube-system:balancer", "sa:kube-system/balancer"},
		{"too long to be an account", "manager", "system:serviceaccount:db:" + strings.Repeat("x", 400), ""},
	} {
		if got := model.OperatorAccount(tc.controller, tc.user); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.why, got, tc.want)
		}
	}
}

func TestIsOlder(t *testing.T) {
	for versions, want := range map[[2]string]bool{{"9", "10"}: true, {"10", "9"}: false, {"9", "9"}: false, {"a", "9"}: false, {"9", "a"}: false} {
		if model.IsOlder(versions[0], versions[1]) != want {
			t.Errorf("IsOlder(%q) is not %t", versions, want)
		}
	}
}

func TestIsCustomGroup(t *testing.T) {
	for group, want := range map[string]bool{"": false, "apps": false, "networking.k8s.io": false, "gateway.networking.k8s.io": true, "example.com": true} {
		if model.IsCustomGroup(group) != want {
			t.Errorf("IsCustomGroup(%q) is not %t", group, want)
		}
	}
}

func TestSanitizeNeverLeavesHalfACharacter(t *testing.T) {
	got := model.Sanitize("x" + strings.Repeat("é", 500))
	if len(got) > 330 || !strings.HasSuffix(got, "é\uFFFD") {
		t.Errorf("%d bytes, ending %q", len(got), got[len(got)-6:])
	}
}

func TestTallyOf(t *testing.T) {
	stored := model.Amount{Count: 1, Bytes: 9}
	for _, tc := range []struct {
		why   string
		write model.Write
		want  model.Tally
	}{
		{"a dropped write", model.Write{Class: model.NoOp, Cause: model.Identical}, model.Tally{ByClass: [4]int{1}, Wasted: 1, Dropped: 1}},
		{"a restamp", model.Write{Class: model.TimestampOnly, Bytes: 9}, model.Tally{ByClass: [4]int{0, 1}, Wasted: 1, WastedBytes: 9, Superseded: stored}},
		{"a heartbeat is no waste", model.Write{Class: model.TimestampOnly, Cause: model.Heartbeat, Bytes: 9}, model.Tally{ByClass: [4]int{0, 1}, Superseded: stored}},
		{"a real change", model.Write{Class: model.Real, Bytes: 9}, model.Tally{ByClass: [4]int{0, 0, 0, 1}, Superseded: stored}},
	} {
		if got := model.TallyOf(&tc.write); got != tc.want {
			t.Errorf("%s: got %+v", tc.why, got)
		}
	}
}

func TestAHotspotHasAdviceInJSONOnlyWithAHint(t *testing.T) {
	for want, hotspot := range map[bool]model.Hotspot{
		false: {},
		true:  {LooksLike: model.Growth, Advice: model.Advice{Steps: []string{"Trim it."}}},
	} {
		text, err := json.Marshal(hotspot)
		if err != nil || strings.Contains(string(text), `"advice"`) != want {
			t.Errorf("%s, %v", text, err)
		}
	}
}
