package redact

import (
	"hash/maphash"
	"strconv"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/model"
)

// maxMarks bounds the values, and apart from them the keys, whose marks are remembered.
const maxMarks = 8192

// marks numbers masked texts in the order in which they are first seen. Unlike a hash, the number
// says nothing about the text, so no guess can be tested against it, and one input gives one output.
// A text that was evicted gets a new number. No number is given twice.
type marks struct {
	mu   sync.Mutex
	seed maphash.Seed
	last int
	// A key's mark is part of a path, by which findings are tracked, so a storm of values must not evict it.
	values, keys *simplelru.LRU[uint64, int]
}

func newMarks() *marks {
	// NewLRU fails only for a size below one.
	values, _ := simplelru.NewLRU[uint64, int](maxMarks, nil)
	keys, _ := simplelru.NewLRU[uint64, int](maxMarks, nil)
	return &marks{seed: maphash.MakeSeed(), values: values, keys: keys}
}

func (m *marks) ofValue(namespace, text string) string { return m.mark(m.values, namespace, text) }
func (m *marks) ofKey(namespace, text string) string   { return m.mark(m.keys, namespace, text) }

// mark keeps namespaces apart, or a tenant could write guesses into its own and watch for another's mark.
func (m *marks) mark(known *simplelru.LRU[uint64, int], namespace, text string) string {
	hash := maphash.Comparable(m.seed, [2]string{namespace, text})
	m.mu.Lock()
	defer m.mu.Unlock()
	number, found := known.Get(hash)
	if !found {
		m.last++
		number = m.last
		known.Add(hash, number)
	}
	return model.Dots + "#" + strconv.Itoa(number)
}
