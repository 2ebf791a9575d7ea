package auditlog

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/source/request"
)

const gkeDryRunLabel = "command.gke.io/dryRun"

// isGKEEntry leaves out the other Google services that share the log.
func isGKEEntry(v rawjson.Value) bool { return text(v.Get("protoPayload"), "serviceName") == "k8s.io" }

// readGKEEntry reads the Cloud Logging entry into which GKE turns an Event.
func readGKEEntry(v rawjson.Value) event {
	payload := v.Get("protoPayload")
	method := text(payload, "methodName")
	e := event{id: text(v, "insertId"), verb: lastWord(method)}
	if !isWrite(e.verb) {
		return e
	}
	if operation := v.Get("operation"); text(operation, "first") == "true" && text(operation, "last") != "true" {
		e.stage = "ResponseStarted"
	}
	e.readResourceName(text(payload, "resourceName"), method)
	e.user = text(payload.Get("authenticationInfo"), "principalEmail")
	e.userAgent = text(payload.Get("requestMetadata"), "callerSuppliedUserAgent")
	e.sent, e.reply, e.annotations = payload.Get("request"), payload.Get("response"), v.Get("labels")
	e.readRPCStatus(payload.Get("status"))
	if labels := v.Get("resource").Get("labels"); labels.Get("cluster_name").Exists() {
		e.cluster = text(labels, "project_id") + "/" + text(labels, "location") + "/" + text(labels, "cluster_name")
	}
	if e.ended = timestamp.Zoned(text(v, "timestamp")); e.ended.IsZero() {
		e.problem = errors.New("has no timestamp in RFC 3339")
	}
	return e
}

// readResourceName takes GROUP/VERSION[/namespaces/NS]/RESOURCE[/NAME[/SUBRESOURCE]].
func (e *event) readResourceName(name, method string) {
	parts := strings.Split(name, "/")
	if len(parts) < 3 {
		return
	}
	group, version, parts := parts[0], parts[1], parts[2:]
	// In namespaces/NAME/finalize the namespace is the object, which only the method tells.
	if len(parts) > 2 && parts[0] == "namespaces" && strings.Contains(method, "."+version+"."+parts[2]+".") {
		e.object.Namespace, parts = parts[1], parts[2:]
	}
	if group != "core" {
		e.object.Group = group
	}
	parts = append(parts, "", "")
	e.object.Resource, e.object.Name, e.subresource = parts[0], parts[1], parts[2]
}

// rpcStatuses gives the reply that a google.rpc.Code stands for. The others are the server's faults, or 401 and 429.
var rpcStatuses = map[int]struct {
	code   int
	reason string
}{
	0:  {http.StatusOK, ""},
	3:  {http.StatusBadRequest, "BadRequest"},
	5:  {http.StatusNotFound, "NotFound"},
	6:  {http.StatusConflict, "AlreadyExists"},
	7:  {http.StatusForbidden, "Forbidden"},
	9:  {http.StatusBadRequest, "BadRequest"},
	10: {http.StatusConflict, "Conflict"},
}

func (e *event) readRPCStatus(status rawjson.Value) {
	known := rpcStatuses[number(status.Get("code"))]
	e.status = request.Status{Code: known.code, Reason: known.reason}
	switch {
	case e.status.Code == http.StatusOK:
		if e.verb == "create" {
			e.status.Code = http.StatusCreated
		}
	case text(e.reply, "kind") == "Status":
		e.status = request.ParseStatus(cmp.Or(number(e.reply.Get("code")), known.code), e.reply)
	case e.status.Code == http.StatusConflict && e.verb == "create":
		e.status.Reason = "AlreadyExists"
	case e.status.Code == http.StatusBadRequest && strings.Contains(text(status, "message"), " is invalid"):
		e.status = request.Status{Code: http.StatusUnprocessableEntity, Reason: "Invalid"}
	}
}
