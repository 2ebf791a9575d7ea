package tap

const (
	// itemDepth is that of a list's items: in an array, in the outermost object.
	itemDepth = 2
	// maxValueBytes is several times what etcd stores, since JSON is longer than protobuf.
	maxValueBytes = 8 << 20
)

// splitter is written a stream of JSON, and emits each object that opens at one depth, without
// whitespace. Unlike a decoder it is pushed its input, so it needs no goroutine and cannot hold up the stream.
type splitter struct {
	depth int
	// emit may keep the value.
	emit     func(value []byte)
	oversize func()

	level               int
	inString, escaped   bool
	collecting, tooLong bool
	value               []byte
}

func (s *splitter) Write(chunk []byte) (int, error) {
	from := 0
	for i, c := range chunk {
		if s.inString {
			s.inString, s.escaped = s.escaped || c != '"', !s.escaped && c == '\\'
			continue
		}
		switch c {
		case '"':
			s.inString = true
		case ' ', '\n', '\t', '\r':
			s.collect(chunk[from:i])
			from = i + 1
		case '{', '[':
			if c == '{' && s.level == s.depth {
				s.collecting, from = true, i
			}
			s.level++
		case '}', ']':
			if s.level--; s.collecting && s.level == s.depth {
				s.collect(chunk[from : i+1])
				s.finish()
			}
		}
	}
	s.collect(chunk[from:])
	return len(chunk), nil
}

func (s *splitter) collect(part []byte) {
	switch {
	case !s.collecting || s.tooLong:
	case len(s.value)+len(part) > maxValueBytes:
		s.value, s.tooLong = nil, true
	default:
		s.value = append(s.value, part...)
	}
}

func (s *splitter) finish() {
	if s.tooLong {
		s.oversize()
	} else {
		s.emit(s.value)
	}
	s.value, s.collecting, s.tooLong = nil, false, false
}
