//go:build !linux

package informer

import (
	"net"
	"time"
)

// awaitBatch does not wait. Batches matter to a daemon, and that runs on Linux.
func awaitBatch(net.Conn, time.Time) {}
