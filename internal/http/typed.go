package http

import (
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// understand turns what people type, as they would for kubectl, into the names that writes carry.
func (s *server) understand(f model.Filter) model.Filter {
	if resource, name, ok := cutAny(f.Resource, "/ "); ok {
		// As in deploy/web, or "Deployment shop/web" from a finding's sentence.
		f.Resource, f.Name = resource, name
	}
	if namespace, name, ok := strings.Cut(f.Namespace, "/"); ok {
		f.Namespace, f.Name = namespace, name
	}
	if kind, name, ok := strings.Cut(f.Name, " "); ok && strings.Contains(name, "/") {
		f.Resource, f.Name = kind, name
	}
	// No name holds a slash, so what stands before one is a namespace or, as kubectl prints it, a resource.
	switch parts := strings.Split(f.Name, "/"); {
	case len(parts) == 3:
		f.Resource, f.Namespace, f.Name = parts[0], parts[1], parts[2]
	case len(parts) == 2 && f.Resource == "" && s.namesResource(parts[0], parts[1]):
		f.Resource, f.Name = parts[0], parts[1]
	case len(parts) == 2:
		f.Namespace, f.Name = parts[0], parts[1]
	}
	f.Namespace = strings.ToLower(f.Namespace)
	f.Resource, _ = s.resourceCalled(f.Resource)
	return f
}

func cutAny(text, separators string) (before, after string, found bool) {
	at := strings.IndexAny(text, separators)
	if at < 0 {
		return text, "", false
	}
	return text[:at], strings.TrimSpace(text[at+1:]), true
}

// namesResource tells deploy/web from shop/web. A namespace may be called like a resource, and then wins if it has the object.
func (s *server) namesResource(word, name string) bool {
	_, isKnown := s.resourceCalled(word)
	inNamespace := model.Filter{Namespace: word, Name: name}
	return isKnown && len(s.State.Writes(inNamespace, 1)) == 0 && len(s.State.Findings(inNamespace)) == 0
}

// resourceCalled takes a plural, a singular, a kind or a short name in any case, with or without its group.
// It returns a word that names nothing as it is.
func (s *server) resourceCalled(word string) (resource string, isKnown bool) {
	if word == "" {
		return "", false
	}
	if resource, isKnown = pickResource(s.Coverage(), word); isKnown {
		return resource, true
	}
	// A recording has no discovery, and admission may report what is not watched.
	var written []model.Coverage
	for _, w := range s.State.Writes(model.Filter{}, maxLimit) {
		if !slices.ContainsFunc(written, func(c model.Coverage) bool { return c.Group == w.Group && c.Resource == w.Resource }) {
			written = append(written, model.Coverage{Group: w.Group, Resource: w.Resource, Aliases: w.Aliases()})
		}
	}
	return pickResource(written, word)
}

// oneResourceCalled also adds the group to a bare plural, which as a filter would stand for that of any group.
func (s *server) oneResourceCalled(word string) string {
	resource, _ := s.resourceCalled(word)
	var groups []string
	for _, c := range s.coverageOf(resource) {
		groups = append(groups, c.Group)
	}
	for _, w := range s.State.Writes(model.Filter{Resource: resource}, maxLimit) {
		groups = append(groups, w.Group)
	}
	if strings.Contains(resource, ".") || groups == nil {
		return resource
	}
	return model.Qualified(slices.Min(groups), resource)
}

// pickResource prefers a plural to any other name, and then the first group: the core group sorts first, as it does for kubectl.
func pickResource(among []model.Coverage, word string) (resource string, isKnown bool) {
	lower := strings.ToLower(word)
	name, group, isQualified := strings.Cut(lower, ".")
	resource = word
	for _, c := range among {
		switch {
		case isQualified && group != c.Group && group != c.Version+"."+c.Group:
		case name == c.Resource && !isQualified:
			return name, true
		case !isKnown && (name == c.Resource || slices.Contains(c.Aliases, name)):
			resource, isKnown = model.Qualified(c.Group, c.Resource), true
		}
	}
	return resource, isKnown
}
