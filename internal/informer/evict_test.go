package informer

import (
	"crypto/rand"
	"slices"
	"testing"

	"churn-exporter/internal/informer/pack"
)

func TestTheQuietestGoFirstAndTheBusiestStay(t *testing.T) {
	const mib = 1 << 20
	for bytes, want := range map[int64][]string{
		1:         {"small", "early", "late", "latest"},
		3 * mib:   {"late", "latest"},
		100 * mib: {"late", "latest"},
	} {
		packer := pack.NewPacker(&pack.Pool{})
		var objects []*object
		for i, o := range []struct {
			name    string
			written uint32
			size    int
		}{{"latest", 9, mib}, {"small", 0, mib / 2}, {"early", 2, 2 * mib}, {"large", 0, mib}, {"late", 5, 2 * mib}} {
			text := make([]byte, o.size)
			_, _ = rand.Read(text)
			objects = append(objects, newObject("", o.name, "", ""))
			objects[i].written = o.written
			objects[i].body.Store(packer.Pack(string(text), uint64(i), nil))
		}
		freed := evict(slices.Clone(objects), bytes)
		for _, o := range objects {
			if kept := o.body.Load() != nil; kept != slices.Contains(want, o.name()) {
				t.Errorf("asked for %d bytes, it freed %d; %s is kept: %v", bytes, freed, o.name(), kept)
			}
		}
	}
}
