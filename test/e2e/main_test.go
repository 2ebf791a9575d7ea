// Package e2e runs the real binary against a real API server, makes a known
// number of writes of each kind, and compares what the binary reports.
package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"testing"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

// cluster has no controllers, so every write in a test's namespace is the test's own.
var cluster fixture.Cluster

func TestMain(m *testing.M) {
	defer cluster.Stop()
	m.Run()
}

// exporter is a running daemon.
type exporter struct {
	*daemon.Daemon
	t *testing.T
}

func serve(t *testing.T, kubeconfig string, args ...string) exporter {
	t.Helper()
	return exporter{daemon.New(t, daemon.Options{Kubeconfig: kubeconfig, Args: args}), t}
}

func (e exporter) scrape() daemon.Metrics {
	e.t.Helper()
	metrics, err := e.Metrics(e.t.Context())
	fixture.Must(e.t, err)
	return metrics
}

// counts maps "resource controller class/cause" to a number of writes.
type counts map[string]int

func (e exporter) writes(namespace string) counts {
	e.t.Helper()
	found := counts{}
	for _, s := range e.scrape().Select("churn_writes_total", daemon.Labels{"namespace": namespace}) {
		if s.Value > 0 && s.Labels["controller"] != marker {
			found[fmt.Sprintf("%s %s %s/%s", s.Labels["resource"], s.Labels["controller"], s.Labels["class"], s.Labels["cause"])] = int(s.Value)
		}
	}
	return found
}

// marker is the field manager of writes that only show how far the daemon has come.
const marker = "marker"

func (e exporter) awaitWrites(namespace string, want counts) {
	e.t.Helper()
	fixture.Await(e.t, "writes", want, func() counts { return e.writes(namespace) })
}

func (e exporter) sum(metric string, match daemon.Labels) int {
	e.t.Helper()
	return int(e.scrape().Sum(metric, match))
}

func (e exporter) awaitSum(metric string, match daemon.Labels, want int) {
	e.t.Helper()
	fixture.Await(e.t, fmt.Sprint(metric, match), want, func() int { return e.sum(metric, match) })
}

// states maps each resource's plural to its state.
func (e exporter) states() map[string]string {
	e.t.Helper()
	found := map[string]string{}
	for _, s := range e.scrape().Select("churn_exporter_resource_state", nil) {
		if s.Value == 1 {
			found[s.Labels["resource"]] = s.Labels["state"]
		}
	}
	return found
}

func (e exporter) awaitWatching(widgets fixture.Widgets) {
	e.t.Helper()
	e.awaitSum("churn_exporter_resource_state", daemon.Labels{"group": widgets.Group, "state": "watching"}, 1)
}

// write is an item of /api/v1/writes, or of a report's writes.
type write struct {
	Resource, Name, Class, Cause, Controller, Evidence, User string
	Changes                                                  []struct{ Path string }
}

type finding struct {
	Pattern            string
	Controllers, Paths []string
}

// outcome is how a command ended.
type outcome struct {
	code           int
	stdout, stderr string
}

// command starts the binary. The function returned waits for it.
func command(t *testing.T, args ...string) (wait func() outcome) {
	t.Helper()
	binary := daemon.RequireBinary(t)
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	fixture.Must(t, cmd.Start())
	return func() outcome {
		t.Helper()
		if err := cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
			fixture.Must(t, err)
		}
		return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func (o outcome) wantCode(t *testing.T, want int) {
	t.Helper()
	if o.code != want {
		t.Fatalf("exit code %d, want %d\n%s\n%s", o.code, want, o.stdout, o.stderr)
	}
}
