package auditlog

import (
	"errors"
	"io"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

const (
	// maxEventBytes bounds one event, with the whitespace and escapes that it is saved with.
	maxEventBytes = rawjson.MaxBytes
	readBytes     = 256 << 10
)

// window is the unread part of a text that is at hand. Without a reader, it is all of it.
type window struct {
	text   string
	reader io.Reader
	// line is that of the text's first byte, counted from 0.
	line int
	err  error
}

// extend reads on, and is false if there is no more, or no more is allowed.
func (w *window) extend() bool {
	if w.reader == nil || len(w.text) >= maxEventBytes {
		return false
	}
	// Growing in proportion keeps the time spent on trying again linear.
	more := max(readBytes, min(3*len(w.text), maxEventBytes-len(w.text)))
	var text strings.Builder
	text.Grow(len(w.text) + more)
	text.WriteString(w.text)
	got, err := io.CopyN(&text, w.reader, int64(more))
	if w.text = text.String(); err != nil {
		if w.reader = nil; !errors.Is(err, io.EOF) {
			w.err = err
		}
	}
	return got > 0
}

// skip moves past n bytes.
func (w *window) skip(n int) {
	w.line += strings.Count(w.text[:n], "\n")
	w.text = w.text[n:]
}

// until extends the window until end finds what it looks for, and returns that offset or else the window's length.
func (w *window) until(end func(text string) int) (offset int, found bool) {
	for {
		if at := end(w.text); at >= 0 {
			return at, true
		}
		if !w.extend() {
			return len(w.text), false
		}
	}
}
