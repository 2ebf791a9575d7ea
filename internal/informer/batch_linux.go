package informer

import (
	"net"
	"syscall"
	"time"
)

// awaitBatch returns when batchBytes have arrived, the connection has ended, or the deadline has passed.
// Until then the socket's low-water mark is raised, so that no packet wakes a thread.
//
// Apart from the deadline, these calls fail only on a closed socket, which the next read reports.
func awaitBatch(conn net.Conn, deadline time.Time) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.SetReadDeadline(deadline)
	hasWaited := false
	_ = raw.Read(func(fd uintptr) (done bool) {
		if hasWaited {
			return true
		}
		// Linux wakes the poller from this call if the bytes are there already.
		setLowWaterMark(fd, batchBytes)
		hasWaited = true
		return false
	})
	_ = raw.Control(func(fd uintptr) { setLowWaterMark(fd, 1) })
	_ = conn.SetReadDeadline(time.Time{})
}

// setLowWaterMark sets how many bytes must have arrived before a socket counts as readable.
func setLowWaterMark(fd uintptr, bytes int) {
	_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes)
}
