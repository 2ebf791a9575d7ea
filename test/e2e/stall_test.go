package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

func TestABacklogKeepsThePaceAtWhichItWasWritten(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	path := api.ConfigMap(ns, "slow")
	e := serve(t, cp.Kubeconfig, "--namespaces="+ns, "--resources=configmaps")

	fixture.Must(t, e.Signal(syscall.SIGSTOP))
	const writes = 3
	var sent, answered [writes]time.Time
	for i := range writes {
		time.Sleep(2 * time.Second)
		sent[i] = time.Now()
		api.As("timer").Patch(path, `{"data":{"n":"%d"}}`, i+1)
		answered[i] = time.Now()
	}
	time.Sleep(6 * time.Second)
	fixture.Must(t, e.Signal(syscall.SIGCONT))

	e.awaitWrites(ns, counts{"configmaps timer real/change": writes})
	seen, err := daemon.Items[model.Write](t.Context(), e.Daemon, "writes")
	fixture.Must(t, err)
	slices.Reverse(seen)
	for i, w := range seen {
		const clockError = 2 * time.Second
		if w.Time.Before(sent[i].Add(-clockError)) || w.Time.After(answered[i].Add(clockError)) {
			t.Errorf("write %d is dated %s after it was sent", i, w.Time.Sub(sent[i]))
		}
	}
}

func TestABlockedLogStopsNeitherCountingNorTheExit(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	path := api.ConfigMap(ns, "counted")
	binary := daemon.RequireBinary(t)
	address, err := process.FreeAddress()
	fixture.Must(t, err)

	unread, log, err := os.Pipe()
	fixture.Must(t, err)
	defer unread.Close()
	defer log.Close()
	fixture.Must(t, log.SetWriteDeadline(time.Now().Add(time.Second)))
	if _, err := log.Write(make([]byte, 4<<20)); !os.IsTimeout(err) {
		t.Fatalf("the pipe is not full: %v", err)
	}
	cmd := exec.CommandContext(t.Context(), binary, "serve", "--kubeconfig="+cp.Kubeconfig, "--namespaces="+ns, "--resources=configmaps",
		"--web.listen-address="+address, "--ui.listen-address=", "--log.level=debug")
	cmd.Stderr = log
	fixture.Must(t, cmd.Start())
	sum := func(name string) func() float64 {
		return func() float64 {
			metrics, _ := daemon.Scrape(t.Context(), http.DefaultClient, "http://"+address+"/metrics") // It may not be listening yet.
			return metrics.Sum(name, nil)
		}
	}

	fixture.Await(t, "objects", 1, sum("churn_exporter_objects"))
	api.Patch(path, `{"data":{"n":"1"}}`)
	fixture.Await(t, "writes", 1, sum("churn_writes_total"))
	fixture.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	fixture.Must(t, cmd.Wait())
}
