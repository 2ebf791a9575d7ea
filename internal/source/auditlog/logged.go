package auditlog

import (
	"encoding/binary"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
	"churn-exporter/internal/source/request/latest"
)

// logged is a request with what else its event said.
type logged struct {
	request.Request
	id string
	// lacksQuery is true where the fieldManager parameter, and the difference between 200 and 201, were not logged.
	lacksQuery, isApply bool
	// packed is the JSON of a decoded request, which shares the record's memory.
	packed []byte
}

func (q *logged) texts() []*string {
	return []*string{
		&q.id, &q.Verb, &q.Subresource, &q.BasedOn, &q.Refusal, &q.Cause, &q.Field, &q.ResourceVersion, &q.By.Controller, &q.By.User,
		&q.Group, &q.Resource, &q.Kind, &q.Namespace, &q.Name, &q.UID,
	}
}

func (q *logged) flags() []*bool {
	return []*bool{&q.MarkedNoOp, &q.Created, &q.Terminating, &q.Gone, &q.lacksQuery, &q.isApply}
}

// encode makes records whose bytes sort by time and then by version, so that not even
// events of one instant keep a trace of the input's order.
func (q *logged) encode(to []byte, codec *latest.Codec) []byte {
	to = appendTime(to, q.Time)
	to = binary.BigEndian.AppendUint64(to, max(model.VersionNumber(q.ResourceVersion), model.VersionNumber(q.BasedOn)))
	to = appendTime(to, q.Received)
	var flags byte
	for i, flag := range q.flags() {
		if *flag {
			flags |= 1 << i
		}
	}
	to = append(to, flags)
	for _, text := range q.texts() {
		to = append(binary.AppendUvarint(to, uint64(len(*text))), *text...)
	}
	if q.JSON == "" {
		return to
	}
	return append(to, codec.Pack(q.JSON)...)
}

// decode takes only what encode has made.
func decode(from []byte) *logged {
	q := &logged{}
	q.By = &model.Requester{}
	q.Time, q.Received = readTime(from), readTime(from[timeBytes+8:])
	from = from[2*timeBytes+8:]
	for i, flag := range q.flags() {
		*flag = from[0]&(1<<i) != 0
	}
	from = from[1:]
	for _, text := range q.texts() {
		size, n := binary.Uvarint(from)
		*text, from = string(from[n:n+int(size)]), from[n+int(size):]
	}
	q.packed = from
	return q
}

// unpack sets JSON.
func (q *logged) unpack(codec *latest.Codec) { q.JSON, q.packed = codec.Unpack(q.packed), nil }

const timeBytes = 12

// appendTime counts seconds from the zero Time, so that none is negative.
func appendTime(to []byte, t time.Time) []byte {
	to = binary.BigEndian.AppendUint64(to, uint64(t.Unix()-time.Time{}.Unix()))
	return binary.BigEndian.AppendUint32(to, uint32(t.Nanosecond()))
}

func readTime(from []byte) time.Time {
	return time.Unix(int64(binary.BigEndian.Uint64(from))+time.Time{}.Unix(), int64(binary.BigEndian.Uint32(from[8:]))).UTC()
}
