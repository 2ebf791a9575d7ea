package kubeproto

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// schemaText lists each message of k8s.io/api by name, followed by a line for each field: its number, JSON name, shape and type.
// test/kubeproto checks it against that module, and writes it anew with -update.
//
//go:embed schema.txt
var schemaText string

// field describes one field of a message.
type field struct {
	// name is inlined for an embedded struct.
	name  string
	shape shape
	// typeName is that of a scalar, of one of the selfDecoding types, or of a message.
	typeName string
}

const inlined = "-"

type shape string

// The shapes of a field. Any other is a single value.
const (
	// omitEmpty is a single value that protobuf sends even when it is zero, and JSON does not.
	omitEmpty shape = "omitempty"
	list      shape = "list"
	stringMap shape = "map"
)

type message map[protowire.Number]field

// messages is not built until a body needs it.
var messages = sync.OnceValue(func() map[string]message {
	all := map[string]message{}
	var current message
	for line := range strings.Lines(schemaText) {
		columns := strings.Fields(line)
		if len(columns) == 1 {
			current = message{}
			all[columns[0]] = current
			continue
		}
		number, _ := strconv.Atoi(columns[0]) // The file is generated.
		current[protowire.Number(number)] = field{name: columns[1], shape: shape(columns[2]), typeName: columns[3]}
	}
	return all
})

// messageName gives "apps/v1.Deployment", "core/v1.Pod" or "rbac/v1.Role", after the packages of k8s.io/api.
func messageName(apiVersion, kind string) string {
	group, version, hasGroup := strings.Cut(apiVersion, "/")
	if !hasGroup {
		return "core/" + apiVersion + "." + kind
	}
	group, _, _ = strings.Cut(group, ".")
	return group + "/" + version + "." + kind
}
