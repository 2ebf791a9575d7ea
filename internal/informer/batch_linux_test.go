package informer

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"
)

// connect returns the ends of a loopback connection. The near one is about to wait for a batch.
func connect(t *testing.T, interval time.Duration) (near *batchingConn, far net.Conn) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, nearErr := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	far, farErr := listener.Accept()
	if err := errors.Join(nearErr, farErr); err != nil {
		t.Fatal(err)
	}
	// A read that is never woken fails, and does not hang the test.
	timeout := time.AfterFunc(time.Minute, func() { conn.Close() })
	t.Cleanup(func() {
		timeout.Stop()
		conn.Close()
		far.Close()
	})
	return &batchingConn{
		Conn: conn, interval: interval, isListing: func() bool { return false }, await: awaitBatch,
		began: time.Now(), steady: true, drained: true,
	}, far
}

func TestAFewBytesWaitForTheEndOfTheInterval(t *testing.T) {
	near, far := connect(t, 100*time.Millisecond)
	end := near.began.Add(near.interval)
	time.AfterFunc(near.interval/4, func() { _, _ = far.Write([]byte{1}) })
	if n, err := near.Read(make([]byte, 8)); n != 1 || err != nil {
		t.Fatalf("read %d bytes: %v", n, err)
	}
	if early := time.Until(end); early > 0 {
		t.Errorf("the read returned %s before the end of the interval", early)
	}
}

func TestAByteAfterTheIntervalIsRead(t *testing.T) {
	near, far := connect(t, 50*time.Millisecond)
	// It must come while the reader waits in the poller, which a socket left at its high mark would never wake.
	time.AfterFunc(2*near.interval, func() { _, _ = far.Write([]byte{1}) })
	if n, err := near.Read(make([]byte, 8)); n != 1 || err != nil {
		t.Fatalf("read %d bytes: %v", n, err)
	}
}

func TestAFloodDoesNotWaitForTheInterval(t *testing.T) {
	const flood = 100 * batchBytes
	near, far := connect(t, time.Hour)
	// The sender does not stop, so there is always another batch to come.
	go func() {
		chunk := make([]byte, 8<<10)
		for err := error(nil); err == nil; {
			_, err = far.Write(chunk)
		}
	}()
	if n, err := io.CopyN(io.Discard, near, flood); err != nil {
		t.Fatalf("read %d bytes: %v", n, err)
	}
}

func TestTheEndOfAConnectionDoesNotWaitForTheInterval(t *testing.T) {
	for name, delay := range map[string]time.Duration{"before the read": 0, "during the read": 50 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			near, far := connect(t, time.Hour)
			time.AfterFunc(delay, func() { far.Close() })
			time.Sleep(10 * time.Millisecond)
			if _, err := near.Read(make([]byte, 8)); !errors.Is(err, io.EOF) {
				t.Fatalf("got %v, want the end of the stream", err)
			}
		})
	}
}
