package auditlog

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

const (
	deleteCollection = "deletecollection"

	stageStarted  = "ResponseStarted"
	stageComplete = "ResponseComplete"

	// truncatedAnnotation marks an event whose bodies the API server has left out for their size.
	truncatedAnnotation = "audit.k8s.io/truncated"
)

// event is what an audit event says of a request, in any format. It shares the memory of the text.
type event struct {
	id   string
	verb string
	// stage is empty in a format that logs a request only once.
	stage       string
	object      model.Object
	subresource string
	// sentVersion is the resourceVersion in the request, if the log gives it apart from the body.
	sentVersion string
	user        string
	userAgent   string
	// address is the client's, as the log spells it.
	address string
	// parameters is nil in a format that leaves out the query string.
	parameters url.Values

	status request.Status

	// received is zero in a format that gives only the time of logging.
	received time.Time
	loggedAt time.Time

	requestBody  rawjson.Value
	responseBody rawjson.Value
	annotations  rawjson.Value
	// isItem marks one of the deletions that a deletecollection has made.
	isItem bool
	// cluster is empty in formats that do not name one.
	cluster string
	// problem completes the sentence "an audit event ...", if the event cannot be used.
	problem error
}

// format is a way of spelling an event as a JSON object. Wrappers around such objects need no format.
type format struct {
	// key is a member that every event of the format has, near its beginning.
	key     string
	matches func(rawjson.Value) bool
	read    func(rawjson.Value) event
}

var formats = []format{
	{key: "auditID", matches: hasMember("verb"), read: readEvent},
	{key: "protoPayload", matches: isGKEEntry, read: readGKEEntry},
	{key: "AuditId", matches: hasMember("Verb"), read: readAKSObject},
}

func hasMember(key string) func(rawjson.Value) bool {
	return func(v rawjson.Value) bool { return v.Get(key).Exists() }
}

func formatOf(object rawjson.Value) *format {
	for i := range formats {
		if object.Get(formats[i].key).Exists() && formats[i].matches(object) {
			return &formats[i]
		}
	}
	return nil
}

// IsEvent reports whether a JSON object is itself an audit event.
func IsEvent(object rawjson.Value) bool { return formatOf(object) != nil }

func mayHoldEvent(text string) bool {
	return slices.ContainsFunc(formats, func(f format) bool { return strings.Contains(text, f.key) })
}

func isWrite(verb string) bool {
	return verb == "create" || verb == "update" || verb == "patch" || verb == "delete" || verb == deleteCollection
}

func text(v rawjson.Value, key string) string { return v.Get(key).Text() }

// number also takes 409.0, which is how a store that has only floats gives it back.
func number(v rawjson.Value) int {
	n, _ := strconv.ParseFloat(v.Text(), 64)
	return int(n)
}

// readEvent reads an audit.k8s.io Event.
func readEvent(v rawjson.Value) event {
	e := event{
		id:           text(v, "auditID"),
		verb:         text(v, "verb"),
		stage:        text(v, "stage"),
		user:         cmp.Or(text(v.Get("impersonatedUser"), "username"), text(v.Get("user"), "username")),
		userAgent:    text(v, "userAgent"),
		address:      v.Get("sourceIPs").First().Text(),
		received:     timestamp.Zoned(text(v, "requestReceivedTimestamp")),
		loggedAt:     timestamp.Zoned(text(v, "stageTimestamp")),
		requestBody:  v.Get("requestObject"),
		responseBody: v.Get("responseObject"),
		annotations:  v.Get("annotations"),
	}
	e.readURI(text(v, "requestURI"))
	e.readObjectRef(v.Get("objectRef"))
	e.readStatus(v.Get("responseStatus"))
	if e.time().IsZero() {
		e.problem = errors.New("has no stageTimestamp in RFC 3339")
	}
	return e
}

func (e *event) readURI(uri string) {
	_, query, _ := strings.Cut(uri, "?")
	// Like the server, keep the parameters that can be read.
	e.parameters, _ = url.ParseQuery(query)
}

func (e *event) readObjectRef(ref rawjson.Value) {
	e.object = model.Object{
		Group:     text(ref, "apiGroup"),
		Resource:  text(ref, "resource"),
		Namespace: text(ref, "namespace"),
		Name:      text(ref, "name"),
		UID:       text(ref, "uid"),
	}
	e.subresource = text(ref, "subresource")
	e.sentVersion = text(ref, "resourceVersion")
}

func (e *event) readStatus(status rawjson.Value) {
	e.status = request.ParseStatus(number(status.Get("code")), status)
}

// time is the latest time that the event gives.
func (e *event) time() time.Time { return timestamp.Later(e.received, e.loggedAt) }

// isAnswered is false for the stage RequestReceived, which a later event repeats.
func (e *event) isAnswered() bool {
	return e.stage == "" || e.stage == stageComplete || e.stage == stageStarted
}

func (e *event) isDryRun() bool {
	if e.parameters.Get("dryRun") != "" || e.annotations.Get(gkeDryRunLabel).Exists() {
		return true
	}
	// A deletion sends its options as its body.
	return strings.HasPrefix(e.verb, "delete") && e.requestBody.Get("dryRun").First().Exists()
}

// lostItsBodies reports whether the bodies were taken out for their size. AKS puts a string in their place.
func (e *event) lostItsBodies() bool {
	kind := e.responseBody.Kind()
	isMissing := kind == rawjson.Absent || kind == rawjson.Null
	return kind == rawjson.String || isMissing && e.annotations.Get(truncatedAnnotation).Exists()
}

// deletions yields a deletion for each object that the response to a deletecollection lists, unless
// a finalizer or a kubelet still holds the object.
func (e *event) deletions(yield func(*event) bool) {
	for item := range e.responseBody.Get("items").Children() {
		metadata := item.Get("metadata")
		if metadata.Get("finalizers").First().Exists() || item.Get("spec").Get("nodeName").Exists() {
			continue
		}
		deletion := *e
		deletion.verb = "delete"
		deletion.isItem = true
		deletion.responseBody = item
		deletion.object.Namespace = text(metadata, "namespace")
		if !yield(&deletion) {
			return
		}
	}
}
