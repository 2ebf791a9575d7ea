package informer

import (
	"crypto/rand"
	"slices"
	"testing"

	"churn-exporter/internal/informer/pack"
)

func TestEvictionTakesLargeAndQuietObjectsFirst(t *testing.T) {
	const (
		mib = 1 << 20
		now = 100
	)
	held := []struct {
		name    string
		written uint32
		size    int
	}{
		{"busy", 100, 2 * mib},
		{"busy too", 99, 3 * mib / 2},
		{"quiet", 50, mib},
		{"tiny in a slow loop", 10, 200},
		{"never written", 0, mib},
		{"tiny and never written", 0, 200},
	}
	for _, tc := range []struct {
		why     string
		bytes   int64
		evicted []string
	}{
		{"of two as large, the quieter goes", 1, []string{"never written"}},
		{"a tiny object is not worth evicting", 3 * mib / 2, []string{"quiet", "never written"}},
		{"the reserve keeps only written objects", 100 * mib, []string{"quiet", "never written", "tiny and never written"}},
	} {
		packer := pack.NewPacker(&pack.Pool{})
		var objects []*object
		for i, h := range held {
			text := make([]byte, h.size)
			_, _ = rand.Read(text)
			o := newObject("", h.name, "", "")
			o.written = h.written
			o.body.Store(packer.Pack(string(text), uint64(i), nil))
			objects = append(objects, o)
		}
		evict(slices.Clone(objects), tc.bytes, now)
		var evicted []string
		for _, o := range objects {
			if o.body.Load() == nil {
				evicted = append(evicted, o.name())
			}
		}
		if !slices.Equal(evicted, tc.evicted) {
			t.Errorf("%s: evicted %q, want %q", tc.why, evicted, tc.evicted)
		}
	}
}
