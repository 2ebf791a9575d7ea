package tap

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestTextFrames(t *testing.T) {
	for _, test := range []struct{ name, frames, want string }{
		{"a short message", "\x81\x02hi", "hi"},
		{"a length in 16 bits", "\x81\x7e\x01\x00" + strings.Repeat("a", 256), strings.Repeat("a", 256)},
		{"a length in 64 bits", "\x81\x7f\x00\x00\x00\x00\x00\x01\x00\x00" + strings.Repeat("a", 1<<16), strings.Repeat("a", 1<<16)},
		{"an empty message", "\x81\x00\x81\x02hi", "hi"},
		{"a ping between two fragments", "\x01\x01h\x89\x04ping\x80\x01i", "hi"},
		{"protobuf comes in binary messages", "\x02\x01{\x80\x01}\x81\x02hi", "hi"},
	} {
		for _, chunkSize := range []int{1, 3, len(test.frames)} {
			var got bytes.Buffer
			frames := &textFrames{to: &got}
			for chunk := range slices.Chunk([]byte(test.frames), chunkSize) {
				_, _ = frames.Write(chunk)
			}
			if got.String() != test.want {
				t.Errorf("%s, in chunks of %d: got %.20q", test.name, chunkSize, got.String())
			}
		}
	}
}
