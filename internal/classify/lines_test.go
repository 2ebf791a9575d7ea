package classify

import (
	"math/rand/v2"
	"strings"
	"testing"

	"churn-exporter/internal/lib/words"
)

// plainReorderedLines sorts every line, and finds what is shared a byte at a time.
func plainReorderedLines(x, y string) bool {
	shared := 0
	for shared < len(y) && shared < strings.IndexByte(x, '\n') && x[shared] == y[shared] {
		shared++
	}
	for start := range startsAfter(x[:shared], ": ") {
		if strings.Contains(x, "\n") && isPermutation(strings.Split(x[start:], "\n"), strings.Split(y[start:], "\n")) {
			return true
		}
	}
	return false
}

func TestSkippingUnchangedLinesChangesNoAnswer(t *testing.T) {
	pieces := []string{"a", "b", "ab", "e: ", "\n", "\n", "\n", strings.Repeat("long", 40)}
	reorders := 0
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		parts := make([]string, 2+r.IntN(12))
		for i := range parts {
			parts[i] = pieces[r.IntN(len(pieces))]
		}
		x := strings.Join(parts, "")
		i := r.IntN(len(parts))
		j := r.IntN(len(parts))
		parts[i], parts[j] = parts[j], parts[i]
		y := strings.Join(parts, "")
		want := plainReorderedLines(x, y)
		if want {
			reorders++
		}
		if got := isReorderedLines(x, y); got != want {
			t.Fatalf("%q and %q: got %v", x, y, got)
		}
		prefix, suffix := words.CommonEnds(x, y)
		if end := len(x) - suffix; x[:prefix] != y[:prefix] || x[end:] != y[end:] || x != y && (x[prefix] == y[prefix] || x[end-1] == y[end-1]) {
			t.Fatalf("%q and %q do not share just %d and %d bytes", x, y, prefix, suffix)
		}
	}
	if reorders < 100 {
		t.Errorf("only %d cases were reorders", reorders)
	}
}
