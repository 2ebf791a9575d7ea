package pack

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"weak"
)

func letters(r *rand.Rand, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte('a' + r.IntN(26))
	}
	return string(b)
}

// edit replaces, inserts, removes and moves pieces of text.
func edit(r *rand.Rand, text string, edits int) string {
	for range edits {
		from := r.IntN(len(text) + 1)
		to := min(from+r.IntN(40), len(text))
		switch r.IntN(3) {
		case 0:
			text = text[:from] + letters(r, to-from) + text[to:]
		case 1:
			text = text[:from] + letters(r, r.IntN(40)) + text[to:]
		default:
			text = text[:from] + text[to:] + text[from:to]
		}
	}
	return text
}

func TestEveryTextComesBack(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		packer := NewPacker(&Pool{})
		// The sizes straddle the shortest copy, compression, and the largest root.
		sizes := []int{1, 7, 8, 9, 300, 5000, maxRoot + 1}
		families := make([]string, 4)
		for i := range families {
			families[i] = strings.Repeat(letters(r, sizes[r.IntN(len(sizes))]), 1+r.IntN(2))
		}
		var texts []string
		var packed []*Text
		for i := range 60 {
			familyKey := r.IntN(len(families))
			families[familyKey] = edit(r, families[familyKey], r.IntN(12))
			var previous *Text
			if i > 0 && r.IntN(2) == 0 {
				previous = packed[r.IntN(i)]
			}
			texts = append(texts, families[familyKey])
			packed = append(packed, packer.Pack(families[familyKey], uint64(familyKey+r.IntN(2)*i), previous))
		}
		for i, want := range texts {
			if got := packer.Unpack(packed[i]); got != want {
				t.Fatalf("seed %d: text %d of %d bytes came back as %d other bytes", seed, i, len(want), len(got))
			}
		}
	}
}

func TestFamilyOutgrowsItsFirstBase(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	packer := NewPacker(&Pool{})
	spec := letters(r, 5000)
	status := letters(r, 2000)
	pending := packer.Pack(spec, 1, nil)
	var last *Text
	for range 2 * firstReplaceAfter {
		last = packer.Pack(edit(r, spec+status, 3), 1, nil)
	}
	if len(last.data) > 400 {
		t.Errorf("a late member takes %d bytes, as if its status were not shared", len(last.data))
	}
	runtime.KeepAlive(pending)
}

func TestBaseGoesWithItsLastText(t *testing.T) {
	packer := NewPacker(&Pool{})
	base := weak.Make(packer.Pack(strings.Repeat("text ", 100), 1, nil).base)
	runtime.GC()
	if base.Value() != nil {
		t.Error("the Packer keeps the base of a family that has no members")
	}
	runtime.KeepAlive(packer)
}

func FuzzPack(f *testing.F) {
	f.Add("", "x", "")
	f.Add("0123456789abcdef", "0123456789abcdef", "89abcdef01234567")
	f.Add(strings.Repeat("a", 900), strings.Repeat("ab", 900), fmt.Sprint(strings.Repeat("ab", 400), "c", strings.Repeat("a", 9)))
	f.Fuzz(func(t *testing.T, root, base, text string) {
		packer := NewPacker(&Pool{})
		texts := []string{root, base, text}
		var packed [3]*Text
		for i, text := range texts {
			packed[i] = packer.Pack(text, uint64(min(i, 1)), nil)
		}
		for i, want := range texts {
			if got := packer.Unpack(packed[i]); got != want {
				t.Errorf("packed %q, got %q", want, got)
			}
		}
	})
}
