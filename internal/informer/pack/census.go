package pack

import "unsafe"

// Census tells what each of a set of texts costs. The zero Census is empty.
type Census struct {
	users map[*Text]int64
}

// Add counts t, and reports whether it is a text at all.
func (c *Census) Add(t *Text) bool {
	if c.users == nil {
		c.users = map[*Text]int64{}
	}
	if t != nil && t.base != nil {
		c.users[t.base]++
	}
	return t != nil
}

// Size returns the bytes of t, with its share of its base.
func (c *Census) Size(t *Text) int64 {
	if t == nil {
		return 0
	}
	return int64(unsafe.Sizeof(*t)) + int64(len(t.data)) + c.share(t.base)
}

func (c *Census) share(base *Text) int64 {
	if base == nil {
		return 0
	}
	return int64(len(base.data)) / max(c.users[base], 1)
}
