package rawjson

import "math/bits"

// Cursor finds the end of one value in a stream that arrives in pieces. It checks no syntax and holds
// no text, so it can pass over a value of any size. The zero Cursor stands before the value's first byte.
type Cursor struct {
	// Deepest is the deepest level of nesting so far.
	Deepest int
	// HasSpace is true once there has been whitespace between the value's tokens.
	HasSpace bool

	depth    int
	inString bool
	// inEscape is true if the last piece ended between a backslash and the character that it escapes.
	inEscape bool
}

// InString reports whether the last piece ended inside a string.
func (c *Cursor) InString() bool { return c.inString }

// Advance consumes the next piece up to the end of the value, or all of it.
// A number or another literal ends only at the byte that follows it.
func (c *Cursor) Advance(piece string) (consumed int, ended bool) {
	at := 0
	if c.inString && piece != "" {
		at = c.skipString(piece, 0)
		if !c.inString && c.depth == 0 {
			return at, true
		}
	}
	for at < len(piece) {
		switch piece[at] {
		case '"':
			at = c.skipString(piece, at+1)
			if !c.inString && c.depth == 0 {
				return at, true
			}
			// Most strings are keys, and taking the colon here saves a turn of the loop.
			if at < len(piece) && piece[at] == ':' {
				at++
			}
			continue
		case '{', '[':
			c.depth++
			c.Deepest = max(c.Deepest, c.depth)
		case '}', ']':
			if c.depth == 0 {
				return at, true
			}
			c.depth--
			if c.depth == 0 {
				return at + 1, true
			}
		case ',':
			if c.depth == 0 {
				return at, true
			}
		case ' ', '\n', '\r', '\t':
			if c.depth == 0 {
				return at, true
			}
			c.HasSpace = true
		}
		at++
	}
	return at, false
}

// skipString returns the offset after the closing quote, or the length of the piece.
func (c *Cursor) skipString(piece string, at int) int {
	if c.inEscape {
		at++
	}
	end, closed := StringEnd(piece, at)
	c.inString = !closed
	c.inEscape = end > len(piece)
	return min(end, len(piece))
}

// StringEnd returns the offset after the quote that closes a string, given an offset inside it.
// If the text ends first, it returns len(text), or one more if the text ends in an escape.
//
// Most strings are a few words long. Testing eight bytes at a time beats a loop over bytes, whose
// end the processor cannot predict, and strings.IndexByte, whose call costs more than its search.
func StringEnd(text string, at int) (end int, closed bool) {
	const (
		ones     = 0x0101010101010101
		highBits = 0x8080808080808080
	)
	for at < len(text) {
		if rest := text[at:]; len(rest) >= 8 {
			word := uint64(rest[0]) | uint64(rest[1])<<8 | uint64(rest[2])<<16 | uint64(rest[3])<<24 |
				uint64(rest[4])<<32 | uint64(rest[5])<<40 | uint64(rest[6])<<48 | uint64(rest[7])<<56
			// These have a zero byte wherever the word has a quote or a backslash.
			quotes := word ^ (ones * '"')
			escapes := word ^ (ones * '\\')
			// The lowest bit that is set here lies in the first byte that is zero in either.
			found := ((quotes-ones)&^quotes | (escapes-ones)&^escapes) & highBits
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
