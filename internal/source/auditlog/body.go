package auditlog

import (
	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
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
