package auditlog

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
)

const gkeDryRunLabel = "command.gke.io/dryRun"

// isGKEEntry is false for the other Google services that share the log.
func isGKEEntry(v rawjson.Value) bool { return text(v.Get("protoPayload"), "serviceName") == "k8s.io" }

// readGKEEntry reads the Cloud Logging entry into which GKE turns an Event.
func readGKEEntry(v rawjson.Value) event {
	payload := v.Get("protoPayload")
	method := text(payload, "methodName")
	e := event{
		id:           text(v, "insertId"),
		verb:         method[strings.LastIndexByte(method, '.')+1:],
		stage:        gkeStage(v.Get("operation")),
		user:         text(payload.Get("authenticationInfo"), "principalEmail"),
		userAgent:    text(payload.Get("requestMetadata"), "callerSuppliedUserAgent"),
		address:      text(payload.Get("requestMetadata"), "callerIp"),
		loggedAt:     timestamp.Zoned(text(v, "timestamp")),
		requestBody:  payload.Get("request"),
		responseBody: payload.Get("response"),
		annotations:  v.Get("labels"),
	}
	e.readResourceName(text(payload, "resourceName"), method)
	e.readRPCStatus(payload.Get("status"))
	labels := v.Get("resource").Get("labels")
	if labels.Get("cluster_name").Exists() {
		e.cluster = text(labels, "project_id") + "/" + text(labels, "location") + "/" + text(labels, "cluster_name")
	}
	if e.loggedAt.IsZero() {
		e.problem = errors.New("has no timestamp in RFC 3339")
	}
	return e
}

// gkeStage tells the two entries of a long request apart. Any other request has one entry, which is both first and last.
func gkeStage(operation rawjson.Value) string {
	isFirst := text(operation, "first") == "true"
	isLast := text(operation, "last") == "true"
	switch {
	case isFirst == isLast:
		return ""
	case isFirst:
		return stageStarted
	default:
		return stageComplete
	}
}

// readResourceName reads GROUP/VERSION[/namespaces/NS]/RESOURCE[/NAME[/SUBRESOURCE]].
func (e *event) readResourceName(name, method string) {
	parts := strings.Split(name, "/")
	if len(parts) < 3 {
		return
	}
	group := parts[0]
	version := parts[1]
	parts = parts[2:]
	// In namespaces/NAME/finalize the namespace is the object itself, which only the method tells.
	isNamespaced := len(parts) > 2 && parts[0] == "namespaces" && strings.Contains(method, "."+version+"."+parts[2]+".")
	if isNamespaced {
		e.object.Namespace = parts[1]
		parts = parts[2:]
	}
	// The path of a request that is for no resource, such as openapi/v3/apis/apps, is not repeated in the method.
	if !strings.Contains(method, "."+version+"."+parts[0]+".") {
		return
	}
	if group != "core" {
		e.object.Group = group
	}
	parts = append(parts, "", "")
	e.object.Resource = parts[0]
	e.object.Name = parts[1]
	e.subresource = parts[2]
}

// rpcStatuses gives the response that a google.rpc.Code stands for. The other codes are the server's faults, or 401.
var rpcStatuses = map[int]struct {
	code   int
	reason string
}{
	0:  {http.StatusOK, ""},
	3:  {http.StatusBadRequest, "BadRequest"},
	5:  {http.StatusNotFound, "NotFound"},
	6:  {http.StatusConflict, "AlreadyExists"},
	7:  {http.StatusForbidden, "Forbidden"},
	8:  {http.StatusTooManyRequests, "TooManyRequests"},
	9:  {http.StatusBadRequest, "BadRequest"},
	10: {http.StatusConflict, "Conflict"},
}

func (e *event) readRPCStatus(status rawjson.Value) {
	known := rpcStatuses[number(status.Get("code"))]
	e.status.Code = known.code
	e.status.Reason = known.reason
	switch {
	case e.status.Code == http.StatusOK:
		if e.verb == "create" {
			e.status.Code = http.StatusCreated
		}
	case text(e.responseBody, "kind") == "Status":
		e.readStatus(e.responseBody)
		e.status.Code = cmp.Or(e.status.Code, known.code)
	case e.status.Code == http.StatusConflict && e.verb == "create":
		e.status.Reason = "AlreadyExists"
	case e.status.Code == http.StatusBadRequest && strings.Contains(text(status, "message"), " is invalid"):
		e.status.Code = http.StatusUnprocessableEntity
		e.status.Reason = "Invalid"
	}
}
