package replay

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/latest"
	"churn-exporter/internal/rawjson"
	"churn-exporter/internal/record"
	"churn-exporter/internal/request"
)

// noOpAnnotation is what the chart's ValidatingAdmissionPolicy puts on an update that changes nothing.
const noOpAnnotation = "churn-exporter/no-op"

func isAuditEvent(doc rawjson.Value) bool {
	return doc.Get("auditID").Exists() || strings.HasPrefix(doc.Get("apiVersion").Text(), "audit.k8s.io/")
}

// parseRequest returns nil for an event that neither wrote nor tried to.
func (r *run) parseRequest(event rawjson.Value) (*logged, error) {
	if !isAuditEvent(event) {
		return nil, errMixed
	}
	ref, verb := event.Get("objectRef"), field(event, "verb")
	if event.Get("stage").Text() != "ResponseComplete" || !ref.Exists() || !slices.Contains([]string{"create", "update", "patch", "delete"}, verb) {
		return nil, nil
	}
	_, rawQuery, _ := strings.Cut(event.Get("requestURI").Text(), "?")
	query, _ := url.ParseQuery(rawQuery) // as the server does, it keeps what it can read
	if query.Get("dryRun") != "" || verb == "delete" && event.Get("requestObject").Get("dryRun").First().Exists() {
		return nil, nil
	}
	q := &logged{id: field(event, "auditID"), Request: request.Request{Verb: verb, Subresource: field(ref, "subresource")}}
	q.Object = record.Object{
		Group: field(ref, "apiGroup"), Resource: field(ref, "resource"),
		Namespace: field(ref, "namespace"), Name: field(ref, "name"), UID: field(ref, "uid"),
	}
	if q.Group == "" && q.Resource == "namespaces" {
		// The log gives a Namespace as its own namespace.
		q.Namespace = ""
	}
	q.Received = timeOf(event.Get("requestReceivedTimestamp"))
	if q.Time = later(q.Received, timeOf(event.Get("stageTimestamp"))); q.Time.IsZero() {
		return nil, errors.New("the audit event has no stageTimestamp in RFC 3339")
	}
	q.By = &record.Requester{
		Controller: request.FieldManager(query.Get("fieldManager"), event.Get("userAgent").Text()),
		User:       cmp.Or(field(event.Get("impersonatedUser"), "username"), field(event.Get("user"), "username")),
	}
	if verb == "update" {
		q.BasedOn = cmp.Or(field(ref, "resourceVersion"), field(event.Get("requestObject").Get("metadata"), "resourceVersion"))
	}
	if q.BasedOn == "0" {
		// The server takes it as no condition at all.
		q.BasedOn = ""
	}
	mark := event.Get("annotations").Get(noOpAnnotation)
	q.MarkedNoOp = mark.Exists() && mark.Text() != "false"
	status := event.Get("responseStatus")
	if code, _ := strconv.Atoi(status.Get("code").Text()); !q.ReadStatus(code, field(status, "reason")) {
		return nil, nil
	}
	if q.Refusal == "" {
		q.ReadResponse(event.Get("responseObject"))
	}
	if !q.ConcernsStoredObject() || !r.filter.takes(q.Object, r.notes) {
		return nil, nil
	}
	if q.JSON != "" {
		q.JSON = strings.Clone(r.body(q.Object, q.JSON))
	}
	return q, nil
}

// rememberedIDs is how far apart two copies of one event may be.
const rememberedIDs = 100000

// logged is a request with its audit id.
type logged struct {
	request.Request
	id string
}

// readAudit merges the logs by time, as each API server writes its own.
func readAudit(r *run, logs []*file) error {
	seen, _ := simplelru.NewLRU[string, struct{}](rememberedIDs, nil) // fails only for a size below one
	sequencer := request.NewSequencer(r.sink, request.Limits{Hold: 5 * time.Minute, HeldRequests: 20000, HeldBytes: 64 << 20, StoreBytes: maxStoreBytes})
	heads := make([]*logged, len(logs))
	for {
		next := -1
		for i, f := range logs {
			for heads[i] == nil && !f.done {
				var err error
				if heads[i], err = r.parseRequest(f.current.value); err != nil {
					return f.fail(err)
				}
				if err := f.advance(); err != nil {
					return err
				}
			}
			if heads[i] != nil && (next < 0 || heads[i].Time.Before(heads[next].Time)) {
				next = i
			}
		}
		if next < 0 {
			break
		}
		q := heads[next]
		heads[next] = nil
		// A client may choose its own id and send it twice, so the time is part of the key.
		if id := q.id + q.Time.String() + latest.Key(q.Object); !seen.Contains(id) {
			seen.Add(id, struct{}{})
			sequencer.Add(&q.Request)
		}
	}
	sequencer.Flush()
	gaps := sequencer.Gaps()
	r.notes.add(noBodies, gaps.NoBody)
	r.notes.add(noEarlier, gaps.NoEarlierVersion)
	r.notes.add(forgotten, gaps.Forgotten)
	return nil
}
