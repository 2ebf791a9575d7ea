// Package digest replaces the large values of an object with short hashes, to save memory while nobody changes them.
//
// Most writes leave the large values alone, and those are then taken back from the new version.
package digest

import (
	"fmt"
	"hash/maphash"
	"strings"
	"sync"

	"churn-exporter/internal/lib/rawjson"
)

// The sizes, as JSON, from which a member's value is replaced. A list or a map counts
// without the values that have been replaced inside it, so that its small fields stay.
const (
	LargeString    = 512
	LargeComposite = 4 << 10
)

const (
	// prefix begins every digest. No JSON encoder escapes a parenthesis, so nothing from an API server contains it.
	prefix       = `"\u0028digest`
	digestFormat = prefix + `, %08d bytes, %016x)"`
	digestBytes  = len(prefix + `, 00000000 bytes, 0000000000000000)"`)
)

// Digester is safe for concurrent use. Its key lives only in this process, so nobody
// can make two values collide, or test a digest against guesses.
type Digester struct {
	key  maphash.Seed
	docs sync.Pool
}

// New returns a Digester with a random key.
func New() *Digester { return &Digester{key: maphash.MakeSeed()} }

// Sum is equal for two objects that have the same large values. It is zero for one that has none.
type Sum uint32

// Shorten returns an object's JSON with digests in place of its large values.
func (d *Digester) Shorten(object string) (short string, sum Sum) {
	large := d.largeValues(object)
	if len(large) == 0 {
		return object, 0
	}
	size := len(object)
	for _, v := range large {
		size -= v.end - v.start - digestBytes
	}
	var out strings.Builder
	out.Grow(size)
	done := 0
	for _, v := range large {
		out.WriteString(object[done:v.start])
		digest := d.of(object[v.start:v.end])
		out.WriteString(digest)
		sum += Sum(maphash.String(d.key, digest))
		done = v.end
	}
	out.WriteString(object[done:])
	return out.String(), max(sum, 1)
}

// Restore undoes Shorten with the large values of a later version of the object.
// complete is false if that version has changed or removed one of them.
func (d *Digester) Restore(short, later string) (restored string, complete bool) {
	values := map[string]string{}
	for _, v := range d.largeValues(later) {
		for _, s := range append(v.inner, v.span) {
			values[d.of(later[s.start:s.end])] = later[s.start:s.end]
		}
	}
	var out strings.Builder
	out.Grow(len(later))
	for {
		at := strings.Index(short, prefix)
		if at < 0 {
			out.WriteString(short)
			return out.String(), true
		}
		end := min(at+digestBytes, len(short))
		value, isKept := values[short[at:end]]
		if !isKept {
			return "", false
		}
		out.WriteString(short[:at])
		out.WriteString(value)
		short = short[end:]
	}
}

func (d *Digester) of(value string) string {
	return fmt.Sprintf(digestFormat, len(value), maphash.String(d.key, value))
}

type span struct{ start, end int }

type largeValue struct {
	span
	// inner holds the large values inside it, which have digests of their own in a version where it is smaller.
	inner []span
}

// largeValues returns the outermost large values, in order.
func (d *Digester) largeValues(object string) []largeValue {
	if len(object) < LargeString {
		return nil
	}
	doc, reused := d.docs.Get().(*rawjson.Doc)
	if !reused {
		doc = new(rawjson.Doc)
	}
	defer d.docs.Put(doc)
	defer doc.Release()
	root, err := doc.Parse(object)
	if err != nil {
		return nil // It is kept whole, and refused when it is compared.
	}
	var found search
	for member := range root.Children() {
		if member.Key() != "metadata" {
			found.visit(member, true)
			continue
		}
		// The rest of the metadata names the object, its owners and its writers.
		for annotation := range member.Get("annotations").Children() {
			found.visit(annotation, true)
		}
	}
	return found
}

type search []largeValue

// visit collects the large values in v, and returns the size of v once they are replaced.
// Only the members of a map are replaced, never the items of a list.
func (s *search) visit(v rawjson.Value, isMember bool) int {
	size := len(v.Raw())
	limit := LargeString
	first := len(*s)
	if size < LargeString {
		return size
	}
	if !v.IsScalar() {
		limit = LargeComposite
		for child := range v.Children() {
			size -= len(child.Raw()) - s.visit(child, v.Kind() == rawjson.Object)
		}
	}
	if size < limit || !isMember {
		return size
	}
	whole := largeValue{span: span{v.Offset(), v.Offset() + len(v.Raw())}}
	for _, part := range (*s)[first:] {
		whole.inner = append(append(whole.inner, part.span), part.inner...)
	}
	*s = append((*s)[:first], whole)
	return digestBytes
}
