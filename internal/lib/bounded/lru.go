package bounded

import "github.com/hashicorp/golang-lru/v2/simplelru"

// NewLRU returns a cache of a constant size. onEvict may be nil.
func NewLRU[K comparable, V any](size int, onEvict func(K, V)) *simplelru.LRU[K, V] {
	cache, err := simplelru.NewLRU(size, onEvict)
	if err != nil {
		panic(err) // only for a size below one
	}
	return cache
}
