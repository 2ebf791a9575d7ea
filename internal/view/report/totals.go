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

type rowKey struct{ controller, account, resource string }

// row counts one program's updates of one resource.
type row struct {
	controller, resource string
	model.Tally
}

func (t totals) add(w *model.Write) {
	key := rowKey{w.Controller, model.OperatorAccount(w.Controller, w.User), model.Qualified(w.Group, w.Resource)}
	if t[key] == nil && len(t) >= maxRows {
		key = rowKey{controller: model.Other, resource: model.Other}
	}
	if t[key] == nil {
		t[key] = &model.Tally{}
	}
	t[key].Add(model.TallyOf(w))
}

// top returns the rows with the most waste, and then one that sums up the rest. identify, which may be nil, joins the names of one program.
func (t totals) top(identify func(controller, account string) model.Identity) []row {
	byProgram := map[rowKey]row{}
	for key, tally := range t {
		if identify != nil {
			key = rowKey{controller: identify(key.controller, key.account).String(), resource: key.resource}
		}
		sum := row{controller: key.controller, resource: key.resource, Tally: byProgram[key].Tally}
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
