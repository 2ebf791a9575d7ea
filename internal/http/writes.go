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

// Who describes the writer.
func (v writeView) Who() model.Identity { return v.Page.Who(v.Write) }

func newWriteView(p *page, w *model.Write, changes []model.Change) writeView {
	shown, more := firstOf(changes, mostDiffs)
	identity := strings.Join([]string{w.Time.String(), w.Resource, w.Namespace, w.Name, w.ResourceVersion, w.Controller}, "\x00")
	v := writeView{Write: w, Page: p, Key: strconv.FormatUint(xxhash.Sum64String(identity), 36), MoreDiffs: more + w.ChangesOmitted}
	for _, c := range shown {
		v.Diffs = append(v.Diffs, newDiff(w, c))
		v.Fields = append(v.Fields, c.Path)
	}
	return v
}

// changesFirst returns a write's changes, beginning with those at the wanted paths.
func changesFirst(w *model.Write, isWanted func(path string) bool) []model.Change {
	var wanted, others []model.Change
	for _, c := range w.Changes {
		if isWanted(c.Path) {
			wanted = append(wanted, c)
		} else {
			others = append(others, c)
		}
	}
	return append(wanted, others...)
}

type writeList struct {
	*page
	Rows []writeView
	More int
	// ShowsController and ShowsObject are false for a column that would only repeat the page's title.
	ShowsController, ShowsObject bool
}

func newWriteList(p *page, all []*model.Write) writeList {
	return listWrites(p, all, func(w *model.Write) writeView { return newWriteView(p, w, w.Changes) })
}

func listWrites(p *page, all []*model.Write, viewOf func(*model.Write) writeView) writeList {
	shown, more := firstOf(all, min(p.rows(defaultWrites), mostWrites))
	l := writeList{page: p, More: more, ShowsController: p.subject.Controller == "", ShowsObject: p.subject.Name == ""}
	for _, w := range shown {
		row := viewOf(w)
		l.Rows = append(l.Rows, row)
		if w.Evidence == model.Inferred || row.Who().String() != l.Rows[0].Who().String() {
			l.ShowsController = true
		}
	}
	return l
}

type writesPage struct{ writeList }

func (writesPage) template() string { return "writes.html" }

func (s *server) writes(p *page, _ *http.Request) view {
	p.Title = "Writes"
	p.Filterable = true
	return writesPage{newWriteList(p, s.State.Writes(p.Filter, maxLimit))}
}

type overwritesPage struct{ writeList }

func (overwritesPage) template() string { return "overwrites.html" }

func (s *server) overwrites(p *page, _ *http.Request) view {
	p.Title = "Overwrites"
	p.Filterable = true
	return overwritesPage{listWrites(p, s.State.Overwrites(p.Filter, maxLimit), func(w *model.Write) writeView {
		fields := overwrittenFields(w, p.Controller)
		// A change may be of a whole map or list that holds the field, or of a part of the field.
		isOverwritten := func(path string) bool {
			return slices.ContainsFunc(fields, func(field string) bool { return isWithin(field, path) || isWithin(path, field) })
		}
		row := newWriteView(p, w, changesFirst(w, isOverwritten))
		row.Fields = fields
		return row
	})}
}

func isWithin(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// overwrittenFields returns the fields that a write took from other managers, beginning with those of the given one.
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
