package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// Dial connects to the UI through the API server and the kubelet. It opens no local port.
func (e *Exporter) Dial(ctx context.Context) (net.Conn, error) {
	p, err := e.pod(ctx)
	if err != nil {
		return nil, err
	}
	port, _ := p.port() // pod has checked it
	tunnel, err := e.api.tunnel(p)
	if err != nil {
		return nil, fmt.Errorf("forwarding port %s: %w", port, err)
	}
	open := func(kind string) (httpstream.Stream, error) {
		return tunnel.CreateStream(http.Header{"Streamtype": {kind}, "Port": {port}, "Requestid": {"0"}})
	}
	// The kubelet connects once it has both streams of a pair.
	failures, failuresErr := open("error")
	data, dataErr := open("data")
	if err := errors.Join(failuresErr, dataErr); err != nil {
		return nil, errors.Join(fmt.Errorf("forwarding port %s: %w", port, err), tunnel.Close())
	}
	local, remote := net.Pipe()
	conn := &forwarded{Conn: local}
	failureRead := make(chan struct{})
	go func() {
		defer close(failureRead)
		if message, _ := io.ReadAll(io.LimitReader(failures, 4096)); len(message) > 0 {
			conn.failure.Store(new(fmt.Errorf("the kubelet says: %s", message)))
			remote.Close()
		}
	}()
	go func() {
		defer tunnel.Close()
		_, _ = io.Copy(data, remote) // If either side fails, the other sees its stream end.
	}()
	go func() {
		defer remote.Close()
		_, _ = io.Copy(remote, data)
		// The reason may come just after the data has ended.
		select {
		case <-failureRead:
		case <-time.After(time.Second):
		}
	}()
	return conn, nil
}

// tunnel tries WebSockets, which pass more proxies, and then SPDY, which is all that servers before 1.31 have.
func (a *api) tunnel(p *pod) (httpstream.Connection, error) {
	target := a.base.JoinPath("api/v1/namespaces", p.Metadata.Namespace, "pods", p.Metadata.Name, "portforward")
	transport, upgrader, spdyErr := spdy.RoundTripperFor(a.config)
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(target, a.config)
	if err := errors.Join(spdyErr, err); err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, target)
	tunnel, _, err := portforward.NewFallbackDialerForStreaming(overWebSocket, plain, func(error) bool { return true }).Dial(portforward.PortForwardProtocolV1Name)
	return tunnel, err
}

// forwarded is a connection that gives the kubelet's reason in place of a bare end of the stream.
type forwarded struct {
	net.Conn
	failure atomic.Pointer[error]
}

func (c *forwarded) Read(p []byte) (int, error)  { return c.explain(c.Conn.Read(p)) }
func (c *forwarded) Write(p []byte) (int, error) { return c.explain(c.Conn.Write(p)) }

func (c *forwarded) explain(n int, err error) (int, error) {
	if failure := c.failure.Load(); err != nil && failure != nil {
		return n, *failure
	}
	return n, err
}
