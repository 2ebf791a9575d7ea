package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"churn-exporter/internal/model"
	"churn-exporter/internal/model/scope"
)

// Expected describes normal churn. A part that is left out matches everything.
type Expected struct {
	Resource   Globs `yaml:"resource"`
	Namespace  Globs `yaml:"namespace"`
	Name       Globs `yaml:"name"`
	Path       Globs `yaml:"path"`
	Controller Globs `yaml:"controller"`
	Pattern    Globs `yaml:"pattern"`
	// MaxPerMinute is the highest normal rate on one object and field.
	MaxPerMinute float64 `yaml:"maxPerMinute"`
	// Reason is shown beside the loops that the entry accepts.
	Reason string `yaml:"reason"`
	Until  Until  `yaml:"until"`
	// BuiltIn entries describe Kubernetes at rest, so what they cover is not listed as accepted.
	BuiltIn bool `yaml:"-"`
}

// Until is the moment at which an entry lapses, or zero if it never does.
type Until struct{ time.Time }

// UnmarshalYAML takes a date for the end of that day in UTC. Helm quotes both forms, so the YAML type says nothing.
func (u *Until) UnmarshalYAML(node *yaml.Node) error {
	if day, err := time.Parse(time.DateOnly, node.Value); err == nil {
		u.Time = day.AddDate(0, 0, 1)
		return nil
	}
	moment, err := time.Parse(time.RFC3339, node.Value)
	if err != nil {
		return fmt.Errorf("line %d: until is %q, not a date such as 2027-01-31 or a time such as 2027-01-31T18:00:00Z", node.Line, node.Value)
	}
	u.Time = moment
	return nil
}

// HoldsAt reports whether the entry has not lapsed by then.
func (e *Expected) HoldsAt(now time.Time) bool { return e.Until.IsZero() || now.Before(e.Until.Time) }

// anyControlPlane stands for every name that model.IsControlPlane accepts.
const anyControlPlane = "_control-plane"

// Runaway narrows an entry's pattern to the kind of recreate-loop in which objects pile up.
const Runaway model.Pattern = "runaway"

// CoversResource reports whether the entry can apply to a resource at all.
func (e *Expected) CoversResource(group, resource string) bool {
	return e.Resource == nil || slices.ContainsFunc(e.Resource, scope.Resource{Group: group, Plural: resource}.Matches)
}

// Covers tests all but the resource. A path covers what lies below it.
func (e *Expected) Covers(object *model.Object, path, controller string, pattern model.Pattern) bool {
	coversPattern := e.Pattern.match(string(pattern)) || pattern == Runaway && e.Pattern.match(string(model.RecreateLoop))
	return coversPattern && e.coversPath(path) &&
		e.Namespace.match(object.Namespace) && e.Name.match(object.Name) &&
		(e.Controller.match(controller) || slices.Contains(e.Controller, anyControlPlane) && model.IsControlPlane(controller))
}

func (e *Expected) coversPath(path string) bool {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if e.Path.match(path[:end]) {
			return true
		}
	}
	return e.Path == nil
}

// Globs is one pattern or a list of them. Only * is special, since paths are full of brackets.
type Globs []string

// UnmarshalYAML accepts a single string for a list of one.
func (g *Globs) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*g = Globs{node.Value}
		return nil
	}
	return node.Decode((*[]string)(g))
}

func (g Globs) match(text string) bool {
	return g == nil || slices.ContainsFunc(g, func(glob string) bool { return matches(glob, text) })
}

func matches(glob, text string) bool {
	head, glob, starred := strings.Cut(glob, "*")
	text, ok := strings.CutPrefix(text, head)
	if !ok || !starred {
		return ok && text == ""
	}
	for {
		var part string
		part, glob, starred = strings.Cut(glob, "*")
		if !starred {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
		if !ok {
			return false
		}
	}
}
