package file

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"churn-exporter/internal/model"
	"churn-exporter/internal/model/scope"
)

// Filter does for files what the daemon's flags of the same names do for a cluster.
// Without discovery it cannot know the short names and categories of custom resources.
type Filter struct {
	Namespaces, ExcludeNamespaces []string
	Resources, ExcludeResources   []string

	// matched holds the patterns that have matched something, by flag.
	matched           map[flagPattern]bool
	hasSeen, hasTaken bool
}

type flagPattern struct{ flag, pattern string }

// Validate reports every malformed glob.
func (f *Filter) Validate() error {
	var problems []error
	for _, pattern := range slices.Concat(f.Resources, f.ExcludeResources) {
		problems = append(problems, scope.Validate(pattern))
	}
	for _, pattern := range slices.Concat(f.Namespaces, f.ExcludeNamespaces) {
		if _, err := path.Match(pattern, ""); err != nil {
			problems = append(problems, fmt.Errorf("namespace %q is neither a name nor a glob such as kube-*", pattern))
		}
	}
	return errors.Join(problems...)
}

// matching returns the patterns of a flag that pass the test, and remembers that they did.
func (f *Filter) matching(flag string, patterns []string, test func(pattern string) bool) (passed []string) {
	for _, pattern := range patterns {
		if test(pattern) {
			if f.matched == nil {
				f.matched = map[flagPattern]bool{}
			}
			f.matched[flagPattern{flag, pattern}] = true
			passed = append(passed, pattern)
		}
	}
	return passed
}

// takes reports whether the filter lets an object through. Secrets and Events must be asked for by name, and are counted in notes otherwise.
func (f *Filter) takes(o model.Object, notes *notes) bool {
	isSelected, isNamed := f.match(o)
	switch {
	case !isSelected:
		return false
	case !isNamed && model.IsSecret(o.Group, o.Resource):
		notes.count(skippedSecrets)
		return false
	case !isNamed && o.IsEvent():
		notes.count(skippedEvents)
		return false
	}
	f.hasTaken = true
	return true
}

// Selects reports whether the flags select an object. Unlike in a recording, Secrets and Events need not be asked for by name.
func (f *Filter) Selects(o model.Object) bool {
	isSelected, _ := f.match(o)
	f.hasTaken = f.hasTaken || isSelected
	return isSelected
}

// match reports whether the flags select an object, and whether --resources gives its resource by name.
func (f *Filter) match(o model.Object) (isSelected, isNamed bool) {
	f.hasSeen = true
	resource := scope.Resource{Group: o.Group, Plural: o.Resource, Kind: o.Kind}
	isNamespace := func(pattern string) bool { return o.Namespace != "" && matches(pattern, o.Namespace) }
	// Every flag is tried, so that each pattern that matches is remembered.
	namespaces := f.matching("--namespaces", f.Namespaces, isNamespace)
	excludedNamespaces := f.matching("--exclude-namespaces", f.ExcludeNamespaces, isNamespace)
	resources := f.matching("--resources", f.Resources, resource.Matches)
	excludedResources := f.matching("--exclude-resources", f.ExcludeResources, resource.Matches)

	isNamed = slices.ContainsFunc(resources, resource.IsNamedBy)
	isExcluded := len(excludedNamespaces) > 0 || len(excludedResources) > 0
	isInResources := len(f.Resources) == 0 || len(resources) > 0
	// With --namespaces, a cluster-scoped resource is selected only by name.
	isInNamespaces := len(f.Namespaces) == 0 || len(namespaces) > 0 || o.Namespace == "" && isNamed
	return !isExcluded && isInResources && isInNamespaces, isNamed
}

// Notes names the patterns that have matched nothing.
func (f *Filter) Notes() []string {
	var n notes
	f.explain(&n)
	return n.lines()
}

// LeavesOutAll reports whether there was input, and none of it was taken.
func (f *Filter) LeavesOutAll() bool { return f.hasSeen && !f.hasTaken }

func (f *Filter) explain(notes *notes) {
	const shortNames = " A custom resource's short names and categories are known only to a cluster."
	for _, flag := range []struct {
		name     string
		patterns []string
		hint     string
	}{
		{"--namespaces", f.Namespaces, ""},
		{"--exclude-namespaces", f.ExcludeNamespaces, ""},
		{"--resources", f.Resources, shortNames},
		{"--exclude-resources", f.ExcludeResources, shortNames},
	} {
		for _, pattern := range flag.patterns {
			if !f.matched[flagPattern{flag.name, pattern}] {
				notes.say(fmt.Sprintf("%s %q matched nothing in the input.%s", flag.name, pattern, flag.hint))
			}
		}
	}
	if f.LeavesOutAll() {
		notes.say("The filters leave out everything in the input, so nothing was looked at.")
	}
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(strings.ToLower(strings.TrimSpace(pattern)), name)
	return matched
}
