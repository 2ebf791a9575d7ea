package tap

import (
	"unsafe"

	"churn-exporter/internal/lib/rawjson"
)

const (
	// itemDepth is that of a list's items: in an array, in the outermost object.
	itemDepth = 2
	// maxValueBytes is several times what etcd stores, since JSON is longer than protobuf.
	maxValueBytes = 8 << 20
)

// splitter takes a stream of JSON and emits each object that opens at one depth, without whitespace.
// Unlike a decoder it is pushed its input, so it needs no goroutine and cannot hold up the stream.
type splitter struct {
	depth int
	// emit may keep the value.
	emit     func(value []byte)
	oversize func()

	// level counts the open objects and arrays around the values.
	level int
	// inValue is true while cursor follows a value, and isWanted if that value is to be emitted.
	inValue  bool
	isWanted bool
	cursor   rawjson.Cursor
	tooLong  bool
	value    []byte
}

func (s *splitter) Write(chunk []byte) (int, error) {
	for rest := chunk; len(rest) > 0; {
		if !s.inValue && s.passes(rest[0]) {
			rest = rest[1:]
			continue
		}
		if !s.inValue {
			s.inValue = true
			s.isWanted = rest[0] == '{'
			s.cursor = rawjson.Cursor{}
		}
		// The cursor keeps nothing of the text, so the bytes need not be copied.
		consumed, ended := s.cursor.Advance(unsafe.String(unsafe.SliceData(rest), len(rest)))
		s.collect(rest[:consumed])
		rest = rest[consumed:]
		if ended {
			s.finish()
		}
	}
	return len(chunk), nil
}

// passes takes a byte of what lies around the values. It is false for one that begins a value.
func (s *splitter) passes(c byte) bool {
	switch c {
	case '{', '[':
		if s.level >= s.depth {
			return false
		}
		s.level++
	case '}', ']':
		s.level--
	case ',', ':', ' ', '\n', '\t', '\r':
	default:
		return false
	}
	return true
}

func (s *splitter) collect(part []byte) {
	switch {
	case !s.isWanted || s.tooLong:
	case len(s.value)+len(part) > maxValueBytes:
		s.value = nil
		s.tooLong = true
	default:
		s.value = append(s.value, part...)
	}
}

func (s *splitter) finish() {
	switch {
	case !s.isWanted:
	case s.tooLong:
		s.oversize()
	case s.cursor.HasSpace:
		s.emit([]byte(rawjson.Compact(string(s.value))))
	default:
		s.emit(s.value)
	}
	s.value = nil
	s.inValue = false
	s.tooLong = false
}
