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

// parse is false for a request that concerns no stored object. Verb is empty for a read.
func parse(request *http.Request) (e entry, ok bool) {
	part := resourcePath.FindStringSubmatch(request.URL.Path)
	if part == nil || request.URL.Query().Get("dryRun") != "" || request.Header.Get("Upgrade") != "" {
		return e, false
	}
	e.Verb, e.Group, e.version, e.Namespace, e.Resource, e.Name, e.Subresource = writeVerbs[request.Method], part[1], part[2], part[3], part[4], part[5], part[6]
	if e.Group == "" && e.Namespace != "" && (e.Resource == "status" || e.Resource == "finalize") {
		e.Namespace, e.Resource, e.Name, e.Subresource = "", "namespaces", e.Namespace, e.Resource
	}
	if e.Verb == "delete" && e.Name == "" {
		e.Verb = "deletecollection"
	}
	switch {
	case e.Group == "authentication.k8s.io", e.Group == "authorization.k8s.io", e.Group == "coordination.k8s.io", e.Subresource == "proxy":
		return e, false
	case e.Verb == "":
		return e, e.Subresource == "" || e.Subresource == "status"
	}
	return e, e.Verb != "create" || e.Subresource == "" || e.Subresource == "binding" || e.Subresource == "eviction"
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	e, ok := parse(request)
	before := t.recorder.sending(e.key())
	if !ok || e.Verb == "delete" && isDryRun(request) {
		return t.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	if accept := request.Header.Get("Accept"); accept != "" {
		// client-go reads whichever of its formats it is sent.
		request.Header.Set("Accept", binaryType.ReplaceAllString(accept, "application/json"))
	}
	e.sent, e.path, e.userAgent, e.fieldManager = time.Now(), request.URL.Path, request.UserAgent(), request.URL.Query().Get("fieldManager")
	response, err := t.next.RoundTrip(request)
	var body []byte
	if err == nil && request.URL.Query().Get("watch") == "true" {
		response.Body = &watchBody{ReadCloser: response.Body, event: func(line []byte) { t.recorder.read(e, line) }}
		return response, nil
	} else if err == nil {
		body, err = io.ReadAll(response.Body)
		response.Body.Close()
		e.Code, response.Body = response.StatusCode, io.NopCloser(bytes.NewReader(body))
	}
	if e.Verb == "" {
		t.recorder.read(e, body)
	} else {
		t.recorder.wrote(e, before, body)
	}
	if err != nil {
		return nil, err
	}
	return response, nil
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

// watchBody passes on each line of a watch before its reader gets it.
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
