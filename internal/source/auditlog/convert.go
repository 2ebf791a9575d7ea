package auditlog

import (
	"cmp"
	"net/http"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

// noOpAnnotation is what the chart's ValidatingAdmissionPolicy puts on an update that changes nothing.
const noOpAnnotation = "churn-exporter/no-op"

// record returns what is kept of an event, or nil if it is of no interest.
// The record shares the memory of the text.
func (e *event) record() *record {
	switch {
	case e.object.Resource == "":
		return nil
	case e.isQuery():
		return e.queryRecord()
	case isWrite(e.verb) && e.stage != stageStarted && !e.isDryRun():
		return e.writeRecord()
	default:
		return nil
	}
}

func (e *event) isQuery() bool {
	query := model.Query{Object: e.object, Verb: e.verb, Subresource: e.subresource}
	return request.IsQuery(&query, e.status)
}

// newRecord fills in what reads and writes have in common.
func (e *event) newRecord() *record {
	r := &record{id: e.id}
	r.Verb = e.verb
	r.Object = e.object
	r.Subresource = e.subresource
	r.Received = e.received
	r.Time = e.time()
	if r.Group == "" && r.Resource == "namespaces" {
		// The log gives a Namespace as its own namespace.
		r.Namespace = ""
	}
	r.By = &model.Requester{
		Controller: request.FieldManager(e.parameters.Get("fieldManager"), e.userAgent),
		User:       e.user,
		Version:    request.ClientVersion(e.userAgent),
	}
	if !e.received.IsZero() && e.verb != "watch" {
		r.By.Waited = r.Time.Sub(e.received)
	}
	return r
}

// queryRecord dates a query by when it was received. The events for the start and the end
// of a watch then read as copies of one request, so either is enough and both count once.
func (e *event) queryRecord() *record {
	isUndatedEnd := e.verb == "watch" && e.stage == stageComplete && e.received.IsZero()
	if isUndatedEnd {
		return nil
	}
	r := e.newRecord()
	r.SetStatus(e.status)
	if !e.received.IsZero() {
		r.Time = e.received
	}
	r.isPartial = request.IsPartial(e.parameters, e.status)
	r.Created = false
	r.storesNothing = true
	r.sender = bounded.Hash(e.address)
	if e.verb == "get" && e.status.Code == http.StatusNotFound {
		// That the object is not there is the answer to the question.
		r.Refusal = ""
	}
	r.selector = request.SelectorHash(e.parameters)
	return r
}

func (e *event) writeRecord() *record {
	r := e.newRecord()
	if !r.SetStatus(e.status) || !r.ConcernsStoredObject() {
		return nil
	}
	r.lacksParameters = e.parameters == nil

	sentVersion := cmp.Or(e.sentVersion, text(e.requestBody.Get("metadata"), "resourceVersion"))
	// The server takes version 0 as no condition at all.
	if e.verb == "update" && sentVersion != "0" {
		r.BasedOn = sentVersion
	}
	r.MarkedNoOp = r.IsNoOpMark(text(e.annotations, noOpAnnotation))
	// Of all patches, only an apply has to say what kind of object it is.
	r.isApply = e.verb == "patch" && e.requestBody.Get("kind").Exists() && e.requestBody.Get("apiVersion").Exists()

	if e.isItem {
		// The items of one deletecollection must not each be given its time.
		r.By.Waited = 0
	}
	if r.Refusal != "" || e.verb == deleteCollection {
		return r
	}
	r.ReadResponse(e.responseBody)
	kind := text(e.responseBody, "kind")
	isObject := kind != "" && kind != "Status" && r.Subresource != "scale"
	if isObject && !e.responseBody.Get("metadata").Exists() {
		// A log shipper has removed the metadata. The rest can still be compared.
		r.Kind = kind
		r.JSON = e.responseBody.Raw()
	}
	return r
}
