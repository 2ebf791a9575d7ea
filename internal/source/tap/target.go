package tap

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

// target is what a request's method and URL say. Resource is empty for discovery and the like.
type target struct {
	model.Object
	verb, version, subresource string
	// discovery is the GROUP/VERSION of a request for /apis/GROUP/VERSION.
	discovery string
}

// parseTarget reads /api/VERSION or /apis/GROUP/VERSION, then [watch/][namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func parseTarget(method, path string, parameters url.Values) target {
	t := target{verb: cmp.Or(writeVerbs[method], "get")}
	parts := strings.Split(strings.Trim(path, "/"), "/")
	next := func() string {
		if len(parts) == 0 {
			return ""
		}
		part := parts[0]
		parts = parts[1:]
		return model.Sanitize(part)
	}
	switch root := next(); {
	case root == "api" && len(parts) > 1:
	case root == "apis" && len(parts) > 2:
		t.Group = next()
	case root == "apis" && len(parts) == 2:
		t.discovery = next() + "/" + next()
		return t
	default:
		return t
	}
	t.version = next()
	hasWatchPrefix := parts[0] == "watch" && len(parts) > 1
	if hasWatchPrefix {
		next()
	}
	// In namespaces/NAME/status and namespaces/NAME/finalize, the Namespace is the object.
	if parts[0] == "namespaces" && len(parts) > 2 && parts[2] != "status" && parts[2] != "finalize" {
		next()
		t.Namespace = next()
	}
	t.Resource = next()
	t.Name = next()
	t.subresource = next()

	watch := strings.ToLower(parameters.Get("watch"))
	hasWatchParameter := parameters.Has("watch") && watch != "0" && watch != "false"
	switch {
	case t.verb == "get" && (hasWatchPrefix || hasWatchParameter && t.Name == ""):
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

// concernsObjects is false where the response is no stored object. Such a response, which
// may be a token or a log, is never copied.
func (t target) concernsObjects() bool {
	if t.isRead() {
		return t.Resource != "" && request.ReturnsObject(t.subresource)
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
