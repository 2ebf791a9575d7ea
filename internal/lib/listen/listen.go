// Package listen runs an HTTP listener: timeouts, TLS and basic auth, and a drain on the way out.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	stdlog "log"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/zerologr"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/rs/zerolog"
)

const drainTime = 3 * time.Second

// Options describes a listener.
type Options struct {
	Address string
	// ConfigFile is exporter-toolkit's web configuration, or empty.
	ConfigFile string
	// OpenPaths are served without its basic auth and rate limit.
	OpenPaths []string
	// TLS takes the place of ConfigFile.
	TLS *tls.Config
	Log zerolog.Logger
}

// Server is a bound port.
type Server struct {
	opts     Options
	listener net.Listener
}

// Bind takes the port at once, so that a clash is reported before anything else starts.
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
		Handler: handler, TLSConfig: s.opts.TLS,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: stdlog.New(warnings{s.opts.Log.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute})}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- s.serve(server, handler) }()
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

func (s *Server) serve(server *http.Server, handler http.Handler) error {
	if s.opts.TLS != nil {
		return server.ServeTLS(s.listener, "", "")
	}
	// The toolkit wraps the whole handler in its auth and then serves. This hook runs
	// between the two, the only moment at which paths can be let past.
	server.BaseContext = func(net.Listener) context.Context {
		guarded := server.Handler
		server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if slices.Contains(s.opts.OpenPaths, r.URL.Path) {
				handler.ServeHTTP(w, r)
			} else {
				guarded.ServeHTTP(w, r)
			}
		})
		return context.Background()
	}
	// At the info level, the toolkit only repeats what the caller logs.
	log := s.opts.Log.Level(max(s.opts.Log.GetLevel(), zerolog.WarnLevel))
	return web.Serve(s.listener, server, &web.FlagConfig{WebConfigFile: &s.opts.ConfigFile}, slog.New(logr.ToSlogHandler(zerologr.New(&log))))
}

// warnings takes net/http's complaints, such as a failed handshake.
type warnings struct{ log zerolog.Logger }

func (w warnings) Write(line []byte) (int, error) {
	w.log.Warn().Bytes("error", line[:max(0, len(line)-1)]).Msg("HTTP connection failed")
	return len(line), nil
}
