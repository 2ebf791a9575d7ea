package http

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/model"
)

// A write carries its diffs, so lists of them are kept shorter than others.
const (
	defaultWrites = 50
	mostWrites    = 200
	mostDiffs     = 12
)

type writeView struct {
	*model.Write
	Page *page
	// Key tells the refresh which row is which.
	Key string
	// Fields holds the paths that the row stands for, the one to name first.
	Fields    []string
	Diffs     []diff
	MoreDiffs int
}

func newWriteView(p *page, w *model.Write, changes []model.Change) writeView {
	shown, more := firstOf(changes, mostDiffs)
	identity := strings.Join([]string{w.Time.String(), w.Resource, w.Namespace, w.Name, w.ResourceVersion, w.Controller}, "\x00")
	v := writeView{Write: w, Page: p, Key: strconv.FormatUint(xxhash.Sum64String(identity), 36), MoreDiffs: more + w.ChangesOmitted}
	for _, c := range shown {
		v.Diffs, v.Fields = append(v.Diffs, newDiff(w, c)), append(v.Fields, c.Path)
	}
	return v
}

type writeList struct {
	*page
	Rows []writeView
	More int
}

func newWriteList(p *page, all []*model.Write) writeList {
	shown, more := firstOf(all, min(p.rows(defaultWrites), mostWrites))
	l := writeList{page: p, More: more}
	for _, w := range shown {
		l.Rows = append(l.Rows, newWriteView(p, w, w.Changes))
	}
	return l
}

type writesPage struct{ writeList }

func (writesPage) template() string { return "writes.html" }

func (s *server) writes(p *page, _ *http.Request) view {
	p.Title, p.Filterable = "Writes", true
	return writesPage{newWriteList(p, s.State.Writes(p.Filter, maxLimit))}
}

type overwritesPage struct{ writeList }

func (overwritesPage) template() string { return "overwrites.html" }

func (s *server) overwrites(p *page, _ *http.Request) view {
	p.Title, p.Filterable = "Overwrites", true
	list := newWriteList(p, s.State.Overwrites(p.Filter, maxLimit))
	for i, row := range list.Rows {
		list.Rows[i].Fields = overwrittenFields(row.Write, p.Controller)
	}
	return overwritesPage{list}
}

// overwrittenFields puts first those that were taken from the manager whom the page is about.
func overwrittenFields(w *model.Write, manager string) []string {
	var its, others []string
	for _, o := range w.Overwritten {
		if o.Manager == manager {
			its = append(its, o.Path)
		} else {
			others = append(others, o.Path)
		}
	}
	return slices.Compact(append(its, others...))
}

type objectPage struct {
	*page
	Object            model.Filter
	Latest            *model.Write
	Findings, Cleared findingList
	Writes            writeList
}

func (objectPage) template() string { return "object.html" }

func (s *server) object(p *page, _ *http.Request) view {
	id := p.id
	parts := strings.Split(id, "/")
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") || len(id) > maxParameterBytes {
		return p.problem(http.StatusBadRequest, "Bad request", `parameter "id" must be RESOURCE/NAMESPACE/NAME or RESOURCE/NAME, not %.64q`, id)
	}
	object := model.Filter{Resource: parts[0], Name: parts[len(parts)-1]}
	if names := s.resolve(object.Resource); len(names) > 0 {
		object.Resource = names[0]
	}
	if len(parts) == 3 {
		object.Namespace = parts[1]
	}
	// As a filter, an empty namespace would take in all namespaces.
	isOther := func(group, resource, namespace string) bool {
		return model.Qualified(group, resource) != object.Resource || namespace != object.Namespace
	}
	writes := slices.DeleteFunc(s.State.Writes(object, maxLimit), func(w *model.Write) bool { return isOther(w.Group, w.Resource, w.Namespace) })
	isOfOther := func(f model.Finding) bool {
		return isOther(f.Group, f.Resource, f.Namespace) && (f.Namespace != model.Other || isOther(f.Group, f.Resource, object.Namespace))
	}
	p.Title = id
	v := objectPage{
		page: p, Object: object, Writes: newWriteList(p, writes),
		Findings: newFindingList(p, slices.DeleteFunc(s.State.Findings(object), isOfOther), p.rows(20)),
		Cleared:  newFindingList(p, slices.DeleteFunc(s.State.Cleared(object), isOfOther), p.rows(5)),
	}
	if len(writes) > 0 {
		v.Latest = writes[0]
	}
	return v
}
