//go:build !linux

package informer

import "net"

// wakeFrom saves only CPU, and has been measured only on Linux.
func wakeFrom(net.Conn, int) {}
