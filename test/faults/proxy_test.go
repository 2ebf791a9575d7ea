package faults

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

// proxy stands in front of the API server on loopback, and misbehaves on demand.
type proxy struct {
	server  *httptest.Server
	forward *httputil.ReverseProxy
	// lists counts streaming lists and first pages.
	lists atomic.Int64

	mu      sync.Mutex
	rule    rule
	watches map[*faultyWriter]struct{}
}

// rule may change a request, or answer it and return true.
type rule func(http.ResponseWriter, *http.Request) (answered bool)

func newProxy(t *testing.T, cp *controlplane.ControlPlane) *proxy {
	t.Helper()
	target, err := url.Parse(cp.URL())
	fixture.Must(t, err)
	transport, err := rest.TransportFor(cp.TokenConfig(""))
	fixture.Must(t, err)
	p := &proxy{watches: map[*faultyWriter]struct{}{}, forward: &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}}
	p.server = serveTLS(t, cp, p)
	return p
}

// serveTLS serves HTTP/2 on loopback with the API server's certificate.
func serveTLS(t *testing.T, cp *controlplane.ControlPlane, handler http.Handler) *httptest.Server {
	t.Helper()
	pair, err := tls.LoadX509KeyPair(cp.ServingCertificate().CertFile, cp.ServingCertificate().KeyFile)
	fixture.Must(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// through returns config, redirected to the proxy.
func (p *proxy) through(config *rest.Config) *rest.Config {
	config.Host = p.server.URL
	return config
}

func isWatch(r *http.Request) bool         { return r.URL.Query().Has("watch") }
func isStreamingList(r *http.Request) bool { return r.URL.Query().Has("sendInitialEvents") }

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cut := context.WithCancel(r.Context())
	defer cut()
	stream := &faultyWriter{ResponseWriter: w, cut: cut}
	// One lock for both, so that no watch slips between a new rule and a cut.
	p.mu.Lock()
	current := p.rule
	if isWatch(r) {
		p.watches[stream] = struct{}{}
	}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, stream)
	}()

	if current != nil && current(w, r) {
		return
	}
	if query := r.URL.Query(); isStreamingList(r) || (query.Has("limit") && query.Get("limit") != "1" && !query.Has("continue")) {
		p.lists.Add(1)
	}
	p.forward.ServeHTTP(stream, r.WithContext(ctx))
}

// follow applies a rule to new requests. nil forwards them all.
func (p *proxy) follow(r rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rule = r
}

// breakWatches sets the fault of every open watch.
func (p *proxy) breakWatches(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for stream := range p.watches {
		stream.fault.Store(int32(f))
		if f == cutNow {
			stream.cut()
		}
	}
}

// sever ends all watches and refuses all requests, until the next call of follow.
func (p *proxy) sever() {
	p.follow(func(w http.ResponseWriter, _ *http.Request) bool { return refuse(w, http.StatusServiceUnavailable) })
	p.breakWatches(cutNow)
}

func refuse(w http.ResponseWriter, code int) bool {
	w.Header().Set("Content-Type", fixture.JSON)
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","message":"refused by the proxy","code":%d}`, code)
	return true
}

// noStreamingLists answers as an API server without the WatchList feature does.
func noStreamingLists(w http.ResponseWriter, r *http.Request) bool {
	return isStreamingList(r) && refuse(w, http.StatusUnprocessableEntity)
}

type fault int32

const (
	healthy fault = iota
	cutNow
	// cutMidEvent ends the stream halfway through the next write's event.
	cutMidEvent
	// stall keeps the stream open and passes nothing on.
	stall
)

// faultyWriter passes a response on to the client, with the fault that is set.
type faultyWriter struct {
	http.ResponseWriter
	cut   func()
	fault atomic.Int32
}

func (t *faultyWriter) Unwrap() http.ResponseWriter { return t.ResponseWriter }

func (t *faultyWriter) Write(p []byte) (int, error) {
	switch f := fault(t.fault.Load()); {
	case f == stall || f == cutNow:
		return len(p), nil
	case f == cutMidEvent && strings.Contains(string(p), "MODIFIED"):
		line, _, _ := strings.Cut(string(p), "\n")
		_, _ = io.WriteString(t.ResponseWriter, line[:len(line)/2])
		_ = http.NewResponseController(t.ResponseWriter).Flush()
		return 0, io.ErrClosedPipe
	}
	return t.ResponseWriter.Write(p)
}
