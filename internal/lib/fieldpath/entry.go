package fieldpath

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// Entry is one item of metadata.managedFields.
type Entry struct {
	Manager, Operation, Subresource, APIVersion string
	// Time is RFC 3339 in UTC to the second, so it sorts as text. /scale leaves it empty.
	Time   string
	fields rawjson.Value
}

// maxEntries bounds the work on one object. The server keeps at most ten
// entries for updates, but any number for applies.
const maxEntries = 256

// Entries reads an object's managedFields. It reads none where there are too
// many, since a part of them could name the wrong writer.
func Entries(object rawjson.Value) []Entry { return readEntries(object, nil) }

func readEntries(object rawjson.Value, spare []Entry) []Entry {
	list := object.Get("metadata").Get("managedFields")
	count := list.Len()
	if count > maxEntries {
		return nil
	}
	entries := slices.Grow(spare[:0], count)
	for item := range list.Children() {
		var e Entry
		for member := range item.Children() {
			switch member.Key() {
			case "manager":
				e.Manager = member.Text()
			case "operation":
				e.Operation = member.Text()
			case "subresource":
				e.Subresource = member.Text()
			case "apiVersion":
				e.APIVersion = member.Text()
			case "time":
				e.Time = member.Text()
			case "fieldsV1":
				e.fields = member
			}
		}
		entries = append(entries, e)
	}
	return withoutFragments(entries)
}

// withoutFragments drops what a write of the same value to /scale splits off the entry that owns replicas: a second entry
// of that manager, without a time. It records no write, and the server discards it at the next one.
func withoutFragments(entries []Entry) []Entry {
	for i, e := range entries {
		isWhole := func(other Entry) bool { return other.Time != "" && other.Continues(e) }
		if e.Time == "" && slices.ContainsFunc(entries, isWhole) {
			return withoutFragments(slices.Delete(entries, i, i+1))
		}
	}
	return entries
}

// IsWriter is false for the entries that the server makes up.
func (e Entry) IsWriter() bool {
	return e.Manager != "" && e.Manager != "before-first-apply" && e.Manager != "ancient-changes"
}

// IsApply is true for the entry of a server-side apply.
func (e Entry) IsApply() bool { return e.Operation == "Apply" }

// Continues reports whether e is a later state of earlier. The server keeps one
// entry per API version for updates, and one for all versions for applies.
func (e Entry) Continues(earlier Entry) bool {
	return e.Manager == earlier.Manager && e.Operation == earlier.Operation && e.Subresource == earlier.Subresource &&
		(e.IsApply() || e.APIVersion == earlier.APIVersion)
}

// Gained reports whether e owns a field that earlier did not.
func (e Entry) Gained(earlier Entry) bool {
	return gained(earlier.fields, e.fields)
}

func gained(before, after rawjson.Value) bool {
	if before.Raw() == after.Raw() {
		return false
	}
	for was, is := range rawjson.Pairs(before, after) {
		if is.Exists() && (!was.Exists() || gained(was, is)) {
			return true
		}
	}
	return false
}

// Reach says how far an entry's fields follow a path.
type Reach struct {
	// Depth counts the steps that the entry has.
	Depth int
	// Leaf is true when the entry has nothing below them: it owns that value as a
	// whole, or owns a container whose contents have all gone to others.
	Leaf bool
}

// Reach follows path through the entry's fields.
func (e Entry) Reach(path Path) Reach {
	at, depth := e.follow(path)
	return Reach{Depth: depth, Leaf: depth > 0 && !at.First().Exists()}
}

func (e Entry) follow(path Path) (at rawjson.Value, depth int) {
	at = e.fields
	for _, step := range path {
		next := child(at, step)
		if !next.Exists() {
			break
		}
		at = next
		depth++
	}
	return at, depth
}

func child(fields rawjson.Value, step Step) rawjson.Value {
	if step.Item.Exists() {
		return childItem(fields, step.Item)
	}
	for member := range fields.Children() {
		name, isField := strings.CutPrefix(member.Key(), "f:")
		if isField && name == step.Field {
			return member
		}
	}
	return rawjson.Value{}
}

// childItem finds a list item, which fieldsV1 names in JSON: by its key after "k:", or by its value after "v:".
func childItem(fields, item rawjson.Value) rawjson.Value {
	var doc rawjson.Doc
	for member := range fields.Children() {
		prefix, text, _ := strings.Cut(member.Key(), ":")
		if prefix != "k" && prefix != "v" {
			continue
		}
		id, err := doc.Parse(text)
		if err != nil {
			continue
		}
		if prefix == "k" && hasKey(item, id) {
			return member
		}
		if prefix == "v" && item.IsScalar() && id.Text() == item.Text() {
			return member
		}
	}
	return rawjson.Value{}
}

// hasKey compares an item with a key such as {"port":80,"protocol":"TCP"}. The
// key includes defaults that the item may leave out.
func hasKey(item, key rawjson.Value) bool {
	matched := false
	for want := range key.Children() {
		got := item.Get(want.Key())
		if !got.Exists() {
			continue
		}
		if got.Text() != want.Text() {
			return false
		}
		matched = true
	}
	return matched
}

// ListKeys returns the members by which the server tells apart the items of the list at path.
func ListKeys(entries []Entry, path Path) []string {
	for _, e := range entries {
		at, depth := e.follow(path)
		if depth < len(path) {
			continue
		}
		for member := range at.Children() {
			if key, ok := strings.CutPrefix(member.Key(), "k:"); ok {
				return memberNames(key)
			}
		}
	}
	return nil
}

func memberNames(object string) []string {
	parsed, err := rawjson.Parse(object)
	if err != nil {
		return nil
	}
	var names []string
	for member := range parsed.Children() {
		names = append(names, member.Key())
	}
	return names
}
