package informer

import (
	"context"
	"net"
	"time"

	"k8s.io/client-go/rest"
)

// At a few hundred events a second, waking a thread for each event costs more than handling it.
// So once a connection has been drained, the next read waits for the end of batchInterval,
// and takes all that has arrived by then.
//
// A connection that delivers batchBytes in one interval has few wake-ups to save, and is read at full speed.
const (
	batchInterval = 100 * time.Millisecond
	batchBytes    = 128 << 10
)

// batched returns a copy of cfg whose connections are read in batches.
func batched(cfg *rest.Config) *rest.Config {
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
		return &batchingConn{Conn: conn}, nil
	}
	return cfg
}

// batchingConn delays bytes by batchInterval at most. It allows one Read at a time, as HTTP clients do.
type batchingConn struct {
	net.Conn
	// began and bytes describe the current interval.
	began time.Time
	bytes int
	// steady is set if the previous interval was neither idle nor a flood. A lone event has
	// nothing to wait for, and a flood is drained too, whenever flow control holds it back.
	steady bool
	// drained is set if the last read emptied the socket.
	drained bool
}

func (c *batchingConn) Read(p []byte) (int, error) {
	if c.steady && c.drained && c.bytes < batchBytes {
		c.sleep(batchInterval - time.Since(c.began))
	}
	n, err := c.Conn.Read(p)
	if elapsed := time.Since(c.began); elapsed >= batchInterval {
		c.steady = elapsed < 2*batchInterval && c.bytes < batchBytes
		c.began = time.Now()
		c.bytes = 0
	}
	c.bytes += n
	c.drained = n < len(p)
	return n, err
}

// sleep raises the socket's low-water mark while it waits. Otherwise each packet would wake Go's poller, although nobody is reading.
func (c *batchingConn) sleep(length time.Duration) {
	if length <= 0 {
		return
	}
	setLowWaterMark(c.Conn, batchBytes)
	defer setLowWaterMark(c.Conn, 1)
	time.Sleep(length)
}
