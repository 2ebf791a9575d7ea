package advice_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/itchyny/gojq"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"churn-exporter/internal/model"
)

type argoRule struct {
	Group, Kind, Namespace, Name string
	JQPathExpressions            []string
}

func argoRules(t *testing.T, snippets []model.Snippet) []argoRule {
	t.Helper()
	if len(snippets) != 1 {
		t.Fatalf("%d snippets, want 1", len(snippets))
	}
	var application struct {
		Spec struct {
			IgnoreDifferences []argoRule
			SyncPolicy        struct{ SyncOptions []string }
		}
	}
	if err := yaml.UnmarshalStrict([]byte(snippets[0].YAML), &application); err != nil || !slices.Contains(application.Spec.SyncPolicy.SyncOptions, "RespectIgnoreDifferences=true") {
		t.Fatalf("%v in:\n%s", err, snippets[0].YAML)
	}
	return application.Spec.IgnoreDifferences
}

// normalize does to an object what Argo CD does before it compares: it runs del() of each expression.
func (r argoRule) normalize(t *testing.T, object string) string {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(object), &value); err != nil {
		t.Fatal(err)
	}
	for _, expression := range r.JQPathExpressions {
		query, err := gojq.Parse("del(" + expression + ")")
		if err != nil {
			t.Fatalf("%s: %v", expression, err)
		}
		value, _ = query.Run(value).Next()
		if err, failed := value.(error); failed {
			t.Fatalf("%s: %v", expression, err)
		}
	}
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAnArgoRuleRemovesWhatIsDisputedAndNothingElse(t *testing.T) {
	const main, proxy = `{"name":"app","image":"app:1"}`, `{"name":"proxy","image":"proxy:1"}`
	for name, c := range map[string]struct{ git, live, rest string }{
		"an injected variable":       {env(varA, varC), env(varA, varB, varC), env(varA, varC)},
		"two of them":                {env(varA), env(varB, varA, varC), env(varA)},
		"a variable that is removed": {env(varA, varB), env(varA), env(varA)},
		"a variable's value":         {env(varA, varB), env(varA, `{"name":"B","value":"x"}`), env(varA, `{"name":"B"}`)},
		"a sidecar":                  {pod(`"containers":[` + main + `]`), pod(`"containers":[` + proxy + `,` + main + `]`), pod(`"containers":[` + main + `]`)},
		"a finalizer":                {`{"metadata":{"finalizers":["a"]}}`, `{"metadata":{"finalizers":["a","b"]}}`, `{"metadata":{"finalizers":["a"]}}`},
		"an annotation": {
			`{"metadata":{"annotations":{"b":"1"}}}`, `{"metadata":{"annotations":{"a.io/x":"1","b":"1"}}}`, `{"metadata":{"annotations":{"b":"1"}}}`,
		},
		"an odd key inside an item": {
			`{"webhooks":[{"name":"a","a.io/ca":"x"},{"name":"b","a.io/ca":"x"}]}`, `{"webhooks":[{"name":"a","a.io/ca":"y"},{"name":"b","a.io/ca":"x"}]}`,
			`{"webhooks":[{"name":"a"},{"name":"b","a.io/ca":"x"}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			steps, snippets := newScene(t).fight(argo, c.git, "injector", c.live, "web").advice()
			rule := argoRules(t, snippets)[0]
			want := argoRule{}.normalize(t, c.rest)
			for _, object := range []string{c.git, c.live} {
				if got := rule.normalize(t, object); got != want {
					t.Errorf("%q leaves\n%s, want\n%s", rule.JQPathExpressions, got, want)
				}
			}
			if got := rule.normalize(t, `{}`); got != `{}` || strings.Contains(steps, "no safe") {
				t.Errorf("an object without the list becomes %s; the steps are %s", got, steps)
			}
		})
	}
}

func TestAnArgoRuleFindsAPortWhoseProtocolIsLeftToTheServer(t *testing.T) {
	service := func(ports string) string {
		return `{"metadata":{"managedFields":[{"manager":"m","operation":"Update","fieldsV1":{"f:spec":{"f:ports":{"k:{\"port\":53,\"protocol\":\"UDP\"}":{}}}}}]},"spec":{"ports":[` +
			ports + `{"port":53,"protocol":"UDP"}]}}`
	}
	_, snippets := newScene(t).fight(argo, service(`{"port":53,"protocol":"TCP"},`), "pruner", service(""), "web").advice()
	rule := argoRules(t, snippets)[0]
	got := rule.normalize(t, service(`{"port":53},`))
	want := (argoRule{}).normalize(t, service(""))
	if got != want {
		t.Errorf("%q leaves %s", rule.JQPathExpressions, got)
	}
}

func TestARuleLeavesOutWhatIsNotOrNoLongerDisputed(t *testing.T) {
	const varD = `{"name":"D","value":"4"}`
	s := newScene(t).fight(argo, env(varA), "injector", env(varA, varB, varC), "web", "api")
	// Git gains D, the injector gives up C, and api is fixed.
	_, snippets := s.fight(argo, env(varA, varD), "injector", env(varA, varB, varD), "web").advice()
	want := []argoRule{{"apps", "Deployment", "shop", "web", []string{`.spec.template.spec.containers[]? | select(.name == "app") | .env[]? | select(.name == "B")`}}}
	if diff := cmp.Diff(want, argoRules(t, snippets)); diff != "" {
		t.Error(diff)
	}
	if rules := argoRules(t, s.Raised()[0].Advice.Snippets); len(rules) != 2 || len(rules[1].JQPathExpressions) != 2 {
		t.Errorf("a report covers all that was disputed, but has %v", rules)
	}
}

func TestRulesNameEachObject(t *testing.T) {
	for objects, isCut := range map[int]bool{12: false, 120: true} {
		var names, named []string
		for i := range objects {
			names = append(names, fmt.Sprintf("web-%03d", i))
		}
		steps, snippets := newScene(t).fight(argo, env(varA), "injector", env(varA, varB), names...).advice()
		for _, rule := range argoRules(t, snippets) {
			named = append(named, rule.Name)
		}
		if !slices.Equal(named, names[:min(objects, 100)]) || strings.Contains(steps, "room for") != isCut {
			t.Errorf("%d objects: the rule names %v, and the steps are %s", objects, named, steps)
		}
	}
}

func TestFluxRules(t *testing.T) {
	const ignore = `"ignore":[{"paths":["/metadata/labels/a.io~1x"],"target":{"group":"apps","kind":"Deployment","name":"web\\.v1","namespace":"shop"}}]`
	for party, want := range map[string]string{
		"kustomize-controller":           `{"spec":{` + ignore + `}}`,
		"sa:flux-system/helm-controller": `{"spec":{"driftDetection":{` + ignore + `,"mode":"enabled"}}}`,
	} {
		_, snippets := newScene(t).fight(party, `{"metadata":{"labels":{"a.io/x":"a"}}}`, "other", `{"metadata":{"labels":{"a.io/x":"b"}}}`, "web.v1").advice()
		if len(snippets) != 1 {
			t.Fatalf("%s: %d rules", party, len(snippets))
		}
		if got, err := yaml.YAMLToJSON([]byte(snippets[0].YAML)); string(got) != want {
			t.Errorf("%s: %v\n got %s\nwant %s", party, err, got, want)
		}
	}
}

func TestWhatCannotBeSelectedSafelyGetsNoRule(t *testing.T) {
	const secret = "s3cr3t-planted"
	for name, c := range map[string]struct{ tool, git, live, why string }{
		"Flux, for an item":         {"kustomize-controller", env(varA), env(varA, varB), "by position"},
		"Flux, inside an item":      {"helm-controller", env(varA, varB), env(varA, `{"name":"B","value":"x"}`), "by position"},
		"inside an item, by place":  {argo, `{"spec":{"rules":[{"host":"a"}]}}`, `{"spec":{"rules":[{"host":"b"}]}}`, "by position"},
		"an argument with an equal": {argo, app(`,"args":["-v","-a"]`), app(`,"args":["-v","-a","-v"]`), "by position"},
		"a credential":              {argo, app(`,"args":["-a"]`), app(`,"args":["-a","--password=` + secret + `"]`), "by position"},
		"a flag and its value":      {argo, app(`,"args":["-v"]`), app(`,"args":["-v","--api-key","` + secret + `"]`), "no merge key"},
		"a credential as a key":     {argo, env(varA), env(varA, `{"name":"https://u:`+secret+`@db"}`), "by position"},
		"an argument":               {argo, app(`,"args":["-a"]`), app(`,"args":["-a","--trace"]`), "no merge key"},
		"ever new items":            {argo, env(varA), env(varA, `{"name":"X_ROUND"}`), "new name each time"},
		"ever new keys":             {argo, `{"data":{"a":"1"}}`, `{"data":{"a":"1","kROUND":"1"}}`, "new name each time"},
		"an order":                  {argo, env(varA, varB), env(varB, varA), "all that it holds"},
		"one line of a file":        {argo, `{"data":{"f":"a: 1\nb: 2\n"}}`, `{"data":{"f":"a: 1\nb: 3\n"}}`, "all that it holds"},
	} {
		t.Run(name, func(t *testing.T) {
			steps, snippets := newScene(t).fight(c.tool, c.git, "injector", c.live, "web").advice()
			if snippets != nil || !strings.Contains(steps, "There is no safe") || !strings.Contains(steps, c.why) || strings.Contains(steps, secret) {
				t.Errorf("%s\n%v", steps, snippets)
			}
		})
	}
}

// Argo CD patches what a rule ignores into the manifest by the patch strategies in Kubernetes' own types.
func TestAnArgoRuleIsGivenOnlyForAListThatIsMerged(t *testing.T) {
	for _, c := range []struct {
		// In object, %s stands for the items of the list, which is a field of parent.
		object string
		parent reflect.Type
		field  string
	}{
		{pod(`"containers":[%s]`), reflect.TypeFor[corev1.PodSpec](), "Containers"},
		{pod(`"volumes":[%s]`), reflect.TypeFor[corev1.PodSpec](), "Volumes"},
		{pod(`"imagePullSecrets":[%s]`), reflect.TypeFor[corev1.PodSpec](), "ImagePullSecrets"},
		{pod(`"dnsConfig":{"options":[%s]}`), reflect.TypeFor[corev1.PodDNSConfig](), "Options"},
		{pod(`"initContainers":[{"name":"c","env":[%s]}]`), reflect.TypeFor[corev1.Container](), "Env"},
		{pod(`"containers":[{"name":"c","resources":{"claims":[%s]}}]`), reflect.TypeFor[corev1.ResourceRequirements](), "Claims"},
		{`{"secrets":[%s]}`, reflect.TypeFor[corev1.ServiceAccount](), "Secrets"},
		{`{"imagePullSecrets":[%s]}`, reflect.TypeFor[corev1.ServiceAccount](), "ImagePullSecrets"},
	} {
		field, _ := c.parent.FieldByName(c.field)
		isMerged := strings.Contains(field.Tag.Get("patchStrategy"), "merge")
		git := fmt.Sprintf(c.object, `{"name":"ours"}`)
		live := fmt.Sprintf(c.object, `{"name":"ours"},{"name":"injected"}`)
		steps, snippets := newScene(t).fight(argo, git, "injector", live, "web").advice()
		if (snippets != nil) != isMerged || strings.Contains(steps, "no merge key") == isMerged {
			t.Errorf("%s.%s is merged: %t, but the advice is %s\n%v", c.parent, c.field, isMerged, steps, snippets)
		}
	}
}

func TestNoArgoRuleIsGivenInsideACustomResourcesList(t *testing.T) {
	for group, isGiven := range map[string]bool{"apps": true, "example.com": false} {
		s := newScene(t)
		s.group = group
		if _, snippets := s.fight(argo, env(varA), "injector", env(varA, varB), "web").advice(); (snippets != nil) != isGiven {
			t.Errorf("%s: %v", group, snippets)
		}
	}
}

func TestAFightOverTwoKindsGivesEachObjectItsOwnKindInTheRule(t *testing.T) {
	s := newScene(t)
	objects := []model.Object{
		{Group: "apps", Resource: "deployments", Kind: "Deployment", Namespace: "shop", Name: "web", UID: "1"},
		{Group: "example.com", Resource: "widgets", Kind: "Widget", Namespace: "shop", Name: "db", UID: "2"},
	}
	versions := []string{`{"spec":{"mode":"on"}}`, `{"spec":{"mode":"off"}}`}
	for turn := range 60 {
		s.now = s.now.Add(2 * time.Second)
		for _, object := range objects {
			by := &model.Requester{Controller: []string{argo, "operator"}[turn%2]}
			s.sink.Updated(model.Update{Event: model.Event{Time: s.now, Object: object, JSON: versions[turn%2], By: by}, OldJSON: versions[1-turn%2]})
		}
	}
	_, snippets := s.advice()
	rule := strings.Join(strings.Fields(snippets[0].YAML), " ")
	for _, o := range objects {
		want := fmt.Sprintf("group: %q kind: %q namespace: %q name: %q", o.Group, o.Kind, o.Namespace, o.Name)
		if !strings.Contains(rule, want) {
			t.Errorf("no %s in %s", want, rule)
		}
	}
}
