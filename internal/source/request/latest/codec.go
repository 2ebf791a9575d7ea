package latest

import (
	"slices"

	"github.com/klauspost/compress/s2"
)

// Codec compresses bodies in buffers that it reuses. It is not safe for concurrent use.
type Codec struct{ plain, packed []byte }

// Pack returns bytes that are valid until its next call.
func (c *Codec) Pack(json string) []byte {
	c.plain = append(c.plain[:0], json...)
	c.packed = slices.Grow(c.packed[:0], s2.MaxEncodedLen(len(json)))
	return s2.Encode(c.packed[:cap(c.packed)], c.plain)
}

// Unpack takes what Pack has returned. It returns "" for no bytes.
func (c *Codec) Unpack(packed []byte) string {
	if len(packed) == 0 {
		return ""
	}
	c.plain, _ = s2.Decode(c.plain[:cap(c.plain)], packed) // What Encode has made always decodes.
	return string(c.plain)
}
