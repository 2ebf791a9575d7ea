package http

import (
	"slices"
	"strings"

	"churn-exporter/internal/model"
	"churn-exporter/internal/model/scope"
)

// normalizeFilter turns what people type, as they would for kubectl, into the names that writes carry.
func (s *server) normalizeFilter(f model.Filter) model.Filter {
	// As in deploy/web, or "Deployment shop/web" from a finding's sentence.
	if at := strings.IndexAny(f.Resource, "/ "); at >= 0 {
		f.Name = strings.TrimSpace(f.Resource[at+1:])
		f.Resource = f.Resource[:at]
	}
	if namespace, name, ok := strings.Cut(f.Namespace, "/"); ok {
		f.Namespace = namespace
		f.Name = name
	}
	f = s.splitName(f)
	f.Namespace = strings.ToLower(f.Namespace)
	f.Resource = s.normalizeResource(f.Resource)
	f.Name = s.normalizeName(f)
	f.Controller = s.normalizeController(f.Controller)
	return f
}

// splitName moves a resource or a namespace that was typed before the name to its own part of the filter.
func (s *server) splitName(f model.Filter) model.Filter {
	kind, rest, _ := strings.Cut(f.Name, " ")
	if strings.Contains(rest, "/") {
		f.Resource = kind
		f.Name = rest
	}
	// No name holds a slash.
	parts := strings.Split(f.Name, "/")
	switch {
	case len(parts) == 3:
		f.Resource = parts[0]
		f.Namespace = parts[1]
	case len(parts) == 2 && s.isResourcePrefix(parts[0], parts[1]):
		f.Resource = parts[0]
	case len(parts) == 2:
		f.Namespace = parts[0]
	default:
		return f
	}
	f.Name = parts[len(parts)-1]
	return f
}

// isResourcePrefix tells deploy/web from shop/web. A namespace may be called like a resource, and then wins if it has the object.
func (s *server) isResourcePrefix(prefix, name string) bool {
	inNamespace := model.Filter{Namespace: strings.ToLower(prefix), Name: name}
	inNamespace.Name = s.normalizeName(inNamespace)
	return len(s.resolve(prefix)) > 0 && !s.hasSeen(inNamespace)
}

func (s *server) hasSeen(f model.Filter) bool {
	return len(s.State.Writes(f, 1)) > 0 || len(s.State.Findings(f)) > 0
}

// normalizeName lowers a name's case unless an object has it as typed: only a few kinds, such as roles, allow capitals.
func (s *server) normalizeName(f model.Filter) string {
	typed := model.Filter{Namespace: f.Namespace, Resource: f.Resource, Name: f.Name}
	lower := typed
	lower.Name = strings.ToLower(f.Name)
	if lower != typed && !s.hasSeen(typed) && s.hasSeen(lower) {
		return lower.Name
	}
	return f.Name
}

// normalizeController takes a service account's user name, and a known controller in any letter case.
func (s *server) normalizeController(typed string) string {
	if account := model.AccountOf(strings.ToLower(typed)); account != "" {
		return account
	}
	if typed == "" || s.hasSeen(model.Filter{Controller: typed}) {
		return typed
	}
	var known []string
	for _, w := range s.State.Writes(model.Filter{}, maxLimit) {
		known = append(known, w.Controller, model.AccountOf(w.User))
		known = append(known, w.Overwrote...)
	}
	for _, h := range s.State.Hotspots(model.Filter{}) {
		known = append(known, h.Controller, h.Who().ID(), h.Who().DisplayName)
	}
	at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, typed) })
	if at < 0 || slices.Contains(known, typed) {
		return typed
	}
	return known[at]
}

// normalizeResource lists the resources that a pattern means, since a filter knows nothing of discovery.
// A pattern that means several stays as it is if a filter can read it.
func (s *server) normalizeResource(pattern string) string {
	names := s.resolve(pattern)
	if len(names) == 1 && !scope.IsGlob(pattern) {
		return names[0]
	}
	for _, name := range names {
		plural, group, _ := strings.Cut(name, ".")
		if !(model.Filter{Resource: pattern}).CoversResource(group, plural) {
			return strings.Join(names, ",")
		}
	}
	return pattern
}

// resolve returns the qualified names of the known resources that a pattern means, sorted.
func (s *server) resolve(pattern string) []string {
	if pattern == "" {
		return nil
	}
	if s.Scope != nil {
		if watched := s.Scope.Resolve(pattern); len(watched) > 0 {
			return slices.Sorted(slices.Values(watched))
		}
	}
	// A recording has no discovery, and admission may report what is not watched.
	var written []scope.Resource
	isListed := map[[2]string]bool{}
	add := func(group, plural, kind string) {
		if key := [2]string{group, plural}; !isListed[key] {
			isListed[key] = true
			written = append(written, scope.Resource{Group: group, Plural: plural, Kind: kind})
		}
	}
	for _, w := range s.State.Writes(model.Filter{}, maxLimit) {
		add(w.Group, w.Resource, w.Kind)
	}
	for _, h := range s.State.Hotspots(model.Filter{}) {
		add(h.Group, h.Resource, "")
	}
	indexes, _ := scope.Select(pattern, written)
	var names []string
	for _, i := range indexes {
		names = append(names, model.Qualified(written[i].Group, written[i].Plural))
	}
	slices.Sort(names)
	return names
}
