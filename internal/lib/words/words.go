// Package words splits keys into words, compares texts, and formats numbers for people.
package words

import (
	"slices"
	"strings"
)

// Split returns the lower-case words of a key in camelCase, snake_case or kebab-case.
// It is small enough to be inlined, which keeps the result off the heap.
func Split(key string) []string { return appendWords(make([]string, 0, 4), key) }

func appendWords(parts []string, key string) []string {
	start := 0
	cut := func(end, next int) {
		if end > start {
			parts = append(parts, strings.ToLower(key[start:end]))
		}
		start = next
	}
	for i := range len(key) {
		switch c := key[i]; {
		case !isLower(c) && !isUpper(c):
			cut(i, i+1)
		// The second test finds the K in APIKey.
		case isUpper(c) && i > 0 && (isLower(key[i-1]) || i+1 < len(key) && isLower(key[i+1])):
			cut(i, i)
		}
	}
	cut(len(key), len(key))
	return parts
}

// Any reports whether any of parts is in wanted.
func Any(parts, wanted []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(wanted, part) })
}

// stride is how many bytes are compared at once, in texts that may be a megabyte long.
const stride = 64

// CommonPrefix returns how many bytes two texts share at the start.
func CommonPrefix(x, y string) int {
	n := 0
	for n+stride <= min(len(x), len(y)) && x[n:n+stride] == y[n:n+stride] {
		n += stride
	}
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return n
}

// CommonEnds returns how many bytes two texts share at the start and, of the rest, at the end.
func CommonEnds(x, y string) (prefix, suffix int) {
	prefix = CommonPrefix(x, y)
	shorter := min(len(x), len(y))
	for suffix+stride <= shorter-prefix && x[len(x)-suffix-stride:len(x)-suffix] == y[len(y)-suffix-stride:len(y)-suffix] {
		suffix += stride
	}
	for suffix < shorter-prefix && x[len(x)-1-suffix] == y[len(y)-1-suffix] {
		suffix++
	}
	return prefix, suffix
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// AllDigits reports whether text holds nothing but digits. It is true of an empty text.
func AllDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }
