package spool

import (
	"encoding/binary"
	"time"
)

// AppendTime adds a field whose bytes sort as the times do.
func AppendTime(record []byte, t time.Time) []byte {
	// Counted from the zero Time, the seconds are never negative.
	record = AppendNumber(record, uint64(t.Unix()-time.Time{}.Unix()))
	return binary.BigEndian.AppendUint32(record, uint32(t.Nanosecond()))
}

// AppendNumber adds a field whose bytes sort as the numbers do.
func AppendNumber(record []byte, n uint64) []byte { return binary.BigEndian.AppendUint64(record, n) }

// AppendText adds a field of any length.
func AppendText[Text string | []byte](record []byte, text Text) []byte {
	record = binary.AppendUvarint(record, uint64(len(text)))
	return append(record, text...)
}

// Fields is the unread rest of a record. Its fields must be read in the order in which they were appended.
type Fields []byte

// Time reads what AppendTime wrote.
func (f *Fields) Time() time.Time {
	seconds := int64(f.Number())
	nanoseconds := int64(binary.BigEndian.Uint32(f.next(4)))
	return time.Unix(seconds+time.Time{}.Unix(), nanoseconds).UTC()
}

// Number reads what AppendNumber wrote.
func (f *Fields) Number() uint64 { return binary.BigEndian.Uint64(f.next(8)) }

// Text reads what AppendText wrote. The result shares the record's memory.
func (f *Fields) Text() []byte {
	length, size := binary.Uvarint(*f)
	f.next(size)
	return f.next(int(length))
}

// Byte reads one byte.
func (f *Fields) Byte() byte { return f.next(1)[0] }

func (f *Fields) next(size int) []byte {
	field := (*f)[:size]
	*f = (*f)[size:]
	return field
}
