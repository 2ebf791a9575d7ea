package http

import (
	"net/http"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

type objectPage struct {
	*page
	Object model.Filter
	Latest *model.Write
	// Deletion is set if the object is known to be gone.
	Deletion          *model.Deletion
	Findings, Cleared findingList
	Writes            writeList
}

func (objectPage) template() string { return "object.html" }

func (s *server) object(p *page, _ *http.Request) view {
	parts := strings.Split(p.id, "/")
	isValid := (len(parts) == 2 || len(parts) == 3) && !slices.Contains(parts, "") && len(p.id) <= maxParameterBytes
	if !isValid {
		return p.problem(http.StatusBadRequest, "Bad request", `parameter "id" must be RESOURCE/NAMESPACE/NAME or RESOURCE/NAME, not %.64q`, p.id)
	}
	filter := model.Filter{Resource: parts[0], Name: parts[len(parts)-1]}
	if names := s.resolve(filter.Resource); len(names) > 0 {
		filter.Resource = names[0]
	}
	if len(parts) == 3 {
		filter.Namespace = parts[1]
	}
	p.Title = p.id
	p.subject = filter

	// A filter is wider than one object: without a namespace, it takes in all namespaces.
	writes := slices.DeleteFunc(s.State.Writes(filter, maxLimit), func(w *model.Write) bool {
		return model.Qualified(w.Group, w.Resource) != filter.Resource || w.Namespace != filter.Namespace
	})
	isElsewhere := func(f model.Finding) bool { return f.Namespace != filter.Namespace && f.Namespace != model.Other }
	v := objectPage{
		page: p, Object: filter, Writes: newWriteList(p, writes),
		Findings: newFindingList(p, slices.DeleteFunc(s.State.Findings(filter), isElsewhere), p.rows(20)),
		Cleared:  newFindingList(p, slices.DeleteFunc(s.State.Cleared(filter), isElsewhere), p.rows(5)),
	}
	if len(writes) > 0 {
		v.Latest = writes[0]
	}
	resource, group, _ := strings.Cut(filter.Resource, ".")
	deletion, isDeleted := s.State.Deletion(model.Object{Group: group, Resource: resource, Namespace: filter.Namespace, Name: filter.Name})
	if isDeleted && !isOfSuccessor(v.Latest, deletion) {
		v.Deletion = &deletion
	}
	return v
}

// isOfSuccessor reports whether a write shows that the name was used again, by an object whose creation was not seen.
func isOfSuccessor(w *model.Write, deletion model.Deletion) bool {
	return w != nil && w.Time.After(deletion.Time) && w.UID != deletion.UID
}
