// Package spool sorts more records than fit in memory.
package spool

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"slices"
)

// recordBytes is about what a record costs in memory besides its bytes.
const recordBytes = 48

// Spool keeps records in memory up to a limit, and past it in sorted runs in a temporary file.
type Spool struct {
	maxBytes, bytes int
	records         [][]byte
	file            *scratch
}

// New returns a spool that holds at most maxBytes in memory.
func New(maxBytes int) *Spool { return &Spool{maxBytes: maxBytes} }

// Add copies a record.
func (s *Spool) Add(record []byte) error {
	s.records = append(s.records, bytes.Clone(record))
	s.bytes += len(record) + recordBytes
	if s.bytes > s.maxBytes {
		return s.spill()
	}
	return nil
}

func (s *Spool) spill() (err error) {
	if s.file == nil {
		s.file, err = newScratch()
	}
	if err == nil {
		slices.SortFunc(s.records, bytes.Compare)
		err = s.file.appendRun(s.records)
	}
	if err != nil {
		return fmt.Errorf("sorting in a temporary file (set TMPDIR to a folder with room): %w", err)
	}
	s.records = nil
	s.bytes = 0
	return nil
}

// Sorted yields all records in the order of their bytes. Each is valid until the next. It may be run again.
func (s *Spool) Sorted() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if s.file != nil {
			if err := s.merge(yield); err != nil {
				yield(nil, err)
			}
			return
		}
		slices.SortFunc(s.records, bytes.Compare)
		for _, record := range s.records {
			if !yield(record, nil) {
				return
			}
		}
	}
}

func (s *Spool) merge(yield func([]byte, error) bool) error {
	// The last records are spilled too, which frees their memory for the caller.
	if len(s.records) > 0 {
		if err := s.spill(); err != nil {
			return err
		}
	}
	var heads cursors
	for _, r := range s.file.runs {
		c := &cursor{reader: bufio.NewReaderSize(s.file.open(r), 32<<10), left: r.records}
		if err := c.advance(); err != nil {
			return err
		}
		heap.Push(&heads, c)
	}
	for len(heads) > 0 && yield(heads[0].record, nil) {
		if heads[0].left == 0 {
			heap.Pop(&heads)
			continue
		}
		if err := heads[0].advance(); err != nil {
			return err
		}
		heap.Fix(&heads, 0)
	}
	return nil
}

// Close frees the records and removes the file.
func (s *Spool) Close() {
	if s.file != nil {
		s.file.close()
	}
	*s = Spool{maxBytes: s.maxBytes}
}

// cursor is a run with its next record at hand.
type cursor struct {
	reader *bufio.Reader
	record []byte
	left   int
}

func (c *cursor) advance() error {
	size, err := binary.ReadUvarint(c.reader)
	if err == nil {
		c.record = slices.Grow(c.record[:0], int(size))[:size]
		_, err = io.ReadFull(c.reader, c.record)
	}
	c.left--
	if err != nil {
		return fmt.Errorf("reading the temporary file back: %w", err)
	}
	return nil
}

// cursors is a heap.Interface.
type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return bytes.Compare(h[i].record, h[j].record) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)        { *h = append(*h, c.(*cursor)) } //nolint:errcheck // only cursors are pushed

func (h *cursors) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
