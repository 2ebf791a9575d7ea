package churntest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"time"
)

type auditEvent struct {
	APIVersion     string            `json:"apiVersion"`
	Kind           string            `json:"kind"`
	AuditID        string            `json:"auditID"`
	Level          string            `json:"level"`
	Stage          string            `json:"stage"`
	Verb           string            `json:"verb"`
	RequestURI     string            `json:"requestURI"`
	UserAgent      string            `json:"userAgent"`
	ObjectRef      map[string]string `json:"objectRef"`
	ResponseStatus auditStatus       `json:"responseStatus"`
	ResponseObject json.RawMessage   `json:"responseObject,omitempty"`
	Annotations    map[string]string `json:"annotations,omitempty"`
	Received       time.Time         `json:"requestReceivedTimestamp"`
	Ended          time.Time         `json:"stageTimestamp"`
}

type auditStatus struct {
	Code   int    `json:"code"`
	Reason string `json:"reason,omitempty"`
}

// SaveAuditLog saves the writes as a Kubernetes audit log, which `churn-exporter analyze`
// can classify. It holds the objects as the API server returned them, except Secrets.
func (r *Recorder) SaveAuditLog(file string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var log bytes.Buffer
	for i, e := range r.entries {
		event := e.auditEvent(fmt.Sprint("churntest-", r.evicted+i))
		if err := json.NewEncoder(&log).Encode(event); err != nil {
			return fmt.Errorf("churntest: %s: %w", e.Write, err)
		}
	}
	return os.WriteFile(file, log.Bytes(), 0o600)
}

func (e entry) auditEvent(id string) auditEvent {
	event := auditEvent{
		APIVersion: "audit.k8s.io/v1",
		Kind:       "Event",
		AuditID:    id,
		Level:      "RequestResponse",
		Stage:      "ResponseComplete",
		Verb:       e.Verb,
		RequestURI: e.path,
		UserAgent:  e.userAgent,
		ObjectRef: map[string]string{
			"apiGroup":    e.Group,
			"apiVersion":  e.version,
			"resource":    e.Resource,
			"subresource": e.Subresource,
			"namespace":   e.Namespace,
			"name":        e.Name,
		},
		ResponseStatus: auditStatus{Code: e.Code, Reason: e.reason},
		ResponseObject: e.response,
		Received:       e.sent.UTC(),
		Ended:          e.ended.UTC(),
	}
	if e.fieldManager != "" {
		event.RequestURI += "?fieldManager=" + url.QueryEscape(e.fieldManager)
	}
	if e.Dropped {
		// The log holds no reads, so analyze may not have the earlier version to prove this with.
		event.Annotations = map[string]string{"churn-exporter/no-op": "confirmed"}
	}
	return event
}
