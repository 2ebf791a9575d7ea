package process

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// handedOut holds the addresses that were returned, which their children may not have bound yet.
var handedOut sync.Map

// FreeAddress returns a loopback host:port for a child to listen on.
//
// Ports come from below the kernel's ephemeral range. Otherwise an outgoing
// connection could take one before the child binds it, or during a restart.
func FreeAddress() (string, error) {
	const (
		lowest  = 12000
		highest = 32000
	)
	for range 200 {
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(lowest+rand.IntN(highest-lowest)))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		if l, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address); err == nil {
			return address, l.Close()
		}
	}
	return "", errors.New("found no free port on 127.0.0.1")
}
