package informer

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"churn-exporter/internal/model/scope"
)

// filter decides which resources and namespaces are watched.
type filter struct {
	namespaces, excludedNamespaces []string
	resources, excludedResources   []string
}

func newFilter(opts *Options) (*filter, error) {
	f := &filter{
		excludedNamespaces: normalize(opts.ExcludeNamespaces),
		resources:          normalize(opts.Resources),
		excludedResources:  normalize(opts.ExcludeResources),
	}
	var problems []error
	for _, pattern := range slices.Concat(f.resources, f.excludedResources) {
		problems = append(problems, scope.Validate(pattern))
	}
	for _, pattern := range f.excludedNamespaces {
		if _, err := path.Match(pattern, ""); err != nil || (!scope.IsGlob(pattern) && !isNamespaceName(pattern)) {
			problems = append(problems, fmt.Errorf("excluded namespace %q is neither a namespace name nor a glob", pattern))
		}
	}
	wanted := normalize(opts.Namespaces)
	for _, namespace := range wanted {
		if !isNamespaceName(namespace) {
			problems = append(problems, fmt.Errorf("%q is not a namespace name (only excluded namespaces may be globs)", namespace))
		}
		if !f.excludesNamespace(namespace) {
			f.namespaces = append(f.namespaces, namespace)
		}
	}
	if len(wanted) > 0 && len(f.namespaces) == 0 {
		problems = append(problems, fmt.Errorf("every namespace to watch is also excluded: %s", strings.Join(wanted, ", ")))
	}
	return f, errors.Join(problems...)
}

func normalize(names []string) []string {
	var clean []string
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if name != "" && !slices.Contains(clean, name) {
			clean = append(clean, name)
		}
	}
	return clean
}

func isNamespaceName(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

func globMatches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // newFilter has checked the syntax
	return matched
}

func (f *filter) excludesNamespace(namespace string) bool {
	return namespace != "" && slices.ContainsFunc(f.excludedNamespaces, func(pattern string) bool {
		return globMatches(pattern, namespace)
	})
}

// scopes returns the namespaces that each get a watch on r; "" stands for all.
func (f *filter) scopes(r *resource) []string {
	if r.namespaced && len(f.namespaces) > 0 {
		return f.namespaces
	}
	return []string{""}
}

// fieldSelector has the server leave out the excluded namespaces, as far as it can: it knows no globs.
func (f *filter) fieldSelector(r *resource) string {
	if !r.namespaced || len(f.namespaces) > 0 {
		return ""
	}
	var terms []string
	for _, namespace := range f.excludedNamespaces {
		if !scope.IsGlob(namespace) {
			terms = append(terms, "metadata.namespace!="+namespace)
		}
	}
	return strings.Join(terms, ",")
}

func (f *filter) clusterWide(r *resource) bool {
	return !r.namespaced || len(f.namespaces)+len(f.excludedNamespaces) == 0
}

// choose returns, by name, the acceptable versions of each resource to watch, best
// first, and the patterns that chose nothing.
func (f *filter) choose(served []resource) (chosen map[string][]*resource, unmatched []string) {
	excluded := map[string]bool{}
	for _, pattern := range f.excludedResources {
		matches, _ := resolve(pattern, served)
		for _, r := range matches {
			excluded[r.name()] = true
		}
	}
	patterns := f.resources
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	chosen = map[string][]*resource{}
	named := map[string]bool{}
	for _, pattern := range patterns {
		matches, byName := resolve(pattern, served)
		matches = slices.DeleteFunc(matches, func(r *resource) bool {
			return excluded[r.name()] || (!byName && f.mustBeNamed(r))
		})
		if len(matches) == 0 && len(f.resources) > 0 {
			unmatched = append(unmatched, pattern)
		}
		for _, r := range matches {
			if byName && !named[r.name()] {
				// A name may carry a version, which outranks what a glob has offered.
				named[r.name()] = true
				chosen[r.name()] = nil
			}
			if byName || !named[r.name()] {
				chosen[r.name()] = append(chosen[r.name()], r)
			}
		}
	}
	for name, versions := range chosen {
		if original := originalOf(versions[0]); chosen[original] != nil || (excluded[original] && !named[name]) {
			delete(chosen, name)
		}
	}
	return chosen, unmatched
}

// mustBeNamed reports whether globs and categories pass r over.
func (f *filter) mustBeNamed(r *resource) bool {
	switch r.name() {
	case "secrets", "events", "events.events.k8s.io":
		return true
	}
	return !r.namespaced && len(f.namespaces) > 0
}

// originalOf names the resource whose stored objects r serves a second time, or returns "".
func originalOf(r *resource) string {
	switch r.Group {
	case "events.k8s.io":
		return r.Resource
	case "extensions":
		return r.Resource + ".networking.k8s.io"
	case "authorization.openshift.io":
		return r.Resource + ".rbac.authorization.k8s.io"
	case "project.openshift.io":
		return "namespaces"
	case "projectcalico.org":
		return r.Resource + ".crd.projectcalico.org"
	}
	return ""
}

// resolve returns what a pattern stands for, and whether it is a name rather than a glob or a category.
func resolve(pattern string, served []resource) (matches []*resource, byName bool) {
	names := make([]scope.Resource, len(served))
	for i, r := range served {
		names[i] = scope.Resource{Group: r.Group, Plural: r.Resource, Kind: r.kind, Version: r.Version, Aliases: r.aliases, Categories: r.categories}
	}
	indexes, byName := scope.Select(pattern, names)
	for _, i := range indexes {
		matches = append(matches, &served[i])
	}
	return matches, byName
}

// undiscovered picks those API versions from a catalog.
func (f *filter) undiscovered(c catalog, unmatched []string) []string {
	return slices.DeleteFunc(slices.Clone(c.unavailable), func(groupVersion string) bool {
		group, _, _ := strings.Cut(groupVersion, "/")
		takesAll := func(pattern string) bool { return globMatches(pattern, "*."+group) }
		isWanted := len(f.resources) == 0 || len(unmatched) > 0 || slices.ContainsFunc(f.resources, takesAll)
		isKnown := slices.ContainsFunc(c.resources, func(r resource) bool { return r.GroupVersion().String() == groupVersion })
		return isKnown || !isWanted || slices.ContainsFunc(f.excludedResources, takesAll)
	})
}
