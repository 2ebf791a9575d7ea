// Package tap is the source that stands between one controller and the API server.
//
// The proxy (proxy.go, exchange.go) forwards each request, and copies what passes into a bounded queue, which
// sheds when it is full. One goroutine (analysis.go) drains the queue, puts each object's versions in order, and
// reports what became of each request (writes.go, reads.go) and what each watch delivered (watches.go).
package tap

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

// Sink takes the writes, as it does from any source.
type Sink interface {
	request.Sink
	Queried(model.Query)
	// Describe classifies and attributes a write, and counts nothing. It is nil for one past the limits.
	Describe(model.Update) *model.Write
	// ExplainDrop says why a write was dropped, and counts nothing.
	ExplainDrop(model.Event) model.DropExplanation
}

// Observer takes what only the tap sees. It is called from one goroutine, a moment after the fact.
type Observer interface {
	Request(model.Request)
	Delivered(model.Delivery)
}

// Options describe a tap.
type Options struct {
	// Address must be on loopback.
	Address  string
	Upstream *rest.Config
	// InjectCredentials replaces the tap's own token in a request with Upstream's credentials. Otherwise each request keeps its own.
	InjectCredentials bool
	// KeyFile, if set, keeps the certificate and its key, so that a client goes on trusting a tap that restarts.
	KeyFile string

	Sink      Sink
	Observers []Observer
	// Listed, if set, is called like an Observer with each object of a LIST, or of a watch's initial events.
	Listed func(model.Object)
	// NameByUserAgent gives all of a client's requests one name, whichever field managers it writes as.
	NameByUserAgent bool
	// Takes chooses the objects to analyse. The others are forwarded all the same.
	Takes func(model.Object) bool
	Shed  func(model.ShedReason)
	Log   zerolog.Logger
}

// Tap is the proxy and its analysis.
type Tap struct {
	opts     Options
	listener net.Listener
	keyPair  keyPair
	token    string
	upstream *upstream
	queue    *queue
	analysis *analysis

	inFlight atomic.Int64
	stalled  atomic.Int64
	isUsed   atomic.Bool
	lastErr  atomic.Pointer[error]
}

// New checks the options. Nothing is bound until Listen.
func New(opts Options) (*Tap, error) {
	up, err := newUpstream(opts.Upstream, opts.InjectCredentials)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	t := &Tap{opts: opts, upstream: up, queue: newQueue(opts.Shed), analysis: newAnalysis(opts)}
	if opts.InjectCredentials {
		t.token = rand.Text()
	}
	return t, nil
}

// Listen binds the port. Connections wait there until Run.
func (t *Tap) Listen(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", t.opts.Address)
	if err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(listener.Addr().String()) // A listener's address is well formed.
	t.keyPair, err = loadKeyPair(t.opts.KeyFile, host)
	if err != nil {
		listener.Close()
		return err
	}
	t.listener = listener
	return nil
}

// Address returns the bound address.
func (t *Tap) Address() string { return t.listener.Addr().String() }

// Run serves until ctx ends, and returns once all that passed has been analysed.
func (t *Tap) Run(ctx context.Context) error {
	var analysing sync.WaitGroup
	analysing.Go(func() { t.analysis.run(t.queue) })
	defer analysing.Wait()
	defer t.queue.close()

	// net/http logs an error whenever a client hangs up on a watch, so its log is for debugging only.
	errorLog := stdlog.New(debugLog{t.opts.Log}, "", 0)
	server := &http.Server{
		Handler:   t.handler(errorLog),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{t.keyPair.certificate}},
		// No other timeout: the client and the API server have theirs.
		ReadHeaderTimeout: 30 * time.Second,
		// Close does not reach upgraded connections, but the end of their context does.
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    errorLog,
		ConnState:   limitSendBuffer,
		Protocols:   new(http.Protocols),
	}
	// On loopback, connections are cheap. HTTP/2 would only pass each request through more goroutines.
	server.Protocols.SetHTTP1(true)
	stopWatchingContext := context.AfterFunc(ctx, func() { server.Close() })
	defer stopWatchingContext()
	err := server.ServeTLS(t.listener, "", "")
	if !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving the tap on %s: %w", t.Address(), err)
	}
	return nil
}

// WarnWhileUnused logs a warning from time to time, until a request has reached the tap or ctx ends.
func (t *Tap) WarnWhileUnused(ctx context.Context) {
	for wait := time.Minute; ; wait = time.Hour {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if t.isUsed.Load() {
			return
		}
		t.opts.Log.Warn().Str("address", t.opts.Address).Msg("the tap has seen no request, so the controller's dropped writes, " +
			"refusals and reads go unseen; check that it takes its API server from KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT, or from KUBECONFIG")
	}
}

// Busy reports whether a read or a write is waiting for its response.
func (t *Tap) Busy() bool { return t.inFlight.Load() > 0 }

// Sync returns once the observers have been told of every request that has been answered.
func (t *Tap) Sync() {
	done := make(syncRequest)
	if t.queue.send(done, 0) {
		select {
		case <-done:
		case <-t.queue.closed:
		}
	}
}

// Unclassified counts the accepted updates of which the version before had not been seen.
func (t *Tap) Unclassified() int { return int(t.analysis.unclassified.Load()) }

// Err returns why the API server was last out of reach, or nil.
func (t *Tap) Err() error {
	if err := t.lastErr.Load(); err != nil {
		return *err
	}
	return nil
}

type debugLog struct{ log zerolog.Logger }

func (d debugLog) Write(line []byte) (int, error) {
	d.log.Debug().Bytes("error", bytes.TrimSpace(line)).Msg("a connection to the tap ended")
	return len(line), nil
}
