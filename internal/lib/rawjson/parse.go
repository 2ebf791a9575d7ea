// Package rawjson reads JSON without copying or decoding it. It is the project's one hand-written
// scanner, for the work that is done on every write. Everything else uses jsontext.
//
// A Doc indexes a text in one pass. A diff needs each subtree's bytes, to skip those that are equal,
// and needs them at every level. A library reads a subtree again at each level above it, or else drops
// the bytes; BenchmarkDescend shows the difference.
//
// A Cursor finds where a value in a stream ends, and a Fragment uses one to pick a few fields out of
// a text. Both trust the API server for the syntax; BenchmarkSplit shows what checking it would cost.
// Unlike a decoder, a Cursor can also be pushed its input, and pass over a string that is too large to hold.
package rawjson

import (
	"errors"
	"fmt"
	"strings"
)

// The limits on a document. The API server stores no object near either.
const (
	MaxDepth = 256
	MaxBytes = 16 << 20
)

// Parse refuses a document with one of these.
var (
	ErrTooDeep  = fmt.Errorf("nested deeper than %d levels", MaxDepth)
	ErrTooLarge = fmt.Errorf("larger than %d MiB", MaxBytes>>20)
	ErrSyntax   = errors.New("not JSON")
)

// node is one value, as offsets into the text. Nodes lie in document order.
type node struct {
	keyStart, keyEnd int32 // with the quotes; both zero outside an object
	start, end       int32
	next             int32 // the first node past this subtree
}

// Doc is an indexed document. It can be reused, which ends the life of its Values. It is for one goroutine at a time.
type Doc struct {
	text  string
	nodes []node
	// longStrings holds those that have been read, by node.
	longStrings map[int32]string
}

// Parse indexes text in a new Doc.
func Parse(text string) (Value, error) {
	return new(Doc).Parse(text)
}

// Parse checks the structure of text, but not the spelling of numbers and escapes.
func (d *Doc) Parse(text string) (Value, error) {
	return d.ParseLike(text, Value{})
}

// ParseLike gives what Parse gives, and is faster the more text has in common with
// like, the root of another Doc: what stands unchanged is not read again.
func (d *Doc) ParseLike(text string, like Value) (Value, error) {
	if len(text) > MaxBytes {
		return Value{}, ErrTooLarge
	}
	d.reset(text)
	end, err := d.value(d.afterSpace(0), 0, 0, 0, like)
	if err != nil {
		return Value{}, err
	}
	if d.afterSpace(end) != len(text) {
		return Value{}, ErrSyntax
	}
	return Value{doc: d}, nil
}

func (d *Doc) reset(text string) {
	d.text = text
	d.nodes = d.nodes[:0]
	d.longStrings = nil
}

// value indexes the value at an offset, and returns the offset after it.
func (d *Doc) value(at, keyStart, keyEnd, depth int, like Value) (end int, err error) {
	if at >= len(d.text) {
		return 0, ErrSyntax
	}
	self := len(d.nodes)
	// It is filled in place: copying a node that has only just been written stalls the processor.
	d.nodes = append(d.nodes, node{})
	n := &d.nodes[self]
	n.keyStart = int32(keyStart)
	n.keyEnd = int32(keyEnd)
	n.start = int32(at)
	switch d.text[at] {
	case '{':
		end, err = d.container(at, '}', depth, like)
	case '[':
		end, err = d.container(at, ']', depth, like)
	case '"':
		end, err = d.quoted(at)
	default:
		end, err = d.literal(at)
	}
	n = &d.nodes[self]
	n.end = int32(end)
	n.next = int32(len(d.nodes))
	return end, err
}

func (d *Doc) container(at int, closer byte, depth int, like Value) (int, error) {
	if depth >= MaxDepth {
		return 0, ErrTooDeep
	}
	// earlier is the child of like that the next child is expected to be a version of.
	var earlier Value
	if like.Exists() && like.Raw()[0] == d.text[at] {
		earlier = like.First()
	}
	at = d.afterSpace(at + 1)
	if d.is(at, closer) {
		return at + 1, nil
	}
	for {
		end, matched, err := d.child(at, closer == '}', depth, earlier)
		if err != nil {
			return 0, err
		}
		if matched {
			earlier = like.after(earlier)
		}
		at = d.afterSpace(end)
		switch {
		case d.is(at, ','):
			at = d.afterSpace(at + 1)
		case d.is(at, closer):
			return at + 1, nil
		default:
			return 0, ErrSyntax
		}
	}
}

// child reads a member or an item, and reports whether it is a version of earlier.
func (d *Doc) child(at int, isMember bool, depth int, earlier Value) (end int, matched bool, err error) {
	matched = earlier.Exists()
	if matched {
		if end, copied := d.copy(at, earlier); copied {
			return end, true, nil
		}
	}
	var keyStart, keyEnd int
	if isMember {
		keyStart = at
		if !d.is(at, '"') {
			return 0, false, ErrSyntax
		}
		keyEnd, err = d.quoted(at)
		if err != nil {
			return 0, false, err
		}
		at = d.afterSpace(keyEnd)
		if !d.is(at, ':') {
			return 0, false, ErrSyntax
		}
		at = d.afterSpace(at + 1)
		matched = matched && earlier.Key() == d.text[keyStart+1:keyEnd-1]
		if !matched {
			earlier = Value{}
		}
	}
	end, err = d.value(at, keyStart, keyEnd, depth+1, earlier)
	return end, matched, err
}

// copy takes over the nodes of an earlier value if its bytes stand unchanged at the given offset.
func (d *Doc) copy(at int, earlier Value) (end int, copied bool) {
	n := &earlier.doc.nodes[earlier.at]
	start := n.start
	if n.keyEnd != 0 {
		start = n.keyStart
	}
	// The byte after it counts too, or 1 would be found in 12.
	if !strings.HasPrefix(d.text[at:], earlier.doc.text[start:n.end+1]) {
		return 0, false
	}
	first := len(d.nodes)
	shift := int32(at) - start
	renumber := int32(first) - earlier.at
	d.nodes = append(d.nodes, earlier.doc.nodes[earlier.at:n.next]...)
	for i := range d.nodes[first:] {
		c := &d.nodes[first+i]
		c.start += shift
		c.end += shift
		c.next += renumber
		if c.keyEnd != 0 {
			c.keyStart += shift
			c.keyEnd += shift
		}
	}
	return int(n.end + shift), true
}

func (d *Doc) quoted(at int) (int, error) {
	end, closed := StringEnd(d.text, at+1)
	if !closed {
		return 0, ErrSyntax
	}
	return end, nil
}

func (d *Doc) literal(at int) (int, error) {
	end := at
	for ; end < len(d.text); end++ {
		if c := d.text[end]; c <= ' ' || c == ',' || c == '}' || c == ']' {
			break
		}
	}
	switch word := d.text[at:end]; {
	case word == "null", word == "true", word == "false":
	case word != "" && (word[0] == '-' || '0' <= word[0] && word[0] <= '9'):
	default:
		return 0, ErrSyntax
	}
	return end, nil
}

func (d *Doc) afterSpace(at int) int {
	for at < len(d.text) && d.text[at] <= ' ' {
		at++
	}
	return at
}

func (d *Doc) is(at int, c byte) bool {
	return at < len(d.text) && d.text[at] == c
}
