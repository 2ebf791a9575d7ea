package classify

import (
	"iter"
	"slices"
	"strings"

	"churn-exporter/internal/lib/words"
)

// isReorderedText reports whether two texts hold the same lines, or the same
// comma-separated items, in another order.
func isReorderedText(x, y string) bool {
	x = strings.TrimSuffix(x, "\n")
	y = strings.TrimSuffix(y, "\n")
	if len(x) != len(y) || x == y {
		return false
	}
	return isReorderedLines(x, y) || strings.Contains(x, ",") && (isReorderedList(x, y) || areReorderedLists(x, y))
}

// isReorderedLines allows a lead-in before the first line, which wrapping Go's joined errors gives.
func isReorderedLines(x, y string) bool {
	firstLine := strings.IndexByte(x, '\n')
	if firstLine < 0 {
		return false
	}
	// The lines that stand unchanged at either end make no difference, and may be many thousands.
	prefix, suffix := words.CommonEnds(x, y)
	if n := strings.IndexByte(x[len(x)-suffix:], '\n'); n >= 0 {
		x = x[:len(x)-suffix+n]
		y = y[:len(y)-suffix+n]
	}
	if prefix > firstLine {
		start := strings.LastIndexByte(x[:prefix], '\n') + 1
		return isPermutation(strings.Split(x[start:], "\n"), strings.Split(y[start:], "\n"))
	}
	for start := range startsAfter(x[:prefix], ": ") {
		if isPermutation(strings.Split(x[start:], "\n"), strings.Split(y[start:], "\n")) {
			return true
		}
	}
	return false
}

// startsAfter yields 0, and the places after the last few separators.
func startsAfter(text, separator string) iter.Seq[int] {
	const tries = 6
	return func(yield func(int) bool) {
		if !yield(0) {
			return
		}
		for range tries {
			at := strings.LastIndex(text, separator)
			if at < 0 || !yield(at+len(separator)) {
				return
			}
			text = text[:at]
		}
	}
}

// isReorderedList looks for one list that holds all the differences.
func isReorderedList(x, y string) bool {
	prefix, suffix := words.CommonEnds(x, y)
	// The list may be a whole line, follow a lead-in such as "missing: " or "[",
	// or stand between words.
	for _, edge := range []struct{ opens, closes string }{
		{"\n", "\n"}, {"\n:[({", "\n])}"}, {"\n:[({= \"'", "\n])} .;\"'"},
	} {
		start := strings.LastIndexAny(x[:prefix], edge.opens) + 1
		end := len(x)
		if n := strings.IndexAny(x[len(x)-suffix:], edge.closes); n >= 0 {
			end = len(x) - suffix + n
		}
		if strings.Contains(x[start:end], "\n") {
			continue
		}
		// The items may begin with the same words, as in "waiting for pod a, pod b". After
		// another word they may not be items at all: "not ready: 1, ready: 2".
		for skip := range startsAfter(x[start:prefix], " for ") {
			if isPermutation(commaItems(x[start+skip:end]), commaItems(y[start+skip:end])) {
				return true
			}
		}
	}
	return false
}

// areReorderedLists is for several lists, each ended by a line, a semicolon or a bracket.
func areReorderedLists(x, y string) bool {
	for x != y {
		differs := words.CommonPrefix(x, y)
		end := len(x)
		if n := strings.IndexAny(x[differs:], "\n;]"); n >= 0 {
			end = differs + n + 1
		}
		if !isReorderedList(x[:end], y[:end]) {
			return false
		}
		x = x[end:]
		y = y[end:]
	}
	return true
}

func isPermutation(a, b []string) bool {
	if len(a) != len(b) || slices.Equal(a, b) {
		return false
	}
	slices.Sort(a)
	slices.Sort(b)
	return slices.Equal(a, b)
}

// commaItems splits outside brackets only, or values that swap between two
// bracketed items would pass for a reorder. It returns nil if brackets do not pair up.
func commaItems(text string) []string {
	var items []string
	var depth, start int
	for i := range len(text) {
		switch text[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
			if depth < 0 {
				return nil
			}
		case ',':
			if depth == 0 {
				items = append(items, strings.TrimSpace(text[start:i]))
				start = i + 1
			}
		}
	}
	if depth != 0 {
		return nil
	}
	return append(items, strings.TrimSpace(text[start:]))
}
