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
	matched           map[[2]string]bool
	hasSeen, hasTaken bool
}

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
				f.matched = map[[2]string]bool{}
			}
			f.matched[[2]string{flag, pattern}], passed = true, append(passed, pattern)
		}
	}
	return passed
}

func (f *Filter) takes(o model.Object, notes *notes) bool {
	isNamespace := func(pattern string) bool { return o.Namespace != "" && matches(pattern, o.Namespace) }
	resource := scope.Resource{Group: o.Group, Plural: o.Resource, Kind: o.Kind}
	inNamespace := f.matching("--namespaces", f.Namespaces, isNamespace) != nil || len(f.Namespaces) == 0
	excluded := slices.Concat(f.matching("--exclude-namespaces", f.ExcludeNamespaces, isNamespace), f.matching("--exclude-resources", f.ExcludeResources, resource.Matches))
	chosen := f.matching("--resources", f.Resources, resource.Matches)
	isNamed := slices.ContainsFunc(chosen, resource.IsNamedBy)

	isTaken := false
	switch {
	case len(excluded) > 0, chosen == nil && len(f.Resources) > 0, !inNamespace && o.Namespace != "":
	case isNamed:
		isTaken = true
	case model.IsSecret(o.Group, o.Resource):
		notes.count(skippedSecrets)
	case o.IsEvent():
		notes.count(skippedEvents)
	default:
		isTaken = inNamespace
	}
	f.hasSeen, f.hasTaken = true, f.hasTaken || isTaken
	return isTaken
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
		{"--namespaces", f.Namespaces, ""}, {"--exclude-namespaces", f.ExcludeNamespaces, ""},
		{"--resources", f.Resources, shortNames}, {"--exclude-resources", f.ExcludeResources, shortNames},
	} {
		for _, pattern := range flag.patterns {
			if !f.matched[[2]string{flag.name, pattern}] {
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
