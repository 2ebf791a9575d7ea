package kubeproto

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// nested encodes a field that holds a string, or the fields of a message.
func nested(number protowire.Number, parts ...string) string {
	tag := protowire.AppendTag(nil, number, protowire.BytesType)
	return string(protowire.AppendString(tag, strings.Join(parts, "")))
}

func envelope(kind string, fields ...string) string {
	return "k8s\x00" + nested(1, nested(1, "v1"), nested(2, kind)) + nested(2, fields...)
}

// test/kubeproto compares every built-in kind with k8s.io/api. These are the bodies that no current client sends.
func TestToJSON(t *testing.T) {
	metadata := nested(1, nested(1, "settings"))
	data := nested(2, nested(1, "mode"), nested(2, "fast"))
	const configMap = `{"apiVersion":"v1","data":{"mode":"fast"},"kind":"ConfigMap","metadata":{"name":"settings"}}`
	for _, c := range []struct{ why, body, want, wantErr string }{
		{why: "a known kind", body: envelope("ConfigMap", metadata, data), want: configMap},
		{why: "an unknown field that is empty loses nothing", body: envelope("ConfigMap", metadata, data, nested(99)), want: configMap},
		{why: "one with a value would be lost", body: envelope("ConfigMap", metadata, nested(99, "new")), wantErr: "no known field 99"},
		{why: "an unknown kind", body: envelope("Novelty", metadata), wantErr: "not a known message"},
		{why: "a message that is cut off", body: envelope("ConfigMap", metadata[:5]), wantErr: "unexpected EOF"},
		{why: "another encoding", body: configMap, wantErr: "not protobuf"},
	} {
		got, err := ToJSON([]byte(c.body))
		if string(got) != c.want || (err == nil) != (c.wantErr == "") || !strings.Contains(fmt.Sprint(err), c.wantErr) {
			t.Errorf("%s: got %s and %v", c.why, got, err)
		}
	}
}
