// Package latest holds the last version seen of each object, for sources that keep no informer's cache.
package latest

import (
	"bytes"
	"math"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// entryBytes is about what an object costs besides its body.
const entryBytes = 512

// Version is the latest that has been seen of an object. State is for its source to use.
type Version[State any] struct {
	model.Object
	ResourceVersion string
	Time            time.Time
	State           State

	packed []byte
	codec  *Codec
}

// HasBody is false where only the object's identity was seen.
func (v *Version[State]) HasBody() bool { return v.packed != nil }

// JSON returns the body, or "".
func (v *Version[State]) JSON() string { return v.codec.Unpack(v.packed) }

// Store is bounded in bytes, and evicts the least recently seen. It is not safe for concurrent use.
type Store[State any] struct {
	byName          *simplelru.LRU[string, *Version[State]]
	bytes, maxBytes int
	evicted         int
	codec           Codec
}

// NewStore returns a store of at most maxBytes, counted after compression.
func NewStore[State any](maxBytes int) *Store[State] {
	s := &Store[State]{maxBytes: maxBytes}
	s.byName = bounded.NewLRU(math.MaxInt32, func(_ string, v *Version[State]) { s.bytes -= len(v.packed) + entryBytes })
	return s
}

// Key is the same for all objects that have had one name.
func Key(o model.Object) string {
	return strings.Join([]string{o.Group, o.Resource, o.Namespace, o.Name}, "/")
}

// Get returns the version stored under an object's name, or nil.
func (s *Store[State]) Get(o model.Object) *Version[State] {
	v, _ := s.byName.Get(Key(o))
	return v
}

// Put replaces an object's version, and its State with it.
func (s *Store[State]) Put(e model.Event) *Version[State] {
	s.Remove(e.Object)
	v := &Version[State]{Object: e.Object, ResourceVersion: e.ResourceVersion, Time: e.Time, codec: &s.codec}
	if e.JSON != "" {
		v.packed = bytes.Clone(s.codec.Pack(e.JSON))
	}
	s.byName.Add(Key(e.Object), v)
	s.bytes += len(v.packed) + entryBytes
	for s.bytes > s.maxBytes {
		s.byName.RemoveOldest()
		s.evicted++
	}
	return v
}

// Remove drops an object that was deleted.
func (s *Store[State]) Remove(o model.Object) { s.byName.Remove(Key(o)) }

// All returns the versions, least recently seen first.
func (s *Store[State]) All() []*Version[State] { return s.byName.Values() }

// Evicted counts the objects that were evicted for lack of room.
func (s *Store[State]) Evicted() int { return s.evicted }
