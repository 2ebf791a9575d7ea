package informer

import (
	"context"
	"net"
	"time"

	"k8s.io/client-go/rest"
)

// At a few hundred events a second, waking up costs more than the events do: threads
// are roused, and caches are cold. So a connection that has run dry is left alone until
// an interval after it last did, and what has gathered is handled in one go.
//
// One that brings batchBytes in an interval has few wake-ups to save, and is read at full speed.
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
	// steady is set if the interval before was neither idle nor a flood. A lone event has
	// nothing to wait for, and a flood runs dry too, whenever flow control holds it back.
	steady, dry bool
}

func (c *batchingConn) Read(p []byte) (int, error) {
	if c.steady && c.dry && c.bytes < batchBytes {
		c.rest(batchInterval - time.Since(c.began))
	}
	n, err := c.Conn.Read(p)
	if now := time.Now(); now.Sub(c.began) >= batchInterval {
		c.began, c.bytes, c.steady = now, 0, now.Sub(c.began) < 2*batchInterval && c.bytes < batchBytes
	}
	c.bytes += n
	c.dry = n < len(p)
	return n, err
}

// rest sleeps. Go's poller would meanwhile be woken by each packet, although nobody is reading.
func (c *batchingConn) rest(length time.Duration) {
	if length <= 0 {
		return
	}
	wakeFrom(c.Conn, batchBytes)
	defer wakeFrom(c.Conn, 1)
	time.Sleep(length)
}
