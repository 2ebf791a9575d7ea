// Package scope decides which resources a name means, in every flag, filter and config key.
//
// A pattern is read as kubectl reads it, in any letter case:
//
//   - A plural, singular, kind or short name means that resource of the core group if there is one,
//     and otherwise the resource of that name in every group.
//   - NAME.GROUP and NAME.VERSION.GROUP narrow it. "NAME." and "NAME.v1" are in the core group.
//   - A category, such as "all", means its members.
//   - A glob is matched against the plural and against PLURAL.GROUP. One that ends in a dot keeps to the core group.
package scope

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Resource is what is known of a resource's names. Only Group and Plural are required.
type Resource struct {
	Group, Plural, Kind string
	// Version, Aliases and Categories come from discovery. Without a Version, any version
	// matches, the singular is guessed, and only built-in resources have short names and categories.
	Version string
	// Aliases are the singular and the short names.
	Aliases    []string
	Categories []string
}

// Validate returns an error for a pattern that could never match.
func Validate(pattern string) error {
	_, err := path.Match(pattern, "")
	if err != nil || strings.ContainsAny(strings.TrimSpace(pattern), "/ ") {
		return fmt.Errorf("resource %q is neither a name such as deployments.apps nor a glob such as *.cert-manager.io", pattern)
	}
	return nil
}

// IsGlob reports whether a pattern has a wildcard.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Matches reports whether the pattern selects the resource, by name, glob or category.
func (r Resource) Matches(pattern string) bool {
	pattern = normalize(pattern)
	if IsGlob(pattern) {
		return r.fitsGlob(pattern)
	}
	return r.IsNamedBy(pattern) || slices.Contains(r.categories(), pattern)
}

// IsNamedBy reports whether the pattern is one of the resource's own names, and not a glob or a category.
func (r Resource) IsNamedBy(pattern string) bool {
	name, qualifier, isQualified := strings.Cut(normalize(pattern), ".")
	if isQualified {
		return r.isIn(qualifier) && r.isCalled(name)
	}
	if !r.isCalled(name) {
		return false
	}
	// Requests reach the same stored Events through two groups.
	isEventRequest := r.Version == "" && r.Group == "events.k8s.io"
	return r.Group == "" || isEventRequest || !isCoreName(name)
}

// Select returns the indexes of the resources that a pattern means, and whether it names them.
// A name outranks a category that is spelled the same.
func Select(pattern string, resources []Resource) (indexes []int, byName bool) {
	var named, matched []int
	for i, r := range resources {
		if r.IsNamedBy(pattern) {
			named = append(named, i)
		} else if r.Matches(pattern) {
			matched = append(matched, i)
		}
	}
	if len(named) > 0 {
		return named, true
	}
	return matched, false
}

func normalize(pattern string) string { return strings.ToLower(strings.TrimSpace(pattern)) }

func (r Resource) fitsGlob(glob string) bool {
	fits := func(name string) bool {
		matched, _ := path.Match(strings.TrimSuffix(glob, "."), name) // Validate reports bad syntax.
		return matched
	}
	if r.Group == "" {
		return fits(r.Plural)
	}
	return !strings.HasSuffix(glob, ".") && (fits(r.Plural) || fits(r.Plural+"."+r.Group))
}

func (r Resource) isCalled(name string) bool {
	if name == "" {
		return false
	}
	if name == r.Plural || strings.EqualFold(name, r.Kind) {
		return true
	}
	if r.Version != "" {
		return slices.Contains(r.Aliases, name)
	}
	return Plural(name) == r.Plural || slices.Contains(builtIn[r.Group][r.Plural].shortNames, name)
}

var apiVersion = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

// isIn takes GROUP or VERSION.GROUP.
func (r Resource) isIn(qualifier string) bool {
	if qualifier == r.Group {
		return true
	}
	version, group, _ := strings.Cut(qualifier, ".")
	if group != r.Group {
		return false
	}
	if r.Version == "" {
		return apiVersion.MatchString(version)
	}
	return version == r.Version
}

func (r Resource) categories() []string {
	if r.Version != "" {
		return r.Categories
	}
	return builtIn[r.Group][r.Plural].categories
}
