package informer

import (
	"context"
	"net"
	"time"

	"k8s.io/client-go/rest"
)

// batchBytes ends a batch early. It bounds the memory of a batch, and lets a flood through at full speed.
const batchBytes = 256 << 10

// batched returns a copy of cfg whose connections are read in batches. No batch begins while isListing is true.
//
// At a few hundred events a second, waking a thread for each event costs more than handling it.
// So once a connection has been drained, the next read waits for the end of the interval, and takes all that has arrived by then.
func batched(cfg *rest.Config, interval time.Duration, isListing func() bool) *rest.Config {
	cfg = rest.CopyConfig(cfg)
	dial := cfg.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	}
	cfg.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &batchingConn{Conn: conn, interval: interval, isListing: isListing, await: awaitBatch}, nil
	}
	return cfg
}

// batchingConn delays bytes by one interval at most. It allows one Read at a time, and clears
// any read deadline. Both suit an HTTP client, which reads in one goroutine and sets none.
type batchingConn struct {
	net.Conn
	interval time.Duration
	// isListing turns batching off, as only a few lists run at once, and each delay would hold up all that follow.
	isListing func() bool
	// await is awaitBatch, except in tests.
	await func(conn net.Conn, deadline time.Time)

	// began is the start of the current interval.
	began time.Time
	// steady is set if the previous interval was not idle. A lone event has nothing to wait for.
	steady bool
	// drained is set if the last read emptied the socket.
	drained bool
}

func (c *batchingConn) Read(p []byte) (int, error) {
	if c.steady && c.drained && !c.isListing() {
		c.await(c.Conn, c.began.Add(c.interval))
		c.began = time.Now()
	}
	n, err := c.Conn.Read(p)
	if elapsed := time.Since(c.began); elapsed >= c.interval {
		c.steady = elapsed < 2*c.interval
		c.began = time.Now()
	}
	c.drained = n < len(p)
	return n, err
}
