package pack

import (
	"encoding/binary"
	"math/bits"
)

// A delta is a run of steps. Each step is a literal (length, bytes) followed by a
// copy from the base (length, then its offset relative to the end of the last copy).
//
// The dictionary modes of s2 and zstd would do the same job, but each of their
// dictionaries keeps an index several times the size of a pod. Here the index is
// rebuilt for every call, so a base costs only its own bytes.

const (
	word      = 8  // bytes hashed, and the shortest copy
	indexStep = 4  // the base is indexed at every fourth byte; matches extend backwards
	indexBits = 12 // fits the index of a typical object in the L1 cache
	maxBits   = 18
	// resync is how far ahead a match is sought where the last one left off.
	resync = 64
)

// index maps the hash of a word to one of its offsets in the base.
type index struct {
	slots []uint32
	shift uint
}

func (x *index) build(base []byte) {
	width := min(max(indexBits, bits.Len(uint(len(base)/indexStep))), maxBits)
	if size := 1 << width; cap(x.slots) < size {
		x.slots = make([]uint32, size)
	} else {
		x.slots = x.slots[:size]
		clear(x.slots)
	}
	x.shift = uint(64 - width)
	for at := 0; at+word <= len(base); at += indexStep {
		*x.slot(load(base, at)) = uint32(at)
	}
}

func (x *index) slot(w uint64) *uint32 {
	return &x.slots[(w*0x9E3779B185EBCA87)>>x.shift]
}

func load(b []byte, at int) uint64 {
	return binary.LittleEndian.Uint64(b[at:])
}

// appendDelta appends the steps that turn base into text.
func appendDelta(out, base, text []byte, x *index) []byte {
	x.build(base)
	done := 0
	baseEnd := 0
	for at := 0; at+word <= len(text) && len(base) >= word; {
		w := load(text, at)
		// Most edits keep their length (uids, timestamps, hashes), so the place in
		// step with the last copy is tried first: its offset is also the cheapest.
		from := baseEnd + at - done
		if at-done > resync || from+word > len(base) || load(base, from) != w {
			from = int(*x.slot(w))
			if load(base, from) != w {
				at += 1 + (at-done)>>8 // skip faster through text that has nothing in common
				continue
			}
		}
		for at > done && from > 0 && text[at-1] == base[from-1] {
			at--
			from--
		}
		length := commonPrefix(text[at:], base[from:])
		out = appendLiteral(out, text[done:at])
		out = binary.AppendUvarint(out, uint64(length))
		out = binary.AppendVarint(out, int64(from-baseEnd))
		at += length
		done = at
		baseEnd = from + length
	}
	return appendLiteral(out, text[done:])
}

func appendLiteral(out, literal []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(literal))), literal...)
}

func commonPrefix(a, b []byte) int {
	limit := min(len(a), len(b))
	n := 0
	for ; n+word <= limit; n += word {
		if diff := load(a, n) ^ load(b, n); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// applyDelta appends the text that appendDelta was given. Deltas never leave the process, so they are trusted.
func applyDelta(out, base, delta []byte) []byte {
	baseEnd := 0
	for {
		literal, n := binary.Uvarint(delta)
		delta = delta[n:]
		out = append(out, delta[:literal]...)
		delta = delta[literal:]
		if len(delta) == 0 {
			return out
		}
		length, n := binary.Uvarint(delta)
		offset, m := binary.Varint(delta[n:])
		delta = delta[n+m:]
		from := baseEnd + int(offset)
		baseEnd = from + int(length)
		out = append(out, base[from:baseEnd]...)
	}
}
