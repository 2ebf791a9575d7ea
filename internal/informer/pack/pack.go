// Package pack holds many similar texts in little memory.
//
// A text is kept as a delta against the base of its family (the pods of one
// ReplicaSet, say), and each base as a delta against the first text seen. Bases
// are ordinary heap objects, freed with the last text that refers to them.
package pack

import (
	"sync"
	"unsafe"
	"weak"

	"churn-exporter/internal/lib/bounded"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/klauspost/compress/s2"
)

const (
	// Relatives are neighbours in a list, and a later version finds its base through the one before.
	maxFamilies = 1024
	maxRoot     = 32 << 10
	// Shorter deltas are mostly ids, which do not compress.
	compressFrom = 768
	// A family gets a new base after this many poor fits, then after twice as many, and so on.
	firstReplaceAfter = 4
)

// Text is an immutable packed text.
type Text struct {
	base       *Text
	data       string // a slice would put each Text in the next size class
	compressed bool
}

type family struct {
	base weak.Pointer[Text]
	// poorFits counts the texts that lately differed much from base, which is replaced when it reaches replaceAfter.
	poorFits     int
	replaceAfter int
}

// Packer packs the texts of one kind of object. It is safe for concurrent use.
type Packer struct {
	pool *Pool

	mu       sync.Mutex
	root     *Text
	families *simplelru.LRU[uint64, *family]
}

// NewPacker returns a Packer that borrows its working memory from pool.
func NewPacker(pool *Pool) *Packer {
	return &Packer{pool: pool, families: bounded.NewLRU[uint64, *family](maxFamilies, nil)}
}

// Pack packs text. Texts with the same familyKey are expected to be alike; a wrong
// guess costs only memory. previous is an earlier version of the text, or nil.
func (p *Packer) Pack(plain string, familyKey uint64, previous *Text) *Text {
	text := readOnly(plain)
	s := p.pool.get()
	defer p.pool.free.Put(s)
	p.mu.Lock()
	defer p.mu.Unlock()

	f, known := p.families.Get(familyKey)
	if !known {
		f = &family{replaceAfter: firstReplaceAfter}
		p.families.Add(familyKey, f)
	}
	base := f.base.Value()
	if base == nil && previous != nil && previous.base != nil {
		base = previous.base
		f.base = weak.Make(base)
	}
	if base != nil {
		packed := s.encode(base, text)
		if len(packed.data) <= len(text)/10 {
			f.poorFits = max(f.poorFits-1, 0)
			return packed
		}
		// A base goes out of date: the first pod of a family is often still pending.
		f.poorFits++
		if f.poorFits < f.replaceAfter {
			return packed
		}
		f.poorFits = 0
		f.replaceAfter *= 2
	}
	if p.root == nil && len(text) <= maxRoot {
		p.root = &Text{data: string(text)}
	}
	fresh := s.encode(p.root, text)
	f.base = weak.Make(fresh)
	s.delta = appendDelta(s.delta[:0], text, text, &s.index)
	return &Text{base: fresh, data: string(s.delta)}
}

// Unpack returns the text that was packed.
func (p *Packer) Unpack(t *Text) string {
	s := p.pool.get()
	defer p.pool.free.Put(s)
	return string(s.decode(t, 0))
}

// View is Unpack without the copy. The text is good only until use returns.
func (p *Packer) View(t *Text, use func(text string)) {
	s := p.pool.get()
	defer p.pool.free.Put(s)
	text := s.decode(t, 0)
	use(unsafe.String(unsafe.SliceData(text), len(text)))
}

// Pool shares working memory between Packers. The zero Pool is ready to use.
type Pool struct {
	free sync.Pool
}

func (p *Pool) get() *scratch {
	if s, ok := p.free.Get().(*scratch); ok {
		return s
	}
	return &scratch{}
}

type scratch struct {
	index         index
	levels        [2][]byte // a text and its base; the root is held plain
	delta, zipped []byte
}

func (s *scratch) encode(base *Text, text []byte) *Text {
	t := &Text{base: base}
	data := text
	if base != nil {
		plain := s.decode(base, 1)
		s.delta = appendDelta(s.delta[:0], plain, text, &s.index)
		data = s.delta
	}
	if len(data) >= compressFrom {
		s.zipped = s2.Encode(s.zipped[:cap(s.zipped)], data)
		if len(s.zipped) < len(data)*9/10 {
			data = s.zipped
			t.compressed = true
		}
	}
	t.data = string(data)
	return t
}

// decode returns t's text, valid until the next call for the same level or a lower one.
func (s *scratch) decode(t *Text, level int) []byte {
	if t.base == nil {
		if !t.compressed {
			return readOnly(t.data)
		}
		s.levels[level] = unzip(s.levels[level], readOnly(t.data))
		return s.levels[level]
	}
	base := s.decode(t.base, level+1)
	delta := readOnly(t.data)
	if t.compressed {
		s.zipped = unzip(s.zipped, delta)
		delta = s.zipped
	}
	s.levels[level] = applyDelta(s.levels[level][:0], base, delta)
	return s.levels[level]
}

func readOnly(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func unzip(buffer, zipped []byte) []byte {
	plain, err := s2.Decode(buffer[:cap(buffer)], zipped)
	if err != nil {
		panic("pack: memory is corrupt: " + err.Error())
	}
	return plain
}
