package redact

import (
	"hash/maphash"
	"sync/atomic"
)

// memoSeed is random, so that nobody can choose a name that takes another's answer.
var memoSeed = maphash.MakeSeed()

// memo remembers a small answer for each name, as the same few names come up in every write. It is safe for concurrent use.
type memo[Answer ~uint8] struct {
	// A slot holds a name's hash, with the answer in its lowest byte.
	slots [2048]atomic.Uint64
}

// of returns the answer for a name, and calls compute only if it is not remembered.
func (m *memo[Answer]) of(name string, compute func(name string) Answer) Answer {
	const answerBits = 0xff
	hash := maphash.String(memoSeed, name) &^ answerBits
	slot := &m.slots[hash>>32%uint64(len(m.slots))]
	if known := slot.Load(); known&^answerBits == hash {
		return Answer(known & answerBits)
	}
	answer := compute(name)
	slot.Store(hash | uint64(answer))
	return answer
}
