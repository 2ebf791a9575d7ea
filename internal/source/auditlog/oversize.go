package auditlog

import (
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// maxMemberBytes bounds each member that is kept of an oversize event.
const maxMemberBytes = 1 << 20

// takeOversizeEvent reads the event with which the window begins, without its large members.
// The response to a LIST can be of any size, and those are the requests that cost most.
func (f *finder) takeOversizeEvent() {
	line := f.lineNumber()
	value, _ := rawjson.Parse(f.readSmallMembers())
	format := formatOf(value)
	if format == nil {
		f.found.skip(line, "is "+rawjson.ErrTooLarge.Error())
		return
	}
	f.found.take(format.read(value), func() int { return line })
}

// readSmallMembers consumes an object and returns it with an empty string for each large value,
// which is how a lost body is logged elsewhere. It returns "" if the object is cut off.
func (w *window) readSmallMembers() string {
	var object strings.Builder
	object.WriteByte('{')
	w.skip(1)
	for object.Len() < maxEventBytes && w.hasText() {
		switch c := w.text[0]; c {
		case '}':
			w.skip(1)
			return object.String() + "}"
		case ',', ':', ' ', '\t', '\r', '\n':
			object.WriteByte(c)
			w.skip(1)
			// An event that begins on the next line is no member of this one.
			if c == '\n' && w.hasText() && w.text[0] == '{' {
				return ""
			}
		default:
			value := w.readValue()
			if value == "" {
				return ""
			}
			object.WriteString(value)
		}
	}
	return ""
}

// readValue consumes a value and returns it, or an empty JSON string if it is large.
// It returns "" if the value is cut off, which shows at the end of its line.
func (w *window) readValue() string {
	var cursor rawjson.Cursor
	var value strings.Builder
	size := 0
	for w.hasText() {
		piece := w.text
		if newline := strings.IndexByte(piece, '\n'); newline >= 0 {
			piece = piece[:newline+1]
		}
		consumed, ended := cursor.Advance(piece)
		w.skip(consumed)
		size += consumed
		if size <= maxMemberBytes {
			value.WriteString(piece[:consumed])
		}
		switch {
		case ended && size > maxMemberBytes:
			return `""`
		case ended:
			return value.String()
		case !strings.HasSuffix(piece, "\n"):
		case cursor.InString() || w.hasText() && !isIndented(w.text):
			return ""
		}
	}
	return ""
}
