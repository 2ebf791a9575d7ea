package auditlog

import (
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/auditlog/spool"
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

	// storesNothing is true for a read, a review or a token request, which alone have a selector and a sender, and may be partial.
	storesNothing, isPartial bool
	selector, sender         uint64
}

func (r *record) query() model.Query {
	return model.Query{
		Time:        r.Time,
		Object:      r.Object,
		By:          *r.By,
		Verb:        r.Verb,
		Subresource: r.Subresource,
		Selector:    r.selector,
		Sender:      r.sender,
		IsPartial:   r.isPartial,
	}
}

func (r *record) texts() []*string {
	return []*string{
		&r.id, &r.Verb, &r.Subresource, &r.BasedOn, &r.Refusal, &r.Cause, &r.Field, &r.ResourceVersion, &r.By.Controller,
		&r.By.User, &r.By.Version, &r.Group, &r.Resource, &r.Kind, &r.Namespace, &r.Name, &r.UID, &r.Body.ContentType, &r.Body.Data,
	}
}

// flags returns at most eight, as they are encoded in one byte.
func (r *record) flags() []*bool {
	return []*bool{&r.MarkedNoOp, &r.Created, &r.Terminating, &r.Gone, &r.lacksParameters, &r.isApply, &r.storesNothing, &r.isPartial}
}

// encode appends the record in a form whose bytes sort by time and then by version.
// The order of the input then leaves no trace, even among events of the same instant.
func (r *record) encode(to []byte, codec *latest.Codec) []byte {
	to = spool.AppendTime(to, r.Time)
	to = spool.AppendNumber(to, max(model.VersionNumber(r.ResourceVersion), model.VersionNumber(r.BasedOn)))
	to = spool.AppendTime(to, r.Received)
	var flags byte
	for i, flag := range r.flags() {
		if *flag {
			flags |= 1 << i
		}
	}
	to = append(to, flags)
	to = spool.AppendNumber(to, r.selector)
	to = spool.AppendNumber(to, r.sender)
	to = spool.AppendNumber(to, uint64(r.By.Waited))
	for _, text := range r.texts() {
		to = spool.AppendText(to, *text)
	}
	if r.JSON == "" {
		return to
	}
	return append(to, codec.Pack(r.JSON)...)
}

// decode reads what encode wrote, and leaves the JSON packed.
func decode(from spool.Fields) *record {
	r := &record{}
	r.By = &model.Requester{}
	r.Time = from.Time()
	from.Number() // The version is there only to sort by.
	r.Received = from.Time()
	flags := from.Byte()
	for i, flag := range r.flags() {
		*flag = flags&(1<<i) != 0
	}
	r.selector = from.Number()
	r.sender = from.Number()
	r.By.Waited = time.Duration(from.Number())
	for _, text := range r.texts() {
		*text = string(from.Text())
	}
	r.packed = from
	return r
}

// unpack sets JSON.
func (r *record) unpack(codec *latest.Codec) {
	r.JSON = codec.Unpack(r.packed)
	r.packed = nil
}
