package tap

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

// target is what a request's method and URL say. Resource is empty for discovery and the like.
type target struct {
	model.Object
	verb, version, subresource string
}

// parseTarget reads /api/VERSION or /apis/GROUP/VERSION, then [namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func parseTarget(method, path string, query url.Values) target {
	t := target{verb: "get"}
	if verb, writes := writeVerbs[method]; writes {
		t.verb = verb
	}
	parts := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) > 2:
		t.version, parts = model.Sanitize(parts[1]), parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		t.Group, t.version, parts = model.Sanitize(parts[1]), model.Sanitize(parts[2]), parts[3:]
	default:
		return t
	}
	watches := query.Has("watch") && !slices.Contains([]string{"0", "false"}, strings.ToLower(query.Get("watch")))
	inOldStyle := parts[0] == "watch" && len(parts) > 1
	if inOldStyle {
		parts = parts[1:]
	}
	if parts[0] == "namespaces" && len(parts) > 2 && parts[2] != "status" && parts[2] != "finalize" {
		t.Namespace, parts = model.Sanitize(parts[1]), parts[2:]
	}
	parts = append(parts, "", "")
	t.Resource, t.Name, t.subresource = model.Sanitize(parts[0]), model.Sanitize(parts[1]), model.Sanitize(parts[2])
	switch {
	case t.verb == "get" && (inOldStyle || watches && t.Name == ""):
		t.verb = "watch"
	case t.verb == "get" && t.Name == "":
		t.verb = "list"
	case t.verb == "delete" && t.Name == "":
		t.verb = "deletecollection"
	}
	return t
}

var writeVerbs = map[string]string{
	http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete",
}

func (t target) isRead() bool { return t.verb == "get" || t.verb == "list" || t.verb == "watch" }

// concernsObjects is false where the answer is no stored object. Such an answer, which
// may be a token or a log, is never copied.
func (t target) concernsObjects() bool {
	if t.isRead() {
		return t.Resource != "" && slices.Contains([]string{"", "status", "scale"}, t.subresource)
	}
	q := request.Request{Event: model.Event{Object: t.Object}, Verb: t.verb, Subresource: t.subresource}
	return t.Resource != "" && q.ConcernsStoredObject()
}

// acceptJSON puts JSON in the place of protobuf and CBOR. Each keeps its parameters, which may ask for a table or for metadata.
func acceptJSON(accept string) string {
	ranges := strings.Split(accept, ",")
	for i, mediaRange := range ranges {
		mediaType, _, _ := strings.Cut(mediaRange, ";")
		switch strings.TrimSpace(mediaType) {
		case protobufType, "application/cbor", "application/cbor-seq":
			ranges[i] = jsonType + mediaRange[len(mediaType):]
		}
	}
	return strings.Join(ranges, ",")
}

const (
	jsonType     = "application/json"
	protobufType = "application/vnd.kubernetes.protobuf"
)
