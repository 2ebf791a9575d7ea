package informer

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"churn-exporter/internal/lib/rawjson"
)

// Objects past these limits are shed. By default etcd takes 1.5 MiB, which JSON can swell severalfold.
const (
	MaxObjectBytes = 8 << 20
	MaxObjectDepth = 200
)

const (
	idleBuffer = 512
	busyBuffer = 64 << 10
)

// bufferPool lends read buffers, so that hundreds of quiet watches hold none.
type bufferPool struct {
	free, large sync.Pool
}

func (p *bufferPool) get() *[busyBuffer]byte {
	if b, ok := p.free.Get().(*[busyBuffer]byte); ok {
		return b
	}
	return new([busyBuffer]byte)
}

// larger returns an empty buffer with room for more than size bytes.
func (p *bufferPool) larger(size int) []byte {
	if b, ok := p.large.Get().(*[]byte); ok && cap(*b) > size {
		return (*b)[:0]
	}
	return make([]byte, 0, min(2*size, MaxObjectBytes+busyBuffer))
}

// value is one JSON value, valid until the scanner is next used.
type value struct {
	// raw holds only the first MaxObjectBytes of an oversize value.
	raw      []byte
	oversize bool
	spaced   bool
}

// scanner buffers a stream of JSON and cuts it into values, without decoding them.
type scanner struct {
	source   io.Reader
	pool     *bufferPool
	idle     [idleBuffer]byte
	borrowed *[busyBuffer]byte
	buf      []byte // buf[pos:] is unread
	pos      int
}

func newScanner(source io.Reader, pool *bufferPool) *scanner {
	s := &scanner{source: source, pool: pool}
	s.buf = s.idle[:0]
	return s
}

// rest gives back the large buffer if nothing is left in it.
func (s *scanner) rest() {
	for s.pos < len(s.buf) && isSpace(s.buf[s.pos]) {
		s.pos++
	}
	if s.pos < len(s.buf) {
		return
	}
	if s.borrowed != nil {
		s.pool.free.Put(s.borrowed)
		s.borrowed = nil
	}
	if cap(s.buf) > busyBuffer {
		s.pool.large.Put(new(s.buf))
	}
	s.buf = s.idle[:0]
	s.pos = 0
}

// fill moves the unread bytes to the front and reads at least one more.
func (s *scanner) fill() error {
	unread := s.buf[s.pos:]
	switch {
	case len(s.buf) == 0:
	case cap(s.buf) == idleBuffer:
		s.borrowed = s.pool.get()
		s.buf = s.borrowed[:copy(s.borrowed[:], unread)]
	case len(unread) == cap(s.buf):
		s.buf = append(s.pool.larger(len(unread)), unread...)
	case s.pos > 0:
		s.buf = append(s.buf[:0], unread...)
	}
	s.pos = 0
	n, err := io.ReadAtLeast(s.source, s.buf[len(s.buf):cap(s.buf)], 1)
	s.buf = s.buf[:len(s.buf)+n]
	return err
}

func isSpace(c byte) bool {
	return c == ' ' || c == '\n' || c == '\r' || c == '\t'
}

// peek returns the next byte that is not white space.
func (s *scanner) peek() (byte, error) {
	for {
		for ; s.pos < len(s.buf); s.pos++ {
			if c := s.buf[s.pos]; !isSpace(c) {
				return c, nil
			}
		}
		if err := s.fill(); err != nil {
			return 0, err
		}
	}
}

var errMalformed = errors.New("the reply is not the JSON expected")

func (s *scanner) expect(want byte) error {
	got, err := s.peek()
	if err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("%w: found %q in place of %q", errMalformed, got, want)
	}
	s.pos++
	return nil
}

// members calls visit for each key of an object. visit must consume the value.
func (s *scanner) members(visit func(key string) error) error {
	return s.sequence('{', '}', func() error {
		quoted, err := s.value()
		if err != nil {
			return err
		}
		key := unquote(quoted.raw)
		if err := s.expect(':'); err != nil {
			return err
		}
		return visit(key)
	})
}

// elements calls visit with each element of an array, which may be null.
func (s *scanner) elements(visit func(value) error) error {
	if c, err := s.peek(); err == nil && c == 'n' {
		_, err = s.value()
		return err
	}
	return s.sequence('[', ']', func() error {
		element, err := s.value()
		if err != nil {
			return err
		}
		return visit(element)
	})
}

func (s *scanner) sequence(opening, closing byte, item func() error) error {
	if err := s.expect(opening); err != nil {
		return err
	}
	for first := true; ; first = false {
		c, err := s.peek()
		if err != nil {
			return err
		}
		if c == closing {
			s.pos++
			return nil
		}
		if !first {
			if err := s.expect(','); err != nil {
				return err
			}
		}
		if err := item(); err != nil {
			return err
		}
	}
}

// unquote is for the envelope's keys and event types, which need no escapes.
func unquote(raw []byte) string {
	if len(raw) < 2 || raw[0] != '"' {
		return ""
	}
	return string(raw[1 : len(raw)-1])
}

// value returns the next value. Of one that is too large it keeps only the beginning, and passes over the rest.
func (s *scanner) value() (value, error) {
	if _, err := s.peek(); err != nil {
		return value{}, err
	}
	var (
		cursor     rawjson.Cursor
		scanned    int
		isTooLarge bool
	)
	for {
		consumed, ended := cursor.Advance(view(s.buf[s.pos+scanned:]))
		scanned += consumed
		isTooLarge = isTooLarge || scanned > MaxObjectBytes
		if ended {
			raw := s.buf[s.pos : s.pos+min(scanned, MaxObjectBytes)]
			s.pos += scanned
			return value{raw: raw, oversize: isTooLarge || cursor.Deepest > MaxObjectDepth, spaced: cursor.HasSpace}, nil
		}
		if isTooLarge {
			scanned = MaxObjectBytes
			s.buf = s.buf[:s.pos+scanned]
		}
		if err := s.fill(); err != nil {
			return value{}, err
		}
	}
}
