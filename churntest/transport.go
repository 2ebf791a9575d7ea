package churntest

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"
)

type transport struct {
	recorder *Recorder
	next     http.RoundTripper
}

var (
	// The API may lie under a prefix, as behind Rancher.
	resourcePath = regexp.MustCompile(`/(?:api|apis/([^/]+))/(v[^/]+)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(?:/([^/]+))?$`)
	binaryType   = regexp.MustCompile(`application/(vnd\.kubernetes\.protobuf|cbor(-seq)?)`)
	writeVerbs   = map[string]string{http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete"}
)

// parseRequest describes a request, and reports whether it is one to record. Verb is empty for a read.
func parseRequest(request *http.Request) (e entry, isRecorded bool) {
	match := resourcePath.FindStringSubmatch(request.URL.Path)
	query := request.URL.Query()
	if match == nil || query.Get("dryRun") != "" || request.Header.Get("Upgrade") != "" {
		return e, false
	}
	e = entry{
		Write: Write{
			Verb:        writeVerbs[request.Method],
			Group:       match[1],
			Namespace:   match[3],
			Resource:    match[4],
			Name:        match[5],
			Subresource: match[6],
		},
		version:      match[2],
		path:         request.URL.Path,
		userAgent:    request.UserAgent(),
		fieldManager: query.Get("fieldManager"),
	}
	// /namespaces/shop/status looks like a resource called status in the namespace shop.
	isNamespaceSubresource := e.Group == "" && e.Namespace != "" && (e.Resource == "status" || e.Resource == "finalize")
	if isNamespaceSubresource {
		e.Write = Write{Verb: e.Verb, Resource: "namespaces", Name: e.Namespace, Subresource: e.Resource}
	}
	if e.Verb == "delete" && e.Name == "" {
		e.Verb = "deletecollection"
	}
	return e, e.isRecorded()
}

// isRecorded leaves out reviews, leader election, and subresources that store nothing, such as logs and tokens.
func (e entry) isRecorded() bool {
	switch e.Group {
	case "authentication.k8s.io", "authorization.k8s.io", "coordination.k8s.io":
		return false
	}
	switch e.Verb {
	case "":
		return e.Subresource == "" || e.Subresource == "status"
	case "create":
		return e.Subresource == "" || e.Subresource == "binding" || e.Subresource == "eviction"
	}
	return e.Subresource != "proxy"
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	e, isRecorded := parseRequest(request)
	before := t.recorder.recordRequest(e.key())
	if !isRecorded || e.Verb == "delete" && isDryRun(request) {
		return t.next.RoundTrip(request)
	}
	e.sent = time.Now()
	response, err := t.next.RoundTrip(acceptingJSON(request))
	if err == nil && request.URL.Query().Get("watch") == "true" {
		response.Body = &watchBody{ReadCloser: response.Body, event: func(line []byte) { t.recorder.recordRead(e, line) }}
		return response, nil
	}
	var body []byte
	if err == nil {
		e.Code = response.StatusCode
		body, err = io.ReadAll(response.Body)
		response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
	}
	if e.Verb == "" {
		t.recorder.recordRead(e, body)
	} else {
		t.recorder.recordWrite(e, before, body)
	}
	if err != nil {
		return nil, err
	}
	return response, nil
}

// acceptingJSON asks for JSON in place of protobuf and CBOR. client-go reads whichever of them it is sent.
func acceptingJSON(request *http.Request) *http.Request {
	request = request.Clone(request.Context())
	if accept := request.Header.Get("Accept"); accept != "" {
		request.Header.Set("Accept", binaryType.ReplaceAllString(accept, "application/json"))
	}
	return request
}

// isDryRun reads a deletion's options, in JSON or as field 5 of their protobuf.
func isDryRun(request *http.Request) bool {
	if request.GetBody == nil {
		return false
	}
	body, err := request.GetBody()
	if err != nil {
		return false
	}
	defer body.Close()
	options, _ := io.ReadAll(body) // It is in memory.
	return strings.Contains(string(options), `"dryRun":["All"]`) || strings.Contains(string(options), "\x2a\x03All")
}

// watchBody calls event with each line of a watch, before the client reads that line.
type watchBody struct {
	io.ReadCloser
	event func(line []byte)
	rest  []byte
}

func (w *watchBody) Read(buffer []byte) (int, error) {
	n, err := w.ReadCloser.Read(buffer)
	w.rest = append(w.rest, buffer[:n]...)
	for {
		line, rest, found := bytes.Cut(w.rest, []byte("\n"))
		if !found {
			return n, err
		}
		w.event(line)
		w.rest = rest
	}
}
