package auditlog

import (
	"encoding/binary"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
	"churn-exporter/internal/source/request/latest"
)

// record is what is kept of one request while the log is sorted.
type record struct {
	request.Request
	id string
	// lacksParameters is true where the log has neither the fieldManager parameter nor the difference between 200 and 201.
	lacksParameters bool
	isApply         bool
	// packed is the compressed JSON of a decoded record. It shares the memory of the encoded one.
	packed []byte

	// storesNothing is true for a read, a review or a token request, which alone have a selector and a duration.
	storesNothing bool
	selector      uint64
	duration      time.Duration
}

func (r *record) query() model.Query {
	return model.Query{
		Time:        r.Time,
		Object:      r.Object,
		By:          *r.By,
		Verb:        r.Verb,
		Subresource: r.Subresource,
		Selector:    r.selector,
		Duration:    r.duration,
	}
}

func (r *record) texts() []*string {
	return []*string{
		&r.id, &r.Verb, &r.Subresource, &r.BasedOn, &r.Refusal, &r.Cause, &r.Field, &r.ResourceVersion, &r.By.Controller,
		&r.By.User, &r.Group, &r.Resource, &r.Kind, &r.Namespace, &r.Name, &r.UID,
	}
}

// flags returns at most eight, as they are encoded in one byte.
func (r *record) flags() []*bool {
	return []*bool{&r.MarkedNoOp, &r.Created, &r.Terminating, &r.Gone, &r.lacksParameters, &r.isApply, &r.storesNothing}
}

// encode appends the record in a form whose bytes sort by time and then by version.
// The order of the input then leaves no trace, even among events of the same instant.
func (r *record) encode(to []byte, codec *latest.Codec) []byte {
	to = appendTime(to, r.Time)
	to = binary.BigEndian.AppendUint64(to, max(model.VersionNumber(r.ResourceVersion), model.VersionNumber(r.BasedOn)))
	to = appendTime(to, r.Received)
	var flags byte
	for i, flag := range r.flags() {
		if *flag {
			flags |= 1 << i
		}
	}
	to = append(to, flags)
	to = binary.AppendUvarint(to, r.selector)
	to = binary.AppendUvarint(to, uint64(r.duration))
	for _, text := range r.texts() {
		to = binary.AppendUvarint(to, uint64(len(*text)))
		to = append(to, *text...)
	}
	if r.JSON == "" {
		return to
	}
	return append(to, codec.Pack(r.JSON)...)
}

// decode reads what encode wrote, and leaves the JSON packed.
func decode(from encoded) *record {
	r := &record{}
	r.By = &model.Requester{}
	r.Time = from.time()
	from.next(versionBytes) // The version is there only to sort by.
	r.Received = from.time()
	flags := from.next(1)[0]
	for i, flag := range r.flags() {
		*flag = flags&(1<<i) != 0
	}
	r.selector = from.number()
	r.duration = time.Duration(from.number())
	for _, text := range r.texts() {
		*text = string(from.next(int(from.number())))
	}
	r.packed = from
	return r
}

// unpack sets JSON.
func (r *record) unpack(codec *latest.Codec) {
	r.JSON = codec.Unpack(r.packed)
	r.packed = nil
}

const versionBytes = 8

// appendTime counts seconds from the zero Time, so that they are never negative.
func appendTime(to []byte, t time.Time) []byte {
	to = binary.BigEndian.AppendUint64(to, uint64(t.Unix()-time.Time{}.Unix()))
	return binary.BigEndian.AppendUint32(to, uint32(t.Nanosecond()))
}

// encoded is the unread rest of an encoded record.
type encoded []byte

func (e *encoded) next(size int) []byte {
	part := (*e)[:size]
	*e = (*e)[size:]
	return part
}

func (e *encoded) number() uint64 {
	number, size := binary.Uvarint(*e)
	e.next(size)
	return number
}

func (e *encoded) time() time.Time {
	seconds := int64(binary.BigEndian.Uint64(e.next(8)))
	nanoseconds := int64(binary.BigEndian.Uint32(e.next(4)))
	return time.Unix(seconds+time.Time{}.Unix(), nanoseconds).UTC()
}
