package auditlog

import (
	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/source/request"
)

// normalizer gives a body one spelling, whichever tools it has passed through. They
// indent it, reorder its keys, escape other characters and turn integers into floats.
type normalizer struct {
	buffer jsontext.Value
}

// normalize fails on a number or an escape that is not valid, which the index does not check.
func (n *normalizer) normalize(body rawjson.Value) (string, error) {
	n.buffer = append(n.buffer[:0], '{')
	for member := range body.Children() {
		// GKE adds a body's protobuf type.
		if member.Key() == "@type" {
			continue
		}
		if len(n.buffer) > 1 {
			n.buffer = append(n.buffer, ',')
		}
		n.buffer = append(n.buffer, member.RawKey()...)
		n.buffer = append(n.buffer, ':')
		n.buffer = append(n.buffer, member.Raw()...)
	}
	n.buffer = append(n.buffer, '}')
	// Integers are left as they are, since those above 2^53 would lose digits.
	err := n.buffer.Format(
		jsontext.ReorderRawObjects(true),
		jsontext.CanonicalizeRawFloats(true),
		jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true),
	)
	return string(n.buffer), err
}

// requestBody returns what an update or a patch sent, if the log has it and it may be needed.
func (l *Log) requestBody(r *record, e *event) request.Body {
	if !r.NeedsBody() || !e.requestBody.IsComposite() {
		return request.Body{}
	}
	if e.requestBody.Kind() == rawjson.Array {
		return request.Body{ContentType: request.LoggedPatch, Data: e.requestBody.Raw()}
	}
	data, err := l.normalizer.normalize(e.requestBody)
	switch {
	case err != nil:
		return request.Body{}
	case r.Verb == "patch":
		return request.Body{ContentType: request.LoggedPatch, Data: data}
	default:
		return request.Body{ContentType: request.LoggedObject, Data: data}
	}
}
