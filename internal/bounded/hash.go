package bounded

import (
	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"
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

// NewLRU returns a cache of a constant size. onEvict may be nil.
func NewLRU[K comparable, V any](size int, onEvict func(K, V)) *simplelru.LRU[K, V] {
	cache, err := simplelru.NewLRU(size, onEvict)
	if err != nil {
		panic(err) // only for a size below one
	}
	return cache
}
