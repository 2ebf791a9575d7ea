package request

import (
	"encoding/json"
	"strings"

	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
	"sigs.k8s.io/yaml"

	"churn-exporter/internal/lib/kubeproto"
)

// Body is what an update or a patch sent. The zero Body is one that was not seen.
type Body struct {
	// ContentType is that of the request, or one of the Logged types.
	ContentType string
	Data        string
}

// An audit log has no content types.
const (
	// LoggedObject is the body of a PUT after the server has decoded it, and so filled in its defaults.
	LoggedObject = "logged-object+json"
	// LoggedPatch is a patch of any type.
	LoggedPatch = "logged-patch+json"
)

// JSON decodes the body from JSON, YAML, CBOR or protobuf. It returns "" if it cannot.
func (b Body) JSON() string {
	data := []byte(b.Data)
	var err error
	switch {
	case json.Valid(data):
		// Most clients send an apply as JSON, and call it YAML.
	case strings.Contains(b.ContentType, "protobuf"):
		data, err = kubeproto.ToJSON(data)
	case strings.Contains(b.ContentType, "cbor"):
		data, err = cborToJSON(data)
	case strings.Contains(b.ContentType, "yaml"):
		data, err = yaml.YAMLToJSON(data)
	default:
		return ""
	}
	if err != nil {
		return ""
	}
	return string(data)
}

func cborToJSON(data []byte) ([]byte, error) {
	var value any
	if err := cbor.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}
