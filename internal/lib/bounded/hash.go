package bounded

import (
	"github.com/cespare/xxhash/v2"
)

// Hash makes a key of any number of names.
func Hash(parts ...string) uint64 {
	var sum uint64
	for _, part := range parts {
		sum = Mix(sum, xxhash.Sum64String(part))
	}
	return sum
}

// Mix makes one key of two, in order.
func Mix(a, b uint64) uint64 {
	a = (a ^ a>>29) * 0x9e3779b97f4a7c15
	return a + b
}
