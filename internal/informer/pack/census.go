package pack

import "unsafe"

// Census measures the memory of each text in a set, dividing a base among the texts that use it. The zero Census is empty.
type Census struct {
	users map[*Text]int64
}

// Add counts t, and reports whether it is not nil.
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
