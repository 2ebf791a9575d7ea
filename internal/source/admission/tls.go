package admission

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
)

// TLSFiles names the webhook's PEM files. With a ClientCA, callers must present a certificate that it signed.
type TLSFiles struct {
	Cert, Key, ClientCA string
}

const reloadInterval = time.Second

// TLSConfig returns a server configuration that follows changes to the files.
// While they are unusable, as in the middle of a rotation, the last good ones stay in use.
func TLSConfig(files TLSFiles, log zerolog.Logger) (*tls.Config, error) {
	r := &reloader{files: files, log: log}
	if _, err := r.load(); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: r.current}, nil
}

type reloader struct {
	files TLSFiles
	log   zerolog.Logger

	config atomic.Pointer[tls.Config]

	// One handshake at a time looks at the files. The others do not wait for it.
	checking sync.Mutex
	contents [3][]byte
	checked  time.Time
	failing  bool
}

func (r *reloader) current(*tls.ClientHelloInfo) (*tls.Config, error) {
	if !r.checking.TryLock() {
		return r.config.Load(), nil
	}
	defer r.checking.Unlock()
	if time.Since(r.checked) >= reloadInterval {
		r.checked = time.Now()
		changed, err := r.load()
		if err != nil && !r.failing {
			r.log.Warn().Err(err).Msg("keeping the previous admission certificate")
		} else if changed {
			r.log.Info().Msg("reloaded the admission certificate")
		}
		r.failing = err != nil
	}
	return r.config.Load(), nil
}

// load compares contents, not times: a mounted Secret changes by a swapped symlink.
func (r *reloader) load() (changed bool, err error) {
	var contents [3][]byte
	for i, name := range []string{r.files.Cert, r.files.Key, r.files.ClientCA} {
		if name == "" && i == 2 {
			break
		}
		if contents[i], err = os.ReadFile(name); err != nil {
			return false, fmt.Errorf("admission %s: %w", [...]string{"certificate", "key", "client CA"}[i], err)
		}
	}
	if r.config.Load() != nil && slices.EqualFunc(contents[:], r.contents[:], bytes.Equal) {
		return false, nil
	}
	pair, err := tls.X509KeyPair(contents[0], contents[1])
	if err != nil {
		return false, fmt.Errorf("admission certificate %s with key %s: %w", r.files.Cert, r.files.Key, err)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}, NextProtos: []string{"http/1.1"}}
	if r.files.ClientCA != "" {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		if !config.ClientCAs.AppendCertsFromPEM(contents[2]) {
			return false, fmt.Errorf("admission client CA %s holds no PEM certificate", r.files.ClientCA)
		}
	}
	r.contents = contents
	r.config.Store(config)
	return true, nil
}
