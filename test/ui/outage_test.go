package ui

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

const quickFindings = "thresholds: {minSpan: 1s, minQuiet: 10s}"

// quietTime is its minQuiet, and the daemon's tick.
const quietTime = 10*time.Second + 3*time.Second

func TestNotSeenIsNotFixed(t *testing.T) {
	t.Parallel()
	plane := controlplane.New(t, controlplane.Options{})
	s := scene{t: t, api: fixture.NewAPI(t, plane.Config())}
	s.namespace = s.api.Namespace()
	s.api.Grant(s.namespace, "reader", "configmaps", "services")
	kubeconfig, err := plane.ServiceAccountKubeconfig(t.Context(), s.namespace, "reader")
	fixture.Must(t, err)
	config := filepath.Join(t.TempDir(), "config.yaml")
	fixture.Must(t, os.WriteFile(config, []byte(quickFindings), 0o600))
	args := []string{"--config", config, "--namespaces", s.namespace, "--resources", "configmaps,services"}
	s.Daemon = daemon.New(t, daemon.Options{Kubeconfig: kubeconfig, Args: args})

	binary := daemon.RequireBinary(t)
	check, err := process.Start(exec.Command(binary, append([]string{"check", "--for", "1h", "--kubeconfig", kubeconfig}, args...)...), filepath.Join(t.TempDir(), "check.log"))
	fixture.Must(t, err)
	t.Cleanup(check.Kill)
	logs := func(p *process.Process, text string) {
		t.Helper()
		fixture.Await(t, "a log with "+text, true, func() bool { return strings.Contains(p.Logs(), text) })
	}
	logs(check, "Watching 2 resources")

	b := newBrowser(t)
	settings := s.api.ConfigMap(s.namespace, "settings")
	b.open(s.UIURL)
	b.await("#status", "Live")
	b.do(chromedp.Click(chromedp.CSS("#pause")))
	// A watch outlives its role, so this shows only once the server is back.
	s.api.Grant(s.namespace, "reader", "services")
	flip := func(round int) { s.api.As("flipper").Patch(settings, `{"metadata":{"labels":{"n":"%d"}}}`, round%2) }
	s.loopUntilFound("configmaps", flip)
	// Some more, so that check has seen as much.
	for round := range 10 {
		flip(round)
		time.Sleep(100 * time.Millisecond)
	}
	lastWrite := time.Now()
	unobserved := func() (inAPI bool, inMetrics float64) {
		found, err := daemon.Items[struct{ Unobserved bool }](t.Context(), s.Daemon, "findings")
		fixture.Must(t, err)
		metrics, err := s.Metrics(t.Context())
		fixture.Must(t, err)
		if len(found) != 1 || metrics.Sum("churn_findings", nil) != 1 {
			t.Fatalf("%d findings are open, want 1", len(found))
		}
		return found[0].Unobserved, metrics.Sum("churn_finding_unobserved", nil)
	}

	plane.KillAPIServer()
	b.await("#health", "Nothing is watched", "configmaps (failing)")
	b.await("#status", "Paused")
	b.do(chromedp.Click(chromedp.CSS("#pause")))
	b.await("#status", "Not watching")
	b.await(".findings", "flipper", "unobserved", "when last seen")
	logs(s.Process, "finding unobserved")

	fixture.Must(t, plane.StartAPIServer(t.Context()))
	b.follow(".findings .sentence")
	b.await("#health", "1 resource cannot be watched", "configmaps (forbidden)")
	b.await("#status", "Partial")
	b.await("#finding-status", "configmaps stopped being watched")
	time.Sleep(time.Until(lastWrite.Add(quietTime)))
	if inAPI, inMetrics := unobserved(); !inAPI || inMetrics != 1 {
		t.Errorf("past its quiet time, unobserved is %t in the API and %g in the metrics", inAPI, inMetrics)
	}
	fixture.Must(t, check.Signal(os.Interrupt))
	logs(check, "Status     unobserved: configmaps could not be watched")

	s.api.Grant(s.namespace, "reader", "configmaps", "services")
	logs(s.Process, "finding observed again")
	b.await("#status", "Live")
	b.await("#headline", "● open")
	fixture.Equal(t, "the banner", []string{""}, b.texts("#health"))
	if inAPI, inMetrics := unobserved(); inAPI || inMetrics != 0 {
		t.Errorf("watched again, unobserved is %t in the API and %g in the metrics", inAPI, inMetrics)
	}

	s.Kill()
	b.await("#offline:not([hidden])", "cannot be reached")
	b.do(chromedp.Click(chromedp.CSS("#pause")))
	b.await("#pause", "Resume")
	fixture.Equal(t, "banners on a paused page", 1, len(b.texts("#offline:not([hidden])")))
}
