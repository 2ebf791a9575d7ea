package operation

import (
	"slices"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Field is one difference of an update. Its Path is not masked, and must never be shown.
type Field struct {
	classify.Change
	// at is its place among the write's differences.
	at int
	// writtenAt is the time of the write, in Unix seconds.
	writtenAt int64
}

// Describe fills in what an update changed, and must come before masking. It writes the Fields over spare, which may be nil.
// format spells a path of the result's changes once they have been masked.
func (op *Operation) Describe(before fieldpath.Version, result classify.Result, format func(fieldpath.Path) string, spare []Field) {
	op.Before = before
	op.StatusOnly = result.StatusOnly
	op.GenerationMoved = before.Metadata("generation").Raw() != op.After.Metadata("generation").Raw()
	op.HasMoreFields = result.Omitted > 0
	op.changes = result.Changes
	op.format = format
	op.Fields = spare[:0]
	for i, change := range result.Changes {
		op.Fields = append(op.Fields, Field{Change: change, at: i, writtenAt: op.Time.Unix()})
	}
}

// Shown spells the first depth steps of a field's path, masked.
func (op *Operation) Shown(f *Field, depth int) string {
	return op.format(op.changes[f.at].Path[:depth])
}

// IsChange reports whether the field took another value, and not only another spelling, order, time or id.
func (f *Field) IsChange() bool { return f.Cause == model.Changed }

// InStatus reports whether the field lies under status.
func (f *Field) InStatus() bool { return f.Path.Under("status") }

// Comes reports whether the field or item was absent before the write.
func (f *Field) Comes() bool { return f.Old.Kind() <= rawjson.Null }

// Goes reports whether the field or item is absent after the write.
func (f *Field) Goes() bool { return f.New.Kind() <= rawjson.Null }

// NamedDepth is how many steps of the path name the field for a reader. An item that joins or leaves
// goes by its list, and so does a reorder in a list without keys, where a position names nothing for long.
func (f *Field) NamedDepth() int {
	if f.IsMembership() {
		return len(f.Path) - 1
	}
	if f.Cause == model.Reorder {
		isPosition := func(s fieldpath.Step) bool { return s.Item.Exists() && s.Keys == nil }
		if at := slices.IndexFunc(f.Path, isPosition); at >= 0 {
			return at
		}
	}
	return len(f.Path)
}

// Key is the same each time that this field or item of an object is written.
func (f *Field) Key() uint64 {
	last := len(f.Path) - 1
	if f.IsMembership() && f.Path[last].Keys == nil {
		// Its position moves with its neighbours, so it is known by what it holds.
		return bounded.Mix(f.KeyAt(last), f.sumOfLeaves(0, f.Path[last].Item))
	}
	return f.KeyAt(len(f.Path))
}

// KeyAt is the Key of what the first depth steps lead to.
func (f *Field) KeyAt(depth int) uint64 {
	var key uint64
	for _, step := range f.Path[:depth] {
		if step.Item.Exists() {
			key = bounded.Mix(key, bounded.Hash(step.Label()))
		} else {
			key = bounded.Mix(key, bounded.Hash(step.Field))
		}
	}
	return key
}

// GeneralAt is KeyAt for all items of a list alike, since their keys differ from object to object.
// A condition's type is part of the field.
func (f *Field) GeneralAt(depth int) uint64 {
	var key uint64
	for _, step := range f.Path[:depth] {
		name := step.Field
		if len(step.Keys) == 1 && step.Keys[0] == "type" {
			name = step.Item.Get("type").Raw()
		}
		key = bounded.Mix(key, bounded.Hash(name))
	}
	return key
}

// JoinedDepth returns the depth of the list or map that a field joins, or zero if it joins none.
// Where a whole entry is new, that is the deepest map which the old version had too.
func (op *Operation) JoinedDepth(f *Field) int {
	if !f.Comes() {
		return 0
	}
	if f.IsMembership() {
		return len(f.Path) - 1
	}
	old := op.Before.Object
	for depth := range f.Path {
		old = f.Path[depth : depth+1].In(old)
		if !old.Exists() {
			return depth
		}
	}
	return 0
}
