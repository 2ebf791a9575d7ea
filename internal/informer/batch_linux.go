package informer

import (
	"net"
	"syscall"
)

// setLowWaterMark sets how many bytes must have arrived before a socket counts as readable.
// It can fail only on one that is closed, which the next read reports.
func setLowWaterMark(conn net.Conn, bytes int) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes) })
	}
}
