package file

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// Filter does for files what the daemon's flags of the same names do for a cluster.
// Without discovery it cannot know categories, or the short names of custom resources.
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
	for _, pattern := range slices.Concat(f.Namespaces, f.ExcludeNamespaces, f.Resources, f.ExcludeResources) {
		if _, err := path.Match(pattern, ""); err != nil {
			problems = append(problems, fmt.Errorf("%q is neither a name nor a glob such as *.cert-manager.io", pattern))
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
	isResource := func(pattern string) bool { return matchesResource(pattern, o) }
	inNamespace := f.matching("--namespaces", f.Namespaces, isNamespace) != nil || len(f.Namespaces) == 0
	excluded := slices.Concat(f.matching("--exclude-namespaces", f.ExcludeNamespaces, isNamespace), f.matching("--exclude-resources", f.ExcludeResources, isResource))
	chosen := f.matching("--resources", f.Resources, isResource)
	isNamed := slices.ContainsFunc(chosen, func(pattern string) bool { return !strings.ContainsAny(pattern, "*?[") })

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
	const shortNames = " A custom resource's short names are known only to a cluster."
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

func matchesResource(pattern string, o model.Object) bool {
	// An audit event without a body has no kind.
	name, group, _ := strings.Cut(strings.ToLower(strings.TrimSpace(pattern)), ".")
	return plural(name) == o.Resource && (group == "" || group == o.Group) ||
		slices.ContainsFunc(append(o.Aliases(), o.Resource), func(name string) bool {
			return matches(pattern, name) || matches(pattern, model.Qualified(o.Group, name))
		})
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(strings.ToLower(strings.TrimSpace(pattern)), name)
	return matched
}
