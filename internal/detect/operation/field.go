package operation

import (
	"slices"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Field is one difference of an update. All the items that join or leave one list make one
// Field, on the list. The keys that join or leave a map make one too, beside their own.
type Field struct {
	Path  string
	Steps fieldpath.Path
	Class model.Class
	Cause model.Cause
	// Old and New are hashes, and zero where the field is absent. For a map they stand for the keys that left and joined.
	Old, New uint64
	// Direction is the sign of a number's change, or says which way text such as "3 of 50" went.
	Direction int
	Progress  Progress
	// Finishes is true when the new value says that something has succeeded.
	Finishes bool

	// Joined and Left have a bit set for each item that joined or left a collection.
	Joined, Left uint64
	// Growth is the change in the collection's size.
	Growth int
	IsMap  bool
}

// IsRewrite reports whether only the field's spelling, order or time differs, whether or not that is known to be harmless.
func (f *Field) IsRewrite() bool { return isRewrite(f.Cause) }

func isRewrite(cause model.Cause) bool {
	return cause != model.Changed && cause != model.Volatile && cause != model.GenerationAck
}

// IsCollection reports whether items joined or left.
func (f *Field) IsCollection() bool { return f.Joined|f.Left != 0 }

// InStatus reports whether the field lies under status.
func (f *Field) InStatus() bool { return f.Steps.Under("status") }

// General is the same for one field in all items of a list, whose keys often differ from
// object to object. A condition's type is part of the field.
func (f *Field) General() uint64 {
	var sum uint64
	for _, step := range f.Steps {
		name := step.Field
		if len(step.Keys) == 1 && step.Keys[0] == "type" {
			name = step.Item.Get("type").Raw()
		}
		sum = bounded.Mix(sum, bounded.Hash(name))
	}
	return sum
}

// Differences are what the classifier found between two versions.
type Differences struct {
	Before, After fieldpath.Version
	classify.Result
	// Paths spells each of the Changes, and Spell any other path.
	Paths []string
	Spell func(fieldpath.Path) string
}

// Describe fills in what an update changed. It writes the Fields over spare, which may be nil.
func (op *Operation) Describe(d Differences, spare []Field) {
	op.StatusOnly = d.StatusOnly
	op.GenerationMoved = d.Before.Metadata("generation").Raw() != d.After.Metadata("generation").Raw()
	op.changes, op.paths = d.Changes, d.Paths
	op.Fields = spare[:0]
	var lastKey fieldpath.Path
	changesStatus := false
	for i, c := range d.Changes {
		changesStatus = changesStatus || !isRewrite(c.Cause) && c.Path.Under("status")
		switch {
		case c.IsMembership():
			op.addItem(&d, c)
		case c.Cause == model.Reorder:
			op.addReorder(&d, c, d.Paths[i])
		default:
			f := Field{Path: d.Paths[i], Steps: c.Path, Class: c.Class, Cause: c.Cause, Old: valueHash(c.Old), New: valueHash(c.New)}
			f.Direction, f.Progress = movement(d.Before.Object, d.After.Object, c)
			f.Finishes = c.Old.Exists() && saysSuccess(c.New)
			op.Fields = append(op.Fields, f)
		}
		// The fields of one new key come one after another.
		if c.Cause == model.Changed && (lastKey == nil || !startsWith(c.Path, lastKey)) {
			lastKey = op.addKey(&d, c)
		}
	}
	op.StatusShared = changesStatus && attribute.StatusWriters(d.Before, d.After) > 1
}

// addReorder files a reorder inside a list without keys under that list, where a position names nothing for long.
func (op *Operation) addReorder(d *Differences, c classify.Change, path string) {
	steps := c.Path
	if at := slices.IndexFunc(steps, func(s fieldpath.Step) bool { return s.Item.Exists() && s.Keys == nil }); at >= 0 {
		steps, path = steps[:at], d.Spell(steps[:at])
	}
	if f, isNew := op.field(path, steps, c); isNew {
		f.Old, f.New = valueHash(c.Old), valueHash(c.New)
	}
}

// addItem files an item under its list, since the items may never have the same name twice.
func (op *Operation) addItem(d *Differences, c classify.Change) {
	list, item := c.Path[:len(c.Path)-1], c.Path[len(c.Path)-1]
	f, isNew := op.field(d.Spell(list), list, c)
	if isNew {
		f.Old, f.New, f.Growth = valueHash(c.OldList), valueHash(c.NewList), c.NewList.Len()-c.OldList.Len()
		f.Progress = towardEnd(d.Before.Object, d.After.Object, list, float64(c.NewList.Len()), f.Growth)
	}
	f.note(itemKey(item), c.New.Exists())
}

// addKey files a change under its map, if it is part of a key that came or went. It returns the path to that key.
func (op *Operation) addKey(d *Differences, c classify.Change) fieldpath.Path {
	joins := !c.Old.Exists()
	if !joins && c.New.Exists() {
		return nil
	}
	lacking := d.After.Object
	if joins {
		lacking = d.Before.Object
	}
	for depth := range c.Path {
		parent := lacking
		if lacking = c.Path[depth : depth+1].In(parent); lacking.Exists() {
			continue
		}
		if depth == 0 || parent.Kind() != rawjson.Object {
			break
		}
		f, _ := op.field(d.Spell(c.Path[:depth]), c.Path[:depth], c)
		key := bounded.Hash(c.Path[depth].Field)
		if f.IsMap = true; joins {
			f.New, f.Growth = f.New+key, f.Growth+1
		} else {
			f.Old, f.Growth = f.Old+key, f.Growth-1
		}
		f.note(key, joins)
		return c.Path[:depth+1]
	}
	return nil
}

func (op *Operation) field(path string, steps fieldpath.Path, c classify.Change) (f *Field, isNew bool) {
	for i := range op.Fields {
		if f = &op.Fields[i]; f.Path == path && f.Cause == c.Cause {
			return f, false
		}
	}
	op.Fields = append(op.Fields, Field{Path: path, Steps: steps, Class: c.Class, Cause: c.Cause})
	return &op.Fields[len(op.Fields)-1], true
}

func (f *Field) note(item uint64, joins bool) {
	if bit := uint64(1) << (item % 64); joins {
		f.Joined |= bit
	} else {
		f.Left |= bit
	}
}

func startsWith(path, prefix fieldpath.Path) bool {
	return len(path) >= len(prefix) && slices.EqualFunc(path[:len(prefix)], prefix, func(a, b fieldpath.Step) bool {
		return a.Field == b.Field && a.Index == b.Index
	})
}

func valueHash(v rawjson.Value) uint64 {
	if v.Kind() <= rawjson.Null || v.Raw() == "[]" {
		return 0
	}
	return bounded.Hash(v.Raw())
}
