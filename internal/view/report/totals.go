package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"churn-exporter/internal/model"
)

const (
	maxRows   = 1000
	shownRows = 20
)

// totals counts the updates by writer and resource.
type totals map[rowKey]*model.Tally

type rowKey struct {
	writer   model.Identity
	resource string
}

// row counts one program's updates of one resource.
type row struct {
	controller, resource string
	model.Tally
}

func (t totals) add(w *model.Write) {
	key := rowKey{w.Writer(), model.Qualified(w.Group, w.Resource)}
	if t[key] == nil && len(t) >= maxRows {
		key = rowKey{writer: model.Identity{Controller: model.Other}, resource: model.Other}
	}
	if t[key] == nil {
		t[key] = &model.Tally{}
	}
	t[key].Add(model.TallyOf(w))
}

// top returns the rows with the most waste, and then one that sums up the rest. directory may be nil.
func (t totals) top(directory model.Directory) []row {
	byProgram := map[rowKey]row{}
	for key, tally := range t {
		if directory != nil {
			key.writer = directory.Identify(key.writer)
		}
		sum := row{controller: key.writer.String(), resource: key.resource, Tally: byProgram[key].Tally}
		sum.Add(*tally)
		byProgram[key] = sum
	}
	rows := slices.SortedFunc(maps.Values(byProgram), func(a, b row) int {
		return cmp.Or(
			model.CompareWriters(a.controller, a.Tally, b.controller, b.Tally),
			cmp.Compare(a.controller, b.controller),
			cmp.Compare(a.resource, b.resource),
		)
	})
	if len(rows) <= shownRows {
		return rows
	}
	rest := row{controller: fmt.Sprintf("(%d more)", len(rows)-shownRows)}
	for _, r := range rows[shownRows:] {
		rest.Add(r.Tally)
	}
	return append(rows[:shownRows], rest)
}
