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
	// Controller is a name, or an Identity's ID. A name also matches a finding's suspect, and the manager that an overwrite took a field from.
	Controller string
	// Directory, if set, supplies the account of a write that showed none.
	Directory Directory
}

// CoversResource reports whether the filter lets a resource through.
func (f Filter) CoversResource(group, resource string) bool {
	return f.Resource == "" || slices.ContainsFunc(strings.Split(f.Resource, ","), scope.Resource{Group: group, Plural: resource}.Matches)
}

// Covers is CoversResource within a namespace.
func (f Filter) Covers(group, resource, namespace string) bool {
	return (f.Namespace == "" || f.Namespace == namespace) && f.CoversResource(group, resource)
}

// CoversWriter reports whether the filter lets a writer through.
func (f Filter) CoversWriter(writer Identity) bool {
	if f.Controller == "" || f.Controller == writer.Controller || f.Controller == writer.nameInGroup() {
		return true
	}
	if f.Directory != nil {
		writer = f.Directory.Identify(writer)
	}
	return f.Controller == writer.Account
}
