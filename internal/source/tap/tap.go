// Package tap is the source that stands between one controller and the API server.
//
// The proxy (proxy.go) forwards each request, and copies what passes into a bounded queue, which
// sheds rather than wait. One goroutine takes it from there: it notes what was known when each write
// was sent (intake.go), puts each object's versions in order (order.go), and tells what became of each
// request (writes.go, reads.go) and what each watch delivered (watches.go).
package tap

import (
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
	// Lend sends Upstream's credentials for whoever has the tap's token. Otherwise each request keeps its own.
	Lend bool
	// KeyFile, if set, keeps the certificate and its key, so that a client goes on trusting a tap that restarts.
	KeyFile string

	Sink      Sink
	Observers []Observer
	// Takes chooses the objects to analyse. The others are forwarded all the same.
	Takes func(model.Object) bool
	Shed  func(model.ShedReason)
	Log   zerolog.Logger
}

// Tap is a bound proxy.
type Tap struct {
	opts     Options
	listener net.Listener
	keyPair  keyPair
	token    string
	upstream *upstream
	queue    *queue
	analysis *analysis

	inFlight atomic.Int64
	lastErr  atomic.Pointer[error]
}

// New checks the options. Nothing is bound until Listen.
func New(opts Options) (*Tap, error) {
	up, err := newUpstream(opts.Upstream, opts.Lend)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	t := &Tap{opts: opts, upstream: up, queue: newQueue(opts.Shed), analysis: newAnalysis(opts)}
	if opts.Lend {
		t.token = rand.Text()
	}
	return t, nil
}

// Listen takes the port. Connections wait there until Run.
func (t *Tap) Listen(ctx context.Context) (err error) {
	if t.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", t.opts.Address); err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(t.Address())
	if t.keyPair, err = loadKeyPair(t.opts.KeyFile, host); err != nil {
		t.listener.Close()
	}
	return err
}

// Address returns the bound address.
func (t *Tap) Address() string { return t.listener.Addr().String() }

// Run serves until ctx ends, and returns once all that passed has been analysed.
func (t *Tap) Run(ctx context.Context) error {
	var analysing sync.WaitGroup
	analysing.Go(func() { t.analysis.run(t.queue) })
	defer analysing.Wait()
	defer t.queue.close()

	// net/http complains whenever a client hangs up on a watch.
	quiet := stdlog.New(debugLog{t.opts.Log}, "", 0)
	server := &http.Server{
		Handler:   t.handler(quiet),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{t.keyPair.certificate}},
		// No other timeout: the client and the API server have theirs.
		ReadHeaderTimeout: 30 * time.Second,
		// Close does not reach upgraded connections, but the end of their context does.
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    quiet,
		Protocols:   new(http.Protocols),
	}
	// On loopback, connections are cheap. HTTP/2 would only pass each request through more goroutines.
	server.Protocols.SetHTTP1(true)
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.ServeTLS(t.listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving the tap on %s: %w", t.Address(), err)
	}
	return nil
}

// Busy reports whether a read or a write is waiting for its answer.
func (t *Tap) Busy() bool { return t.inFlight.Load() > 0 }

// Sync returns once the observers have been told of every request that has been answered.
func (t *Tap) Sync() {
	done := make(synced)
	if t.queue.wait(done, 0) {
		select {
		case <-done:
		case <-t.queue.closed:
		}
	}
}

// Unclassified counts the accepted updates of which the version before had not been seen.
func (t *Tap) Unclassified() int { return int(t.analysis.unclassifiedCount.Load()) }

// Err returns why the API server was last out of reach, or nil.
func (t *Tap) Err() error {
	if err := t.lastErr.Load(); err != nil {
		return *err
	}
	return nil
}

type debugLog struct{ log zerolog.Logger }

func (d debugLog) Write(line []byte) (int, error) {
	d.log.Debug().Bytes("error", line[:max(0, len(line)-1)]).Msg("a connection to the tap ended")
	return len(line), nil
}
