package advice_test

import (
	"strings"
	"testing"
)

func TestAdviceFitsWhatWasSeen(t *testing.T) {
	const one, five = `{"spec":{"replicas":1}}`, `{"spec":{"replicas":5}}`
	const refersToA, first, second = `{"name":"B","value":"$(A)"}`, `{"name":"a","image":"a"}`, `{"name":"b","image":"b"}`
	const proxy = `{"name":"proxy","image":"proxy","lifecycle":{"postStart":{"exec":{"command":["wait"]}}}}`
	labels := func(members string) string { return `{"metadata":{"labels":{"app":"web"` + members + `}}}` }
	// The first version is written by "a". Where the rival is "a" too, there is no fight.
	for name, c := range map[string]struct{ its, rival, theirs, want, never string }{
		"the horizontal autoscaler": {one, "kube-controller-manager", five, "Leave spec.replicas to the autoscaler", "one owner"},
		"another autoscaler":        {one, "keda-operator", five, "Leave spec.replicas to the autoscaler", "one owner"},
		"no autoscaler":             {one, "b", five, "Give spec.replicas one owner", "autoscaler"},
		"a label that is dropped":   {labels(""), "b", labels(`,"team":"x"`), "stop replacing the labels map", "apply"},
		"a label's value":           {labels(`,"team":"y"`), "b", labels(`,"team":"x"`), "Give metadata.labels.team one owner", "replac"},
		"a variable":                {env(varA), "b", env(varA, varB), "Give the item name=B of spec.template.spec.containers[name=app].env one owner", "without"},
		"a variable's value":        {env(varB), "b", env(`{"name":"B","value":"x"}`), "copy the live value", "without"},
		"an order in dispute":       {env(varA, varB), "b", env(varB, varA), "in the same order", "without"},
		"plain variables":           {env(varA, varB), "a", env(varB, varA), "Sort spec.template", "stable"},
		"a reference among them":    {env(varA, refersToA), "a", env(refersToA, varA), "Make the order of", "sort"},
		"arguments":                 {app(`,"args":["-a","-b"]`), "a", app(`,"args":["-b","-a"]`), "Make the order of", "sort"},
		"init containers": {
			pod(`"initContainers":[` + first + `,` + second + `]`), "a", pod(`"initContainers":[` + second + `,` + first + `]`), "Make the order of", "sort",
		},
		"containers that start in turn": {
			pod(`"containers":[` + proxy + `,` + first + `]`), "a", pod(`"containers":[` + first + `,` + proxy + `]`), "Make the order of", "sort",
		},
		"a restart that is asked for": {
			`{"metadata":{"annotations":{"restartedAt":"NOW"}}}`, "a", `{"metadata":{"annotations":{"restartedAt":"NOW"}}}`, "may be an instruction", "alive",
		},
		"a list of unknown meaning": {`{"spec":{"routes":["x","y"]}}`, "a", `{"spec":{"routes":["y","x"]}}`, "Make the order of", "sort"},
	} {
		t.Run(name, func(t *testing.T) {
			steps, snippets := newScene(t).fight("a", c.its, c.rival, c.theirs, "web").advice()
			if !strings.Contains(steps, c.want) || strings.Contains(strings.ToLower(steps), c.never) || snippets != nil {
				t.Errorf("want %q and never %q in:\n%s\n%v", c.want, c.never, steps, snippets)
			}
		})
	}
}

func TestAnEmptyListIsAMereSpellingOnlyWhereThatIsKnown(t *testing.T) {
	for group, want := range map[string]string{"apps": "in one spelling", "example.com": "an empty list allows nothing"} {
		s := newScene(t)
		s.group = group
		if steps, _ := s.fight("a", `{"spec":{"allow":[]}}`, "a", `{"spec":{}}`, "web").advice(); !strings.Contains(steps, want) {
			t.Errorf("%s: %s", group, steps)
		}
	}
}
