package file

import (
	"cmp"
	"context"
	"slices"
	"time"

	"churn-exporter/internal/source/auditlog/spool"
	"churn-exporter/internal/source/request/latest"
)

// mergeBytes of compressed changes are sorted in memory.
const mergeBytes = 64 << 20

// fileMerger puts the changes of several files in the order of time.
type fileMerger struct {
	spool  *spool.Spool
	codec  latest.Codec
	buffer []byte
	// count numbers the changes, so that those of one instant keep the order in which they were read.
	count uint64
	err   error
}

func newFileMerger() *fileMerger { return &fileMerger{spool: spool.New(mergeBytes)} }

func (m *fileMerger) close() { m.spool.Close() }

func (c *change) texts() []*string {
	return []*string{&c.Group, &c.Resource, &c.Kind, &c.Namespace, &c.Name, &c.UID, &c.ResourceVersion, &c.OldResourceVersion}
}

// add keeps a change, to be sorted by the given time. replay reports any error.
func (m *fileMerger) add(c *change, sortTime time.Time) {
	if m.err != nil {
		return
	}
	m.count++
	var untimed byte
	if c.Untimed {
		untimed = 1
	}
	record := spool.AppendTime(m.buffer[:0], sortTime)
	record = spool.AppendNumber(record, m.count)
	record = spool.AppendTime(record, c.Time)
	record = spool.AppendTime(record, c.OldTime)
	record = append(record, byte(c.kind), untimed)
	for _, text := range c.texts() {
		record = spool.AppendText(record, *text)
	}
	record = spool.AppendText(record, m.codec.Pack(c.JSON))
	record = spool.AppendText(record, m.codec.Pack(c.OldJSON))
	m.buffer = record
	m.err = m.spool.Add(record)
}

func (m *fileMerger) decode(record spool.Fields) *change {
	// The first two fields are there only to sort by.
	record.Time()
	record.Number()
	c := &change{}
	c.Time = record.Time()
	c.OldTime = record.Time()
	c.kind = changeKind(record.Byte())
	c.Untimed = record.Byte() == 1
	for _, text := range c.texts() {
		*text = string(record.Text())
	}
	c.JSON = m.codec.Unpack(record.Text())
	c.OldJSON = m.codec.Unpack(record.Text())
	return c
}

// replay hands over the changes, oldest first.
func (m *fileMerger) replay(ctx context.Context, sink *period) error {
	if m.err != nil {
		return m.err
	}
	for record, err := range m.spool.Sorted() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		m.decode(record).sendTo(sink)
	}
	return nil
}

// canReorder reports whether the inputs are out of order, by the versions at which they start, and can be read again.
func canReorder(inputs []Input, starts []uint64) bool {
	return !slices.IsSorted(starts) && !slices.ContainsFunc(inputs, func(input Input) bool { return input.IsPipe })
}

// oldestFirst sorts the inputs by the versions at which they start.
func oldestFirst(inputs []Input, starts []uint64) []Input {
	positions := make([]int, len(inputs))
	for i := range positions {
		positions[i] = i
	}
	slices.SortStableFunc(positions, func(a, b int) int { return cmp.Compare(starts[a], starts[b]) })
	sorted := make([]Input, len(inputs))
	for i, position := range positions {
		sorted[i] = inputs[position]
	}
	return sorted
}
