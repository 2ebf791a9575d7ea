package faults

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

// floodOfNames answers one resumed watch with an object for each of count managers,
// namespaces and names, written once and deleted. No real server makes those in a test's time.
func floodOfNames(count int) rule {
	var sent atomic.Bool
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !isWatch(r) || isStreamingList(r) || !strings.HasSuffix(r.URL.Path, "/configmaps") || sent.Swap(true) {
			return false
		}
		w.Header().Set("Content-Type", fixture.JSON)
		out := bufio.NewWriter(w)
		defer out.Flush()
		const event = `{"type":%q,"object":{"metadata":{"name":"name%d","namespace":"ns%[2]d","uid":"uid%[2]d","resourceVersion":"%d",` +
			`"managedFields":[{"manager":"manager%[2]d","time":"2026-03-01T10:00:0%[3]dZ"}]}}}` + "\n"
		for i := range count {
			for step, kind := range []string{"ADDED", "MODIFIED", "DELETED"} {
				fmt.Fprintf(out, event, kind, i, step+1)
			}
		}
		// The next watch goes to the real server, from where this one began.
		fmt.Fprintf(out, `{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":%q}}}`, r.URL.Query().Get("resourceVersion"))
		return true
	}
}

func TestAFloodOfNamesStaysWithinTheCapsAndHidesNoStorm(t *testing.T) {
	// More than any table holds.
	const flood = 25000
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	stormy := api.ConfigMap(ns, "stormy")
	p := newProxy(t, cp)
	kubeconfig, err := cp.WriteKubeconfig(p.through(cp.Config()))
	fixture.Must(t, err)
	config := filepath.Join(t.TempDir(), "config.yaml")
	fixture.Must(t, os.WriteFile(config, []byte("thresholds: {minSpan: 0s}"), 0o600))
	d := daemon.New(t, daemon.Options{Kubeconfig: kubeconfig, Args: []string{"--resources=configmaps", "--config=" + config, "--metrics.max-series=1000", "--look-back=0"}})
	sum := func(name string, labels daemon.Labels) float64 {
		metrics, err := d.Metrics(t.Context())
		fixture.Must(t, err)
		return metrics.Sum(name, labels)
	}

	// A watch that ends within a second, with nothing on it, is followed by a list instead.
	api.ConfigMap(ns, "first")
	fixture.Await(t, "creations", 1, func() float64 { return sum("churn_objects_created_total", daemon.Labels{"namespace": ns}) })
	p.follow(floodOfNames(flood))
	p.breakWatches(cutNow)
	for seen := 0.0; seen < flood; time.Sleep(time.Second) {
		before := seen
		fixture.Eventually(t, func() error {
			seen = sum("churn_objects_deleted_total", nil)
			if seen == before {
				return fmt.Errorf("stuck at %v of %d", seen, flood)
			}
			return nil
		})
	}
	const storm = 40
	for i := range storm {
		api.As("storm").Patch(stormy, `{"data":{"at":"2026-03-01T10:00:%02dZ"}}`, i)
	}

	fixture.Await(t, "writes", flood+storm, func() float64 { return sum("churn_writes_total", nil) })
	fixture.Await(t, "findings", 1, func() float64 { return sum("churn_findings", nil) })
	fixture.Equal(t, "the storm's findings", 1, sum("churn_findings", daemon.Labels{"controller": "storm", "namespace": ns}))
	if named := sum("churn_writes_total", daemon.Labels{"controller": "storm"}); named < storm/2 {
		t.Errorf("only %v of the storm's %d writes carry its name", named, storm)
	}
	if series := sum("churn_exporter_series", nil); series > 1000 {
		t.Errorf("%v series", series)
	}
	history, err := daemon.Items[struct{}](t.Context(), d, "writes?limit=10000")
	fixture.Must(t, err)
	// The history also holds deletions, whose evictions are counted with those of the writes.
	if evicted := sum("churn_exporter_evicted_total", daemon.Labels{"what": "history"}); int(evicted) < flood+storm-len(history) {
		t.Errorf("%d of %d writes are kept, and only %v are counted as evicted", len(history), flood+storm, evicted)
	}
	fixture.Equal(t, "writes kept", 2000, len(history))
}
