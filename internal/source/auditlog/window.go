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

// window is the part of a text that has been read and not yet consumed. Without a reader, it is all of the text.
type window struct {
	text   string
	reader io.Reader
	// line is that of the text's first byte, counted from 0.
	line int
	// err is what ended the reading, unless that was the end of the text.
	err error
}

// extend reads more. It is false if there is no more, or if the window is full.
func (w *window) extend() bool {
	if w.reader == nil || len(w.text) >= maxEventBytes {
		return false
	}
	// A value that is incomplete is parsed again after each read. Growing in proportion keeps the total time linear.
	more := max(readBytes, min(3*len(w.text), maxEventBytes-len(w.text)))
	var text strings.Builder
	text.Grow(len(w.text) + more)
	text.WriteString(w.text)
	got, err := io.CopyN(&text, w.reader, int64(more))
	w.text = text.String()
	if err != nil {
		w.reader = nil
	}
	if !errors.Is(err, io.EOF) {
		w.err = err
	}
	return got > 0
}

// hasText reads more if the window is empty, and is false at the end of the text.
func (w *window) hasText() bool { return w.text != "" || w.extend() }

// skip consumes n bytes.
func (w *window) skip(n int) {
	w.line += strings.Count(w.text[:n], "\n")
	w.text = w.text[n:]
}

// until extends the window until index finds what it looks for. It returns that offset, or else the window's length.
func (w *window) until(index func(text string) int) (offset int, found bool) {
	for {
		if at := index(w.text); at >= 0 {
			return at, true
		}
		if !w.extend() {
			return len(w.text), false
		}
	}
}
