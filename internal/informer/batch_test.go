package informer

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// arrivals is a connection on which one byte arrives at a fixed period.
type arrivals struct {
	net.Conn
	next   time.Time
	period time.Duration
}

func (a *arrivals) Read(p []byte) (n int, _ error) {
	time.Sleep(time.Until(a.next))
	for ; !a.next.After(time.Now()); a.next = a.next.Add(a.period) {
		n++
		if n >= len(p) {
			return 0, io.ErrShortBuffer
		}
	}
	return n, nil
}

func TestOnlyASteadyTrickleIsBatched(t *testing.T) {
	const interval = time.Second
	for name, tc := range map[string]struct {
		period       time.Duration
		isListing    bool
		wantPerBatch int
	}{
		"lone events":                  {4 * interval, false, 1},
		"steady trickle":               {interval / 5, false, 5},
		"steady trickle, beside lists": {interval / 5, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				conn := &batchingConn{
					Conn:      &arrivals{next: time.Now(), period: tc.period},
					interval:  interval,
					isListing: func() bool { return tc.isListing },
					await:     func(_ net.Conn, deadline time.Time) { time.Sleep(time.Until(deadline)) },
				}
				buffer := make([]byte, 1024)
				for read := range 40 {
					n, err := conn.Read(buffer)
					if err != nil || (read >= 10 && n != tc.wantPerBatch) {
						t.Fatalf("read %d brought %d messages and error %v, want %d", read, n, err, tc.wantPerBatch)
					}
				}
			})
		})
	}
}
