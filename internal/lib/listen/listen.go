// Package listen runs an HTTP listener: timeouts, TLS and basic auth, and a graceful shutdown.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/rs/zerolog"
)

const drainTime = 3 * time.Second

// Options describes a listener.
type Options struct {
	Address string
	// Security is nil for plain HTTP that is open to all.
	Security *Security
	// OpenPaths are served without its basic auth and rate limit.
	OpenPaths []string
	Log       zerolog.Logger
}

// Server is a bound port.
type Server struct {
	opts     Options
	listener net.Listener
}

// Bind takes the port at once, so that a port in use is reported before anything else starts.
func Bind(ctx context.Context, opts Options) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", opts.Address)
	if err != nil {
		return nil, err
	}
	return &Server{opts: opts, listener: listener}, nil
}

// Address returns the bound address, which tells the port if 0 was asked for.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Run serves until ctx ends.
func (s *Server) Run(ctx context.Context, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: stdlog.New(warnings{s.opts.Log.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute})}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- s.serve(server) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving on %s: %w", s.Address(), err)
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(drain); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func (s *Server) serve(server *http.Server) error {
	security := s.opts.Security
	if security == nil {
		return server.Serve(s.listener)
	}
	server.Handler = newGuard(security, s.opts.OpenPaths, server.Handler)
	if security.settings().tls == nil {
		return server.Serve(s.listener)
	}
	server.TLSConfig = &tls.Config{
		MinVersion:         tls.VersionTLS12,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return security.settings().tls, nil },
	}
	return server.ServeTLS(s.listener, "", "")
}

// IsLoopback reports whether only this host can reach a listen address.
func IsLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// warnings logs net/http's errors, such as a failed handshake.
type warnings struct{ log zerolog.Logger }

func (w warnings) Write(line []byte) (int, error) {
	w.log.Warn().Bytes("error", line[:max(0, len(line)-1)]).Msg("HTTP connection failed")
	return len(line), nil
}
