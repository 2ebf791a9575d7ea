package listen

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/prometheus/exporter-toolkit/web"
	"github.com/rs/zerolog"
	"go.yaml.in/yaml/v2"
	"golang.org/x/time/rate"
)

const (
	reloadInterval = time.Second
	// requireClientCert is the one client_auth_type that keeps strangers out.
	requireClientCert = "RequireAndVerifyClientCert"
)

// Security holds a listener's TLS and authentication settings, and follows changes to their files.
// While the files are unusable, as in the middle of a rotation, the last good settings stay in use.
//
// exporter-toolkit's own server is not used, because it rereads its file for every request
// and so lets everyone in as soon as that file is empty.
type Security struct {
	read    func() (*web.Config, error)
	log     zerolog.Logger
	current atomic.Pointer[settings]
	reloads rate.Sometimes
	// lastProblem keeps one problem from being logged every second. Only reload uses it.
	lastProblem string
}

// FromWebConfig follows a web configuration file of Prometheus' exporter-toolkit. With an empty path, the listener is open to all.
func FromWebConfig(path string, log zerolog.Logger) (*Security, error) {
	if path == "" {
		return nil, nil
	}
	return newSecurity(log.With().Str("file", path).Logger(), func() (*web.Config, error) {
		if err := web.Validate(path); err != nil {
			return nil, err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		config := &web.Config{HTTPConfig: web.HTTPConfig{HTTP2: true}}
		if err := yaml.UnmarshalStrict(text, config); err != nil {
			return nil, err
		}
		config.TLSConfig.SetDirectory(filepath.Dir(path))
		return config, nil
	})
}

// TLSFiles names PEM files. With a ClientCA, callers must present a certificate that it signed.
type TLSFiles struct {
	Cert, Key, ClientCA string
}

// FromTLSFiles follows a certificate, its key and an optional client CA.
func FromTLSFiles(files TLSFiles, log zerolog.Logger) (*Security, error) {
	config := &web.Config{TLSConfig: web.TLSConfig{TLSCertPath: files.Cert, TLSKeyPath: files.Key, ClientCAs: files.ClientCA}}
	if files.ClientCA != "" {
		config.TLSConfig.ClientAuth = requireClientCert
	}
	return newSecurity(log.With().Str("file", files.Cert).Logger(), func() (*web.Config, error) { return config, nil })
}

func newSecurity(log zerolog.Logger, read func() (*web.Config, error)) (*Security, error) {
	s := &Security{read: read, log: log, reloads: rate.Sometimes{Interval: reloadInterval}}
	first, err := s.load()
	if err != nil {
		return nil, err
	}
	s.current.Store(first)
	return s, nil
}

// Authenticates reports whether clients need a password or a trusted certificate. Once true, it stays true. s may be nil.
func (s *Security) Authenticates() bool { return s != nil && s.current.Load().authenticates() }

// settings returns those in use, after reading the files again if that is due.
func (s *Security) settings() *settings {
	s.reloads.Do(s.reload)
	return s.current.Load()
}

func (s *Security) reload() {
	next, err := s.load()
	if err == nil {
		err = next.mayReplace(s.current.Load())
	}
	if err != nil {
		if err.Error() != s.lastProblem {
			s.log.Error().Err(err).Msg("keeping the last good TLS and authentication settings")
		}
		s.lastProblem = err.Error()
		return
	}
	if s.lastProblem != "" {
		s.log.Info().Msg("the TLS and authentication settings are usable again")
	}
	s.lastProblem = ""
	s.current.Store(next)
}

// settings are one reading of the files. They refer to no file, so they stay valid whatever happens to those.
type settings struct {
	*web.Config
	// tls is nil for plain HTTP.
	tls *tls.Config
}

func (s *Security) load() (*settings, error) {
	config, err := s.read()
	if err != nil {
		return nil, err
	}
	if !config.TLSConfig.IsEnabled() {
		return &settings{Config: config}, nil
	}
	tlsConfig, err := web.ConfigToTLSConfig(&config.TLSConfig)
	if err != nil {
		return nil, err
	}
	// The toolkit would read the key pair at each handshake, and fail while it is half replaced.
	certificate, err := tlsConfig.GetCertificate(nil)
	if err != nil {
		return nil, err
	}
	tlsConfig.GetCertificate = nil
	tlsConfig.Certificates = []tls.Certificate{*certificate}
	if tlsConfig.ClientCAs.Equal(x509.NewCertPool()) {
		return nil, fmt.Errorf("the client CA %s holds no PEM certificate", config.TLSConfig.ClientCAs)
	}
	// A resumed session skips the check of client_allowed_sans, so a name that was removed would stay admitted for a week.
	tlsConfig.SessionTicketsDisabled = true
	tlsConfig.NextProtos = []string{"http/1.1"}
	if config.HTTPConfig.HTTP2 {
		tlsConfig.NextProtos = []string{"h2", "http/1.1"}
	}
	return &settings{Config: config, tls: tlsConfig}, nil
}

// requiresCertificate is false without a client CA, as the server would then trust every public one.
func (s *settings) requiresCertificate() bool {
	return s.tls != nil && s.tls.ClientAuth == tls.RequireAndVerifyClientCert && s.tls.ClientCAs != nil
}

func (s *settings) authenticates() bool { return len(s.Users) > 0 || s.requiresCertificate() }

func (s *settings) limitsNames() bool { return len(s.TLSConfig.ClientAllowedSans) > 0 }

// mayReplace refuses the changes that need a restart. A file that is empty or half written is valid, and looks like them.
func (s *settings) mayReplace(previous *settings) error {
	switch {
	case len(previous.Users) > 0 && len(s.Users) == 0:
		return errors.New("the new settings would turn authentication by password off, which needs a restart")
	case previous.requiresCertificate() && !s.requiresCertificate():
		return errors.New("the new settings would turn authentication by certificate off, which needs a restart")
	case previous.limitsNames() && !s.limitsNames():
		return errors.New("the new settings would drop client_allowed_sans, which needs a restart")
	case (previous.tls == nil) != (s.tls == nil):
		return errors.New("the new settings would turn TLS on or off, which needs a restart")
	default:
		return nil
	}
}
