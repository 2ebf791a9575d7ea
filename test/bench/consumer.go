package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/test/bench/workload"
	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/process"
)

// waitTimeout bounds any one wait, so that a lost update fails the run.
const waitTimeout = 10 * time.Minute

// The programs under comparison.
const (
	exporterName = "churn-exporter"
	// defaultName is the exporter as the chart installs it. In every other run, admission is on.
	defaultName  = exporterName + " without admission"
	ksmName      = "kube-state-metrics"
	informerName = "plain informer"
	metadataName = "metadata informer"
	readerName   = "bare reader"
)

// consumer is a process that watches Pods.
type consumer struct {
	*process.Process
	name       string
	metricsURL string
	// objects reads from a scrape how many Pods it holds.
	objects func(daemon.Metrics) float64
	// saw returns an error unless a scrape accounts for exactly these updates.
	saw   func(daemon.Metrics, progress) error
	close func()
	// exporter is set for churn-exporter alone.
	exporter *daemon.Daemon
}

// progress describes the updates made so far.
type progress struct {
	sinceStart workload.Counts
	// restarts is over all Pods, and includes those before the consumer started.
	restarts int
}

// startConsumer returns once the consumer holds all the Pods.
func (b *bench) startConsumer(ctx context.Context, name, kubeconfig string, pods int, env ...string) (*consumer, error) {
	var c *consumer
	var err error
	switch name {
	case exporterName, admissionName, defaultName:
		c, err = b.startExporter(ctx, daemon.Options{Kubeconfig: kubeconfig, Admission: name != defaultName, Args: []string{"--resources=pods"}, Env: env})
	case ksmName:
		c, err = startKSM(kubeconfig, env)
	default:
		c, err = startBaseline(name, kubeconfig, env)
	}
	if err != nil {
		return nil, err
	}
	if err := c.await(ctx, func(m daemon.Metrics) error { return expect("Pods", c.objects(m), pods) }); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *consumer) await(ctx context.Context, check func(daemon.Metrics) error) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	return c.Await(ctx, func(ctx context.Context) error { return c.check(ctx, check) })
}

func (c *consumer) check(ctx context.Context, check func(daemon.Metrics) error) error {
	metrics, err := daemon.Scrape(ctx, http.DefaultClient, c.metricsURL)
	if err == nil {
		err = check(metrics)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	return nil
}

func (c *consumer) seen(p progress) func(daemon.Metrics) error {
	return func(m daemon.Metrics) error { return c.saw(m, p) }
}

func expect(what string, got float64, want int) error {
	if got != float64(want) {
		return fmt.Errorf("saw %.0f %s, want %d", got, what, want)
	}
	return nil
}

func (b *bench) startExporter(ctx context.Context, options daemon.Options) (*consumer, error) {
	// The writes that set a scenario up are no part of it. A later argument overrides this one.
	options.Args = append([]string{"--look-back=0"}, options.Args...)
	if b.profiles != "" {
		options.Args = append(options.Args, "--web.enable-pprof")
	}
	d, err := daemon.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	return &consumer{
		Process: d.Process, name: exporterName, metricsURL: d.WebURL + "/metrics", close: d.Close, exporter: d,
		objects: func(m daemon.Metrics) float64 {
			if m.Sum("churn_exporter_resource_state", daemon.Labels{"resource": "pods", "state": "watching"}) == 0 {
				return 0
			}
			return m.Sum("churn_exporter_objects", daemon.Labels{"resource": "pods"})
		},
		saw: func(m daemon.Metrics, p progress) error {
			got := workload.Counts{}
			for _, series := range m.Select("churn_writes_total", daemon.Labels{"resource": "pods"}) {
				if series.Value > 0 {
					got[model.Class(series.Labels["class"])] += int(series.Value)
				}
			}
			if !maps.Equal(got, p.sinceStart) {
				return fmt.Errorf("counted %v, want %v", got, p.sinceStart)
			}
			return nil
		},
	}, nil
}

// startKSM runs kube-state-metrics, which counts no updates. A watch is in order,
// so a full sum of restarts shows that it has reached the end of the stream.
func startKSM(kubeconfig string, env []string) (*consumer, error) {
	binary, toolErr := controlplane.Tool(ksmName)
	address, addressErr := process.FreeAddress()
	telemetry, telemetryErr := process.FreeAddress()
	if err := errors.Join(toolErr, addressErr, telemetryErr); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	_, telemetryPort, _ := net.SplitHostPort(telemetry)
	p, err := process.Start(command(env, binary, "--kubeconfig="+kubeconfig, "--resources=pods",
		"--host="+host, "--port="+port, "--telemetry-host="+host, "--telemetry-port="+telemetryPort), logBeside(kubeconfig, ksmName+port))
	if err != nil {
		return nil, err
	}
	return &consumer{
		Process: p, name: ksmName, metricsURL: "http://" + address + "/metrics", close: p.Kill,
		objects: func(m daemon.Metrics) float64 { return m.Sum("kube_pod_info", nil) },
		saw: func(m daemon.Metrics, p progress) error {
			return expect("restarts", m.Sum("kube_pod_container_status_restarts_total", nil), p.restarts)
		},
	}, nil
}

func startBaseline(name, kubeconfig string, env []string) (*consumer, error) {
	self, selfErr := os.Executable()
	address, addressErr := process.FreeAddress()
	if err := errors.Join(selfErr, addressErr); err != nil {
		return nil, err
	}
	kind := map[string]string{informerName: "informer", metadataName: "metadata", readerName: "reader"}[name]
	p, err := process.Start(command(env, self, baselineCommand, kind, kubeconfig, address), logBeside(kubeconfig, kind+address))
	if err != nil {
		return nil, err
	}
	return &consumer{
		Process: p, name: name, metricsURL: "http://" + address, close: p.Kill,
		objects: func(m daemon.Metrics) float64 { return m.Sum("objects", nil) },
		saw: func(m daemon.Metrics, p progress) error {
			return expect("updates", m.Sum("updates", nil), p.sinceStart.Total())
		},
	}, nil
}

func command(env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

// logBeside puts a log in the control plane's folder, which is removed with it.
func logBeside(kubeconfig, name string) string {
	return filepath.Join(filepath.Dir(kubeconfig), name+".log")
}
