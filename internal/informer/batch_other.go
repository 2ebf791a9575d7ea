//go:build !linux

package informer

import "net"

// setLowWaterMark saves only CPU, and has been measured only on Linux.
func setLowWaterMark(net.Conn, int) {}
