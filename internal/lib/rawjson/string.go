package rawjson

import "math/bits"

// StringEnd returns the offset past the quote that closes a string, given an offset inside it. If
// the text ends first, that is where to go on: len(text), or one more if it ends in an escape.
//
// Most strings are a few words long. Testing eight bytes at a time beats a loop over bytes, whose
// end the processor cannot predict, and strings.IndexByte, whose call costs more than its search.
func StringEnd(text string, at int) (end int, closed bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at < len(text) {
		if rest := text[at:]; len(rest) >= 8 {
			word := uint64(rest[0]) | uint64(rest[1])<<8 | uint64(rest[2])<<16 | uint64(rest[3])<<24 |
				uint64(rest[4])<<32 | uint64(rest[5])<<40 | uint64(rest[6])<<48 | uint64(rest[7])<<56
			quotes, escapes := word^(ones*'"'), word^(ones*'\\')
			// The lowest bit that is set here lies in the first byte that is zero in either.
			found := ((quotes-ones)&^quotes | (escapes-ones)&^escapes) & highs
			if found == 0 {
				at += 8
				continue
			}
			at += bits.TrailingZeros64(found) / 8
		}
		switch text[at] {
		case '"':
			return at + 1, true
		case '\\':
			at++
		}
		at++
	}
	return at, false
}
