package rawjson

import (
	"iter"
	"strings"
)

// Kind is a value's JSON type.
type Kind uint8

// The kinds. Absent is the kind of the zero Value.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Value is a place in a Doc. Every method works on the zero Value, which is absent.
// The strings that it returns share the document's memory: clone what is kept.
type Value struct {
	doc *Doc
	at  int32
}

// Exists reports whether v is anything but absent.
func (v Value) Exists() bool { return v.doc != nil }

// Raw returns the value's JSON text.
func (v Value) Raw() string {
	if v.doc == nil {
		return ""
	}
	n := &v.doc.nodes[v.at]
	return v.doc.text[n.start:n.end]
}

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Absent
	}
	switch v.doc.text[v.doc.nodes[v.at].start] {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	}
	return Number
}

// IsScalar reports whether v is a string, number or boolean.
func (v Value) IsScalar() bool {
	k := v.Kind()
	return k == String || k == Number || k == Bool
}

// Text returns a string's contents, a number or boolean as it is spelled, or "".
func (v Value) Text() string {
	switch v.Kind() {
	case String:
		return v.unquoted()
	case Number, Bool:
		return v.Raw()
	default:
		return ""
	}
}

// Key returns the name under which v stands in its object, or "".
func (v Value) Key() string {
	if v.doc == nil {
		return ""
	}
	n := &v.doc.nodes[v.at]
	if n.keyEnd == 0 {
		return ""
	}
	return unquote(v.doc.text[n.keyStart:n.keyEnd])
}

// Children yields an object's members or an array's items.
func (v Value) Children() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.doc == nil {
			return
		}
		nodes := v.doc.nodes
		for at := v.at + 1; at < nodes[v.at].next; at = nodes[at].next {
			if !yield(Value{v.doc, at}) {
				return
			}
		}
	}
}

// First returns the first child.
func (v Value) First() Value {
	for child := range v.Children() {
		return child
	}
	return Value{}
}

// Len counts the children.
func (v Value) Len() int {
	n := 0
	for range v.Children() {
		n++
	}
	return n
}

// List returns the children.
func (v Value) List() []Value {
	list := make([]Value, 0, v.Len())
	for child := range v.Children() {
		list = append(list, child)
	}
	return list
}

// Get returns an object's member.
func (v Value) Get(key string) Value {
	if v.Kind() != Object {
		return Value{}
	}
	for child := range v.Children() {
		// An escape only lengthens a key, so a shorter one cannot match.
		n := &v.doc.nodes[child.at]
		if int(n.keyEnd-n.keyStart) < len(key)+2 {
			continue
		}
		first := v.doc.text[n.keyStart+1]
		mayMatch := key == "" || first == key[0] || first == '\\'
		if mayMatch && child.Key() == key {
			return child
		}
	}
	return Value{}
}

// Pairs yields the members of two objects side by side, by key. A member that
// only one has comes with an absent partner.
func Pairs(a, b Value) iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		x := a.First()
		y := b.First()
		for x.Exists() && y.Exists() && x.Key() == y.Key() {
			if !yield(x, y) {
				return
			}
			x = a.after(x)
			y = b.after(y)
		}
		if !x.Exists() && !y.Exists() {
			return
		}
		rest := map[string]Value{}
		for m := y; m.Exists(); m = b.after(m) {
			rest[m.Key()] = m
		}
		for ; x.Exists(); x = a.after(x) {
			key := x.Key()
			if !yield(x, rest[key]) {
				return
			}
			delete(rest, key)
		}
		for ; y.Exists(); y = b.after(y) {
			if _, unpaired := rest[y.Key()]; unpaired && !yield(Value{}, y) {
				return
			}
		}
	}
}

func (v Value) after(child Value) Value {
	if next := v.doc.nodes[child.at].next; next < v.doc.nodes[v.at].next {
		return Value{v.doc, next}
	}
	return Value{}
}

// Holds reports whether inner is v or lies inside it. A value of another document never does.
func (v Value) Holds(inner Value) bool {
	return v.doc != nil && v.doc == inner.doc && v.at <= inner.at && inner.at < v.doc.nodes[v.at].next
}

// IsComposite reports whether v is an object or an array.
func (v Value) IsComposite() bool { return v.Kind() == Object || v.Kind() == Array }

// CloneText returns a member's Text, apart from the document's memory.
func (v Value) CloneText(key string) string { return strings.Clone(v.Get(key).Text()) }
