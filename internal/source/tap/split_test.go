package tap

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func split(text string, depth, chunk int) (values []string, oversize int) {
	s := &splitter{depth: depth, emit: func(v []byte) { values = append(values, string(v)) }, oversize: func() { oversize++ }}
	for part := range slices.Chunk([]byte(text), chunk) {
		_, _ = s.Write(part)
	}
	return values, oversize
}

// FuzzSplit checks against encoding/json that a list gives its items, wherever its chunks end.
func FuzzSplit(f *testing.F) {
	f.Add(`{"a": "}\"{ \\", "b": [{"c": []}, 1]}`, uint8(0))
	f.Add("{\n\t\"a\" : { }\r\n}", uint8(4))
	f.Fuzz(func(t *testing.T, item string, chunk uint8) {
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(item)) != nil || compact.Bytes()[0] != '{' {
			t.Skip()
		}
		want := []string{compact.String(), compact.String()}
		for depth, text := range map[int]string{0: item + "\n" + item, itemDepth: `{"metadata": {"continue": "[{"}, "items": [` + item + " , " + item + `]}`} {
			if got, _ := split(text, depth, int(chunk)+1); !slices.Equal(got, want) {
				t.Errorf("at depth %d: got %q, want %q", depth, got, want)
			}
		}
	})
}

func TestSplitSkipsOnlyTheValueThatIsTooLong(t *testing.T) {
	got, oversize := split(`{"a":1}{"b":"`+strings.Repeat("x", maxValueBytes)+`"}{"c":1}`, 0, 32<<10)
	if want := []string{`{"a":1}`, `{"c":1}`}; !slices.Equal(got, want) || oversize != 1 {
		t.Errorf("got %.20q and %d oversize, want %q and 1", got, oversize, want)
	}
}
