package model

import (
	"slices"
	"strings"

	"churn-exporter/internal/model/scope"
)

// Filter narrows a query. A part that is empty matches everything.
type Filter struct {
	Namespace string
	// Resource holds patterns of package scope, separated by commas.
	Resource string
	// Name is an object's.
	Name string
	// Controller also matches a finding's suspect, and the manager that an overwrite took a field from.
	Controller string
	// Identity, if set, widens Controller to the program's other names.
	Identity *Identity
}

// CoversResource reports whether the filter lets a resource through.
func (f Filter) CoversResource(group, resource string) bool {
	return f.Resource == "" || slices.ContainsFunc(strings.Split(f.Resource, ","), scope.Resource{Group: group, Plural: resource}.Matches)
}

// Covers is CoversResource within a namespace.
func (f Filter) Covers(group, resource, namespace string) bool {
	return (f.Namespace == "" || f.Namespace == namespace) && f.CoversResource(group, resource)
}

// CoversController reports whether the filter lets a controller through.
func (f Filter) CoversController(name string) bool {
	return f.Controller == "" || f.Controller == name || f.Identity != nil && slices.Contains(f.Identity.Aliases, name)
}

// CoversWriter reports whether the filter lets a writer through, by its name or by its account, which may be empty.
func (f Filter) CoversWriter(controller, account string) bool {
	return f.CoversController(controller) || f.CoversController(account)
}

// Controllers returns Controller and its aliases.
func (f Filter) Controllers() []string {
	if f.Identity == nil {
		return []string{f.Controller}
	}
	return append([]string{f.Controller}, f.Identity.Aliases...)
}
