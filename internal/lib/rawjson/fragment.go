package rawjson

import (
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Fragment is the text of a value that has not been indexed. It suits the reading of a few fields, and
// works on a text that is cut short. Where a document is indexed anyway, use its Values.
// The empty Fragment is absent. What a Fragment returns shares its memory.
type Fragment string

// Find returns the value at a path of member names. It reads the text only as far as that value.
func Find(json string, path ...string) Fragment { return Fragment(json).Get(path...) }

// Get returns the value at a path of member names.
func (f Fragment) Get(path ...string) Fragment {
	rest := skipSpace(string(f))
	for _, name := range path {
		rest = fromMember(rest, name)
	}
	value, _ := cutValue(rest)
	return value
}

// Exists reports whether f is anything but absent.
func (f Fragment) Exists() bool { return f != "" }

// Text returns a whole string's contents, a number or boolean as it is spelled, or "".
func (f Fragment) Text() string {
	if f == "" || f == "null" || f[0] == '{' || f[0] == '[' {
		return ""
	}
	if f[0] != '"' {
		return string(f)
	}
	end, closed := StringEnd(string(f), 1)
	if !closed {
		return ""
	}
	return unquote(string(f[:end]))
}

// Int returns an integer's value, or zero.
func (f Fragment) Int() int64 {
	n, _ := strconv.ParseInt(string(f), 10, 64)
	return n
}

// Members yields an object's members, with their names.
func (f Fragment) Members() iter.Seq2[string, Fragment] {
	return func(yield func(string, Fragment) bool) {
		rest, isObject := strings.CutPrefix(skipSpace(string(f)), "{")
		for isObject {
			name, fromValue := cutName(rest)
			value, after := cutValue(fromValue)
			if !value.Exists() || !yield(name, value) {
				return
			}
			rest = after
		}
	}
}

// Items yields an array's items.
func (f Fragment) Items() iter.Seq[Fragment] {
	return func(yield func(Fragment) bool) {
		rest, isArray := strings.CutPrefix(skipSpace(string(f)), "[")
		for isArray {
			item, after := cutValue(skipSpace(rest))
			if !item.Exists() || !yield(item) {
				return
			}
			rest = after
		}
	}
}

// First returns an array's first item.
func (f Fragment) First() Fragment {
	for item := range f.Items() {
		return item
	}
	return ""
}

// Compact returns json without the whitespace between its tokens, or as it is if it is not valid.
func Compact(json string) string {
	value := jsontext.Value(json)
	if value.Compact() != nil {
		return json
	}
	return string(value)
}

// fromMember returns an object's text from the value of a member on, or "".
func fromMember(object, name string) string {
	rest, isObject := strings.CutPrefix(object, "{")
	if !isObject {
		return ""
	}
	for rest != "" {
		found, fromValue := cutName(rest)
		if found == name {
			return fromValue
		}
		_, rest = cutValue(fromValue)
	}
	return ""
}

// cutName returns the name with which a member begins, and the text from its value on. Both are empty if there is no member.
func cutName(text string) (name, rest string) {
	text = skipSpace(text)
	if !strings.HasPrefix(text, `"`) {
		return "", ""
	}
	end, closed := StringEnd(text, 1)
	if !closed {
		return "", ""
	}
	rest = strings.TrimPrefix(skipSpace(text[end:]), ":")
	return unquote(text[:end]), skipSpace(rest)
}

// cutValue returns the value with which text begins, and what follows the comma after it.
func cutValue(text string) (value Fragment, rest string) {
	var cursor Cursor
	end, _ := cursor.Advance(text)
	return Fragment(text[:end]), strings.TrimPrefix(skipSpace(text[end:]), ",")
}

func skipSpace(text string) string {
	for text != "" && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}
