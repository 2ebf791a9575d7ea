package informer

import (
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// arrivals is a connection on which a message of some size arrives at a fixed period.
type arrivals struct {
	net.Conn
	next   time.Time
	period time.Duration
	size   int
}

func (a *arrivals) Read(p []byte) (n int, _ error) {
	time.Sleep(time.Until(a.next))
	for ; !a.next.After(time.Now()); a.next = a.next.Add(a.period) {
		n += a.size
		if n >= len(p) {
			return 0, io.ErrShortBuffer
		}
	}
	return n, nil
}

func TestOnlyASteadyTrickleIsBatched(t *testing.T) {
	for name, tc := range map[string]struct {
		period       time.Duration
		size         int
		wantPerBatch int
	}{
		"lone events":    {4 * batchInterval, 100, 1},
		"steady trickle": {batchInterval / 5, 100, 5},
		"flood of small": {batchInterval / 50, batchBytes / 20, 1},
		"flood":          {batchInterval / 5, batchBytes, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				conn := &batchingConn{Conn: &arrivals{next: time.Now(), period: tc.period, size: tc.size}}
				buffer := make([]byte, 1<<20)
				for read := range 40 {
					n, err := conn.Read(buffer)
					if err != nil || (read >= 10 && n != tc.wantPerBatch*tc.size) {
						t.Fatalf("read %d brought %d messages and error %v, want %d", read, n/tc.size, err, tc.wantPerBatch)
					}
				}
			})
		})
	}
}

func TestALastByteIsReadAfterASleep(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	near, nearErr := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	far, farErr := listener.Accept()
	if err := errors.Join(nearErr, farErr); err != nil {
		t.Fatal(err)
	}
	defer near.Close()
	defer far.Close()

	conn := &batchingConn{Conn: near, began: time.Now(), steady: true, drained: true}
	// It must come while the reader waits in the poller, which a socket left at its high mark would never wake.
	time.AfterFunc(2*batchInterval, func() { _, _ = far.Write([]byte{1}) })
	deadlineErr := near.SetReadDeadline(time.Now().Add(time.Minute))
	if n, err := conn.Read(make([]byte, 8)); n != 1 || errors.Join(err, deadlineErr) != nil {
		t.Fatalf("read %d bytes: %v", n, errors.Join(err, deadlineErr))
	}
}
