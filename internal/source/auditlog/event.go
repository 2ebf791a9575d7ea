package auditlog

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

const (
	deleteCollection = "deletecollection"
	// noOpAnnotation is what the chart's ValidatingAdmissionPolicy puts on an update that changes nothing.
	noOpAnnotation = "churn-exporter/no-op"
	// truncatedAnnotation marks an event whose bodies the API server has left out for their size.
	truncatedAnnotation = "audit.k8s.io/truncated"
)

// event is what any form says of a request. It shares the memory of the text.
type event struct {
	id, verb, stage string
	object          model.Object
	subresource     string
	// sentVersion is the resourceVersion in the request, if the log gives it apart from the body.
	sentVersion     string
	user, userAgent string
	// query is nil in a form that leaves it out.
	query                    url.Values
	status                   request.Status
	received, ended          time.Time
	sent, reply, annotations rawjson.Value
	// cluster is empty in forms that do not name one.
	cluster string
	// problem completes "the audit event ...", if it cannot be used.
	problem error
}

// form is a way of spelling an event as a JSON object. Wrappers around these need no form.
type form struct {
	// key is a member that each has, near its beginning.
	key  string
	is   func(rawjson.Value) bool
	read func(rawjson.Value) event
}

var forms = []form{
	{"auditID", func(v rawjson.Value) bool { return v.Get("verb").Exists() }, readEvent},
	{"protoPayload", isGKEEntry, readGKEEntry},
	{"AuditId", func(v rawjson.Value) bool { return v.Get("Verb").Exists() }, readAKSObject},
}

func formOf(object rawjson.Value) *form {
	for i := range forms {
		if object.Get(forms[i].key).Exists() && forms[i].is(object) {
			return &forms[i]
		}
	}
	return nil
}

// IsEvent reports whether a JSON object is itself an event.
func IsEvent(object rawjson.Value) bool { return formOf(object) != nil }

func mayHoldEvent(text string) bool {
	return slices.ContainsFunc(forms, func(f form) bool { return strings.Contains(text, f.key) })
}

// beginsEvent judges the head of a value whose end is missing.
func beginsEvent(head string) bool {
	return head[0] == '{' && slices.ContainsFunc(forms, func(f form) bool { return gjson.Get(head, f.key).Exists() })
}

func beginsRead(head string) bool {
	verb := cmp.Or(gjson.Get(head, "verb").Str, gjson.Get(head, "Verb").Str, lastWord(gjson.Get(head, "protoPayload.methodName").Str))
	if verb == "" {
		// With sorted keys, the verb comes after the bodies.
		return gjson.Get(head, "responseObject.items").Exists()
	}
	return !isWrite(verb)
}

func lastWord(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }

func isWrite(verb string) bool {
	return verb == "create" || verb == "update" || verb == "patch" || verb == "delete" || verb == deleteCollection
}

func text(v rawjson.Value, key string) string { return v.Get(key).Text() }

// number also takes 409.0, as from a store that has only floats.
func number(v rawjson.Value) int {
	n, _ := strconv.ParseFloat(v.Text(), 64)
	return int(n)
}

// readEvent reads an audit.k8s.io Event.
func readEvent(v rawjson.Value) event {
	e := event{id: text(v, "auditID"), verb: text(v, "verb"), stage: text(v, "stage")}
	if !isWrite(e.verb) {
		return e
	}
	e.readCall(text(v, "requestURI"), v.Get("objectRef"), v.Get("responseStatus"))
	e.user = cmp.Or(text(v.Get("impersonatedUser"), "username"), text(v.Get("user"), "username"))
	e.userAgent = text(v, "userAgent")
	e.sent, e.reply, e.annotations = v.Get("requestObject"), v.Get("responseObject"), v.Get("annotations")
	e.received, e.ended = timestamp.Zoned(text(v, "requestReceivedTimestamp")), timestamp.Zoned(text(v, "stageTimestamp"))
	if e.received.IsZero() && e.ended.IsZero() {
		e.problem = errors.New("has no stageTimestamp in RFC 3339")
	}
	return e
}

func (e *event) readCall(uri string, ref, status rawjson.Value) {
	e.object = model.Object{
		Group: text(ref, "apiGroup"), Resource: text(ref, "resource"),
		Namespace: text(ref, "namespace"), Name: text(ref, "name"), UID: text(ref, "uid"),
	}
	e.subresource, e.sentVersion = text(ref, "subresource"), text(ref, "resourceVersion")
	_, query, _ := strings.Cut(uri, "?")
	e.query, _ = url.ParseQuery(query) // as the server does, it keeps what it can read
	e.status = request.ParseStatus(number(status.Get("code")), status)
}

func (e *event) isDryRun() bool {
	return e.query.Get("dryRun") != "" || e.annotations.Get(gkeDryRunLabel).Exists() || strings.HasPrefix(e.verb, "delete") && e.sent.Get("dryRun").First().Exists()
}

// isFinishedWrite is true once for each request that wrote or tried to.
func (e *event) isFinishedWrite() bool {
	return isWrite(e.verb) && (e.stage == "ResponseComplete" || e.stage == "") && !e.isDryRun()
}

// lostItsBodies is true where the API server, or AKS with a string, has taken them out.
func (e *event) lostItsBodies() bool {
	return e.reply.Kind() == rawjson.String || e.reply.Kind() <= rawjson.Null && e.annotations.Get(truncatedAnnotation).Exists()
}

// deletions yields one for each object that the reply to a deletecollection lists, and that nothing holds back.
func (e *event) deletions(yield func(*event) bool) {
	for item := range e.reply.Get("items").Children() {
		metadata := item.Get("metadata")
		if metadata.Get("finalizers").First().Exists() || item.Get("spec").Get("nodeName").Exists() {
			continue
		}
		deletion := *e
		deletion.verb, deletion.reply, deletion.object.Namespace = "delete", item, text(metadata, "namespace")
		if !yield(&deletion) {
			return
		}
	}
}

// request returns nil for one that concerns no stored object, or that the server failed. It leaves out the body.
func (e *event) request() *logged {
	q := &logged{id: e.id, lacksQuery: e.query == nil}
	q.Verb, q.Subresource, q.Object, q.Received, q.Time = e.verb, e.subresource, e.object, e.received, e.ended
	if q.Resource == "" || !q.ConcernsStoredObject() || !q.SetStatus(e.status) {
		return nil
	}
	if q.Group == "" && q.Resource == "namespaces" {
		// The log gives a Namespace as its own namespace.
		q.Namespace = ""
	}
	if q.Received.After(q.Time) {
		q.Time = q.Received
	}
	q.By = &model.Requester{Controller: request.FieldManager(e.query.Get("fieldManager"), e.userAgent), User: e.user}
	// The server takes version 0 as no condition at all.
	if sent := cmp.Or(e.sentVersion, text(e.sent.Get("metadata"), "resourceVersion")); e.verb == "update" && sent != "0" {
		q.BasedOn = sent
	}
	mark := e.annotations.Get(noOpAnnotation)
	q.MarkedNoOp = mark.Exists() && mark.Text() != "false"
	// The body of no other patch needs to say what it is.
	q.isApply = e.verb == "patch" && e.sent.Get("kind").Exists() && e.sent.Get("apiVersion").Exists()
	if q.Refusal == "" && e.verb != deleteCollection {
		q.ReadResponse(e.reply)
		if kind := text(e.reply, "kind"); kind != "" && kind != "Status" && q.Subresource != "scale" && !e.reply.Get("metadata").Exists() {
			q.Kind, q.JSON = kind, e.reply.Raw()
		}
	}
	return q
}
