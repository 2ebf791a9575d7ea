package operation

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Dispute describes a field or an item that parties take from each other.
func (op *Operation) Dispute(f *Field) model.Dispute {
	d := op.disputeAt(f, f.NamedDepth())
	d.IsRemoved = f.Comes() || f.Goes()
	path := op.changes[f.at].Path
	switch {
	case f.IsMembership():
		d.Shape = model.ListItem
		d.InList = true
		d.JQ, d.Item = op.selectItem(f)
	case f.Cause == model.Reorder, f.Old.IsComposite(), f.New.IsComposite():
		d.Shape = model.Arrangement
	case areDocuments(f.Old, f.New):
		d.Shape = model.PartOfText
	case !path.IsMasked():
		d.JQ = path.JQ()
		d.Pointer = path.Pointer()
	}
	return d
}

// DisputeOfNewEntries describes the list or map of a field that comes back under a new name each time.
func (op *Operation) DisputeOfNewEntries(f *Field) model.Dispute {
	d := op.disputeAt(f, len(f.Path)-1)
	d.Shape = model.NewEntries
	d.IsRemoved = true
	return d
}

func (op *Operation) disputeAt(f *Field, depth int) model.Dispute {
	object := *op.Object
	object.UID = ""
	return model.Dispute{Object: object, Path: op.Shown(f, depth), InList: f.Path[:depth].InList()}
}

// selectItem returns the jq path of an item that joined or left a list, and its name in a sentence.
// Either is empty where the item cannot be told from others, or must not be shown.
func (op *Operation) selectItem(f *Field) (jq, name string) {
	const longestName = 80
	path := op.changes[f.at].Path
	item := path[len(path)-1]
	if path.IsMasked() {
		return "", ""
	}
	if item.Keys != nil {
		jq = path.JQ()
		name = strings.Clone(item.Label())
	} else if value := op.shownValue(f); value != "" && isSole(f, item.Item) {
		jq = path[:len(path)-1].JQOfItem(value)
		name = value
	}
	if len(name) > longestName {
		return jq, ""
	}
	return jq, name
}

// shownValue is an item's JSON, if the write shows all of it.
func (op *Operation) shownValue(f *Field) string {
	path := op.Shown(f, len(f.Path))
	for _, shown := range op.Write.Changes {
		isSameMove := (shown.Old == nil) == f.Comes() && (shown.New == nil) == f.Goes()
		if shown.Path == path && isSameMove && !shown.Masked && !shown.Clipped {
			return string(shown.Old) + string(shown.New)
		}
	}
	return ""
}

// isSole is false for an item that has an equal in its list, as the value of a flag may have.
func isSole(f *Field, item rawjson.Value) bool {
	equals := 0
	for _, other := range slices.Concat(f.OldList.List(), f.NewList.List()) {
		if other.Raw() == item.Raw() {
			equals++
		}
	}
	return equals == 1
}

// areDocuments holds for two strings of JSON or of several lines, which hold more than what differs. A certificate is one value.
func areDocuments(was, is rawjson.Value) bool {
	if was.Kind() != rawjson.String || is.Kind() != rawjson.String {
		return false
	}
	a := strings.TrimSpace(was.Text())
	b := strings.TrimSpace(is.Text())
	bothBegin := func(prefix string) bool { return strings.HasPrefix(a, prefix) && strings.HasPrefix(b, prefix) }
	hasLines := strings.Contains(a, "\n") || strings.Contains(b, "\n")
	return bothBegin("{") || bothBegin("[") || hasLines && !strings.HasPrefix(a, "-----BEGIN ")
}
