package tap

import (
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"churn-exporter/internal/model"
)

// A response that its client does not read, such as a forgotten watch, holds memory in the tap: a full HTTP/2 window from the
// API server, a full socket buffer to the client, and part of an object. These bound the first two, and the number of such responses.
const (
	// receiveWindowBytes is 4 MiB by default. This much still carries 5 MB/s from an API server that is 50 ms away.
	receiveWindowBytes = 256 << 10
	// sendBufferBytes grows to 4 MiB by default, which counts toward a container's memory limit.
	sendBufferBytes = 64 << 10

	stalledAfter = 2 * time.Second
	maxStalled   = 32
)

// limitSendBuffer is an http.Server's ConnState.
func limitSendBuffer(conn net.Conn, state http.ConnState) {
	secure, ok := conn.(*tls.Conn)
	if !ok || state != http.StateNew {
		return
	}
	if tcp, ok := secure.NetConn().(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(sendBufferBytes) // It fails only if the connection has closed.
	}
}

// stallGuard ends a response whose client has stopped reading, if maxStalled others are already waiting.
// The API server also ends a watch that falls behind, so clients know to resume one.
type stallGuard struct {
	http.ResponseWriter
	tap *Tap
}

func (g stallGuard) Write(data []byte) (n int, err error) {
	g.guard(func() { n, err = g.ResponseWriter.Write(data) })
	return n, err
}

// FlushError is what http.ResponseController calls to flush.
func (g stallGuard) FlushError() (err error) {
	g.guard(func() { err = http.NewResponseController(g.ResponseWriter).Flush() })
	return err
}

// Unwrap lets http.ResponseController hijack the connection for an upgrade.
func (g stallGuard) Unwrap() http.ResponseWriter { return g.ResponseWriter }

func (g stallGuard) guard(write func()) {
	counted := make(chan struct{})
	timer := time.AfterFunc(stalledAfter, func() {
		defer close(counted)
		if g.tap.stalled.Add(1) > maxStalled {
			g.tap.opts.Shed(model.ShedTapStalled)
			// This makes the write fail. It fails itself only if the connection has closed.
			_ = http.NewResponseController(g.ResponseWriter).SetWriteDeadline(time.Now())
		}
	})
	write()
	if !timer.Stop() {
		<-counted
		g.tap.stalled.Add(-1)
	}
}
