// Package daemon runs the real churn-exporter binary on loopback, and reads it
// as its users do: through /metrics, the JSON API and its log.
package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/process"
)

// Options say how to run the daemon.
type Options struct {
	// Kubeconfig is required, so that no test can reach the developer's cluster.
	Kubeconfig string
	// Args follow `serve`, the kubeconfig and the listen addresses.
	Args []string
	// Env holds extra NAME=value settings.
	Env []string
	// WebAddress and UIAddress default to free loopback ports.
	WebAddress, UIAddress string
	// Admission opens the admission listener with a new certificate.
	Admission bool
	// NoWait returns without waiting for /readyz.
	NoWait bool
}

// Daemon is one run of `churn-exporter serve`.
type Daemon struct {
	*process.Process
	// WebURL serves /metrics and the probes, and UIURL the UI and /api/v1.
	WebURL, UIURL string
	// AdmissionURL, which includes the path, and AdmissionCert are set with Options.Admission.
	AdmissionURL  string
	AdmissionCert controlplane.Certificate

	dir string
}

// New starts a daemon that lasts as long as the test. The test fails if the
// daemon reported a data race or panicked, and a failed test shows its log.
func New(tb testing.TB, options Options) *Daemon {
	tb.Helper()
	d, err := Start(tb.Context(), options)
	controlplane.Require(tb, err)
	tb.Cleanup(func() {
		defer d.Close()
		if err := d.Crashed(); err != nil {
			tb.Error(err)
		} else if tb.Failed() {
			tb.Logf("the daemon's log ends:\n%s", d.LogTail())
		}
	})
	return d
}

// Start returns once the daemon is ready. ctx bounds only the start; call Close.
func Start(ctx context.Context, options Options) (*Daemon, error) {
	if options.Kubeconfig == "" {
		return nil, errors.New("daemon.Options.Kubeconfig is required")
	}
	dir, err := os.MkdirTemp("", "churn-daemon-")
	if err != nil {
		return nil, err
	}
	d := &Daemon{dir: dir}
	err = d.start(options)
	if err == nil && !options.NoWait {
		err = d.AwaitReady(ctx)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Daemon) start(options Options) error {
	binary, buildErr := Binary()
	web, webErr := process.FreeAddress()
	ui, uiErr := process.FreeAddress()
	err := errors.Join(buildErr, webErr, uiErr)
	if err != nil {
		return err
	}
	web = cmp.Or(options.WebAddress, web)
	ui = cmp.Or(options.UIAddress, ui)
	d.WebURL = "http://" + web
	d.UIURL = "http://" + ui
	args := []string{"serve", "--kubeconfig=" + options.Kubeconfig, "--web.listen-address=" + web, "--ui.listen-address=" + ui}

	if options.Admission {
		address, err := process.FreeAddress()
		if err != nil {
			return err
		}
		d.AdmissionCert, err = controlplane.NewCertificate(d.dir, "admission")
		if err != nil {
			return err
		}
		d.AdmissionURL = "https://" + address + "/admission"
		args = append(args, "--admission.listen-address="+address,
			"--admission.tls-cert-file="+d.AdmissionCert.CertFile, "--admission.tls-key-file="+d.AdmissionCert.KeyFile)
	}

	cmd := exec.Command(binary, slices.Concat(args, options.Args)...)
	cmd.Env = append(os.Environ(), options.Env...)
	d.Process, err = process.Start(cmd, d.LogFile())
	return err
}

// LogFile is where the daemon's output goes.
func (d *Daemon) LogFile() string { return filepath.Join(d.dir, "churn-exporter.log") }

// AwaitReady waits for /readyz.
func (d *Daemon) AwaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	return d.Await(ctx, func(ctx context.Context) error {
		_, err := process.Get(ctx, http.DefaultClient, d.WebURL+"/readyz")
		return err
	})
}

var crash = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: |fatal error: )`)

// Crashed returns the first data race or panic in the log, if there is one.
func (d *Daemon) Crashed() error {
	logs := d.Logs()
	if at := crash.FindStringIndex(logs); at != nil {
		return fmt.Errorf("churn-exporter: %.8000s", logs[at[0]:])
	}
	return nil
}

// Close kills the daemon if it still runs, and removes its log. To test a clean
// exit, call Stop first.
func (d *Daemon) Close() {
	if d.Process != nil {
		d.Kill()
	}
	_ = os.RemoveAll(d.dir) // What is left over is in a temporary folder.
}

// Metrics scrapes /metrics.
func (d *Daemon) Metrics(ctx context.Context) (Metrics, error) {
	return Scrape(ctx, http.DefaultClient, d.WebURL+"/metrics")
}

// Items fetches a list from the JSON API. The path follows /api/v1/, and may
// hold a query: "writes?namespace=shop".
func Items[T any](ctx context.Context, d *Daemon, path string) ([]T, error) {
	body, err := process.Get(ctx, http.DefaultClient, d.UIURL+"/api/v1/"+path)
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []T `json:"items"`
	}
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, fmt.Errorf("/api/v1/%s: %w", path, err)
	}
	return list.Items, nil
}
