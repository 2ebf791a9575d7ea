package operation

import (
	"iter"
	"slices"
	"strings"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Item is one item that joined or left a list. It is good only while the operation is being observed.
type Item struct {
	// Key is the same each time that the item comes or goes.
	Key uint64
	// at is its place among the operation's changes.
	at int
}

// Items yields the items that joined or left a field.
func (op *Operation) Items(f *Field) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for i, c := range op.changes {
			if c.IsMembership() && len(c.Path) == len(f.Steps)+1 && startsWith(c.Path, f.Steps) && !yield(Item{itemKey(c.Path[len(f.Steps)]), i}) {
				return
			}
		}
	}
}

func itemKey(item fieldpath.Step) uint64 {
	if item.Keys != nil {
		return bounded.Hash(item.Label())
	}
	return bounded.Hash(item.Item.Raw())
}

// FieldDispute describes a field as a whole. For a list or a map, that stands for entries which cannot be named.
func (op *Operation) FieldDispute(f *Field) model.Dispute {
	d := model.Dispute{Namespace: op.Object.Namespace, Name: op.Object.Name, Path: f.Path, InList: f.Steps.InList()}
	var was, is rawjson.Value
	if at := slices.Index(op.paths, f.Path); at >= 0 {
		was, is = op.changes[at].Old, op.changes[at].New
	}
	switch {
	case f.IsCollection():
		d.Shape = model.NewEntries
	case f.Cause == model.Reorder, was.IsComposite(), is.IsComposite():
		d.Shape = model.Arrangement
	case areDocuments(was, is):
		d.Shape = model.PartOfText
	case !isMasked(f.Steps):
		d.JQ, d.Pointer = f.Steps.JQ(), f.Steps.Pointer()
	}
	return d
}

// ItemDispute describes one of a field's Items.
func (op *Operation) ItemDispute(f *Field, item Item) model.Dispute {
	d := model.Dispute{Namespace: op.Object.Namespace, Name: op.Object.Name, Path: f.Path, Shape: model.ListItem, InList: true}
	c := op.changes[item.at]
	step := c.Path[len(c.Path)-1]
	if isMasked(c.Path) {
		return d
	}
	if step.Keys != nil {
		d.JQ, d.Item = c.Path.JQ(), strings.Clone(step.Label())
	} else if value := op.shownValue(item); value != "" && isSole(c, step.Item) {
		d.JQ, d.Item = f.Steps.JQOfItem(value), value
	}
	const maxItem = 80
	if len(d.Item) > maxItem {
		d.Item = ""
	}
	return d
}

// shownValue is an item's JSON, if the write shows all of it.
func (op *Operation) shownValue(item Item) string {
	joins := op.changes[item.at].New.Exists()
	for _, shown := range op.Write.Changes {
		if shown.Path == op.paths[item.at] && !shown.Masked && !shown.Clipped && (shown.Old == nil) == joins && (shown.New == nil) != joins {
			return string(shown.Old) + string(shown.New)
		}
	}
	return ""
}

// isSole is false for an item that has an equal in its list, as the value of a flag may have.
func isSole(c classify.Change, item rawjson.Value) bool {
	equals := 0
	for _, other := range slices.Concat(c.OldList.List(), c.NewList.List()) {
		if other.Raw() == item.Raw() {
			equals++
		}
	}
	return equals == 1
}

func isMasked(path fieldpath.Path) bool {
	return path.IsMasked()
}

// areDocuments holds for two strings of JSON or of several lines, which hold more than what differs. A certificate is one value.
func areDocuments(was, is rawjson.Value) bool {
	if was.Kind() != rawjson.String || is.Kind() != rawjson.String {
		return false
	}
	a, b := strings.TrimSpace(was.Text()), strings.TrimSpace(is.Text())
	if strings.HasPrefix(a, "{") && strings.HasPrefix(b, "{") || strings.HasPrefix(a, "[") && strings.HasPrefix(b, "[") {
		return true
	}
	return (strings.Contains(a, "\n") || strings.Contains(b, "\n")) && !strings.HasPrefix(a, "-----BEGIN ")
}
