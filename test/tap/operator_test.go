package tap

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

const widgets = 12

// operator builds test/operator. The race detector is left out, as it would compile controller-runtime again.
var operator = sync.OnceValues(func() (string, error) {
	root, err := controlplane.Root()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, ".tools", "operator")
	if out, err := exec.Command("go", "build", "-C", filepath.Join(root, "test", "operator"), "-o", binary, ".").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the operator: %w\n%s", err, out)
	}
	return binary, nil
})

// shop is a namespace with Widgets and their settings.
type shop struct {
	t                            *testing.T
	api                          fixture.API
	namespace, widgets, settings string
}

func newShop(t *testing.T, size, variables int) shop {
	t.Helper()
	cp, api := cluster.Use(t)
	crd, err := os.ReadFile("../operator/widget/crd.yaml")
	fixture.Must(t, err)
	fixture.Must(t, cp.Apply(t.Context(), string(crd)))
	s := shop{t: t, api: api, namespace: api.Namespace()}
	s.widgets = "/apis/shop.example.com/v1/namespaces/" + s.namespace + "/widgets"
	api.AwaitStatus(s.widgets, http.StatusOK)
	s.settings = api.ConfigMap(s.namespace, "settings")
	env := make([]string, variables)
	for i := range env {
		env[i] = fmt.Sprintf(`"V%d":"on"`, i)
	}
	for i := range size {
		api.Create(s.widgets, fmt.Sprintf(`{"apiVersion":"shop.example.com/v1","kind":"Widget","metadata":{"name":"w%d"},"spec":{"env":{%s}}}`, i, strings.Join(env, ",")))
	}
	return s
}

// command ends the arguments of a run.
func (s shop) command(args ...string) []string {
	binary, err := operator()
	fixture.Must(s.t, err)
	return append([]string{"--output=json", "--", binary, "--namespace", s.namespace}, args...)
}

// stampOnceSettled has a neighbour write the time to the settings often enough to fit the queue's adds to the writes.
func (s shop) stampOnceSettled() {
	fixture.Await(s.t, "reconciled Widgets", widgets, func() int {
		return len(gjson.Get(s.api.Get(s.widgets), "items.#.status.observedGeneration").Array())
	})
	const every, span = time.Second, 14 * time.Second
	for began := time.Now(); time.Since(began) < span; {
		time.Sleep(every)
		s.api.As("syncer").Patch(s.settings, `{"metadata":{"annotations":{"at":%q}}}`, time.Now().UTC().Format(time.RFC3339Nano))
	}
}

func TestARestartExposesABug(t *testing.T) {
	t.Parallel()
	for bug, want := range map[string]string{
		"update":   "update deployments 200 dropped no-op/identical",
		"defaults": "update deployments 200 dropped no-op/identical",
		"create":   "create serviceaccounts 409 refused",
		"event":    "create events 201 stored real/change",
	} {
		t.Run(bug, func(t *testing.T) {
			t.Parallel()
			got := run(t, 1, append([]string{restartOnce, "--strict"}, newShop(t, 2, 1).command("--bug", bug)...)...).report()
			if counts := counted(got.AfterRestart); counts[want] < 2 {
				t.Errorf("want %q for each Widget, got %v", want, counts)
			}
		})
	}
}

func TestABugThatNeverSettlesIsNamed(t *testing.T) {
	t.Parallel()
	for bug, want := range map[string]string{
		"map-order": "update deployments 200 stored no-op/reorder spec.template.spec.containers[name=app].env",
		"timestamp": "update widgets/status 200 stored timestamp-only/timestamp status.lastReconcileTime",
		"conflict":  "update widgets/status 409 refused",
	} {
		t.Run(bug, func(t *testing.T) {
			t.Parallel()
			// A loop at full speed would starve the other tests.
			got := run(t, 1, append([]string{restartOnce, "--for=10s"}, newShop(t, 1, 30).command("--bug", bug, "--work=200ms", "--resync=1s")...)...).report()
			// The conflict's backoff may outgrow --settle, and then the restart shows it.
			if counts := counted(slices.Concat(got.Unsettled, got.AfterRestart)); counts[want] == 0 {
				t.Errorf("want %q, got %v", want, counts)
			}
		})
	}
}

func TestAnUncachedListIsRaised(t *testing.T) {
	t.Parallel()
	got := run(t, 1, append([]string{restartOnce}, newShop(t, widgets, 1).command("--bug=list", "--resync=3s")...)...).report()
	fixture.Equal(t, "afterRestart", []request{}, got.AfterRestart)
	if f := got.Findings; len(f) != 1 || f[0].Pattern != "read-loop" || f[0].Resource != "configmaps" {
		t.Fatalf("want one read-loop on configmaps, got %+v", f)
	}
	contains(t, got.Findings[0].Summary, "operator", "LIST")
}

func TestACorrectOperatorPasses(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"alone": nil, "on a timer": {"--resync=1s"}, "with leader election": {"--leader-elect=8s"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := run(t, 0, append([]string{restartOnce, "--strict"}, newShop(t, 3, 30).command(args...)...)...).report()
			fixture.Equal(t, "Deployments created", 3, counted(got.Requests)["create deployments 201 stored"])
		})
	}
}

// The Lease outlasts --settle, so a run that took the wait for quiet would pass.
func TestABugBehindLeaderElectionIsFound(t *testing.T) {
	t.Parallel()
	got := run(t, 1, append([]string{restartOnce}, newShop(t, 1, 1).command("--bug=create", "--leader-elect=8s")...)...)
	contains(t, got.stderr, "waiting for Lease")
	fixture.Equal(t, "afterRestart", map[string]int{"create serviceaccounts 409 refused": 1}, onceEach(counted(got.report().AfterRestart)))
}

func onceEach(counts map[string]int) map[string]int {
	for line := range counts {
		counts[line] = 1
	}
	return counts
}

func TestAWakeStormIsExplained(t *testing.T) {
	t.Parallel()
	storm := func(t *testing.T, code int, args ...string) report {
		t.Parallel()
		address, err := process.FreeAddress()
		fixture.Must(t, err)
		s := newShop(t, widgets, 1)
		cp, _ := cluster.Use(t)
		config := filepath.Join(t.TempDir(), "config.yaml")
		fixture.Must(t, os.WriteFile(config, []byte("thresholds: {minSpan: 5s}"), 0o600))
		flags := []string{"--for=10m", "--config", config, "--workqueue.metrics-url=http://" + address + "/metrics"}
		r := start(t, cp.Kubeconfig, append(flags, s.command(append(args, "--metrics-bind-address", address)...)...)...)
		s.stampOnceSettled()
		fixture.Must(t, r.Process.Signal(os.Interrupt))
		return r.wait(code).report()
	}
	t.Run("with the bug", func(t *testing.T) {
		got := storm(t, 1, "--bug=wake")
		if f := got.Findings; len(f) != 1 || f[0].Pattern != "wake-storm" {
			t.Fatalf("want one wake-storm, got %+v\n%+v", f, got.Wakes)
		}
		fixture.Equal(t, "who and what", []string{"operator", "metadata.annotations.at"}, slices.Concat(got.Findings[0].Controllers, got.Findings[0].Paths))
		contains(t, got.Findings[0].Advice, "predicate", "label")
		contains(t, got.Wakes.Queues[0].Summary, "queue `widget`", "follow `syncer`'s writes to `metadata.annotations.at` of ConfigMap `")
	})
	t.Run("with a predicate", func(t *testing.T) {
		got := storm(t, 0)
		if !slices.ContainsFunc(got.Wakes.Items, func(w wake) bool { return w.Writer == "syncer" }) || len(got.Wakes.Queues) != 1 {
			t.Errorf("the stamps and the queue should still be listed: %+v", got.Wakes)
		}
	})
}
