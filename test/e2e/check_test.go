package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"churn-exporter/internal/informer"
	"churn-exporter/test/fixture"
)

// report is the JSON that check and analyze print.
type report struct {
	Findings []finding
	Writes   []write
	Changes  struct {
		Findings []struct{ Key, Change string }
	}
}

func (o outcome) report(t *testing.T) report {
	t.Helper()
	var r report
	if err := json.Unmarshal([]byte(o.stdout), &r); err != nil {
		t.Fatalf("%v in:\n%s\n%s", err, o.stdout, o.stderr)
	}
	return r
}

// quickFindings is a --config under which a finding needs 2 s of writes, not the default 20.
const quickFindings = "thresholds: {minSpan: 2s}"

// repeat calls step four times a second until the function returned is called.
func repeat(step func(i int)) (stop func()) {
	done := make(chan struct{})
	var loop sync.WaitGroup
	loop.Go(func() {
		for i := 0; ; i++ {
			step(i)
			select {
			case <-done:
				return
			case <-time.After(250 * time.Millisecond):
			}
		}
	})
	return func() {
		close(done)
		loop.Wait()
	}
}

func TestCheckFailsOnlyOnALoop(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	looping := api.Namespace()
	calm := api.Namespace()
	stamped := api.ConfigMap(looping, "a")
	idle := api.ConfigMap(calm, "a")
	config := saved(t, quickFindings)
	check := func(namespace string) func() outcome {
		return command(t, "check", "--kubeconfig", cp.Kubeconfig, "--config", config, "--for", "10s", "--namespaces", namespace, "--resources", "cm", "--output", "json")
	}
	failing := check(looping)
	passing := check(calm)
	defer repeat(func(i int) {
		now := time.Unix(1_750_000_000+int64(i), 0).UTC().Format(time.RFC3339)
		// A write that fails leaves the loop no less of one.
		_, _, _ = api.As("stamper").Try(http.MethodPatch, stamped, fixture.MergePatch, fmt.Sprintf(`{"data":{"synced":%q}}`, now))
		_, _, _ = api.As("deployer").Try(http.MethodPatch, idle, fixture.MergePatch, fmt.Sprintf(`{"data":{"release":"r%d"}}`, i/20))
	})()

	bad := failing()
	good := passing()
	bad.wantCode(t, 1)
	fixture.Equal(t, "findings", []finding{{Pattern: "timestamp-loop", Controllers: []string{"stamper"}, Paths: []string{"data.synced"}}}, bad.report(t).Findings)
	good.wantCode(t, 0)
	fixture.Equal(t, "findings", []finding{}, good.report(t).Findings)
}

// A check that could see nothing must not pass.
func TestCheckThatCannotWatchIsAnError(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	unreachable, address := nowhere(t)
	powerless, err := cp.ServiceAccountKubeconfig(t.Context(), ns, "powerless")
	fixture.Must(t, err)
	stranger, err := cp.WriteKubeconfig(cp.TokenConfig("not-a-token"))
	fixture.Must(t, err)

	for cause, args := range map[string][]string{
		address:        {"--kubeconfig", unreachable},
		"Unauthorized": {"--kubeconfig", stranger},
		"deploymints":  {"--kubeconfig", cp.Kubeconfig, "--resources", "deploymints"},
		"configmaps":   {"--kubeconfig", powerless, "--resources", "cm"},
		"pods/status":  {"--kubeconfig", cp.Kubeconfig, "--resources", "pods/status"},
	} {
		result := command(t, append([]string{"check", "--for", "1s", "--namespaces", ns}, args...)...)()
		if result.code != 2 || !strings.Contains(result.stderr, cause) {
			t.Errorf("want exit code 2 and a word about %q; got %d:\n%s", cause, result.code, result.stderr)
		}
	}
}

func (o outcome) wantInconclusive(t *testing.T, cause string) {
	t.Helper()
	o.wantCode(t, 2)
	if !strings.Contains(o.stdout, `"inconclusive": true`) || !strings.Contains(o.stderr, "inconclusive: ") || !strings.Contains(o.stderr, cause) {
		t.Errorf("want an inconclusive report, and a word about %q:\n%s\n%s", cause, o.stdout, o.stderr)
	}
}

func TestCheckThatMissedWritesIsInconclusive(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	object := api.ConfigMap(ns, "a")

	// The first watch shows no change, and its successor finds that etcd has been compacted meanwhile.
	connected, disconnect := context.WithCancel(t.Context())
	defer disconnect()
	written := make(chan struct{})
	var hasRelisted atomic.Bool
	kubeconfig := proxied(t, cp, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		switch {
		case !r.URL.Query().Has("watch") || hasRelisted.Load():
			forward.ServeHTTP(w, r)
		case connected.Err() == nil:
			forward.ServeHTTP(w, r.WithContext(connected))
		default:
			<-written
			hasRelisted.Store(true)
			http.Error(w, "compacted", http.StatusGone)
		}
	})
	checkDuring(t, func() {
		defer close(written)
		disconnect()
		api.Patch(object, `{"data":{"a":"changed"}}`)
	}, "--kubeconfig", kubeconfig, "--namespaces", ns, "--resources", "cm").wantInconclusive(t, "while a watch was down")
}

func TestCheckOfAnObjectPastTheLimitsIsInconclusive(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1")
	deep := strings.Repeat("[", informer.MaxObjectDepth) + strings.Repeat("]", informer.MaxObjectDepth)
	api.Create(widgets.In("v1", ns), widgets.Manifest("v1", "a"))
	api.Patch(widgets.In("v1", ns)+"/a", `{"data":{"deep":%s}}`, deep)
	command(t, "check", "--kubeconfig", cp.Kubeconfig, "--for", "1s", "--namespaces", ns, "--resources", widgets.Name(), "--output", "json")().wantInconclusive(t, "nesting")
}

func TestCheckFailsOnlyOnALoopThatItsBaselineLacks(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	config := saved(t, quickFindings)
	// Each run has a namespace of its own, as in CI.
	check := func(writer string, args ...string) (wait func() outcome) {
		namespace := api.Namespace()
		object := api.ConfigMap(namespace, "a")
		t.Cleanup(repeat(func(i int) {
			now := time.Unix(1_750_000_000+int64(i), 0).UTC().Format(time.RFC3339)
			_, _, _ = api.As(writer).Try(http.MethodPatch, object, fixture.MergePatch, fmt.Sprintf(`{"data":{"synced":%q}}`, now))
		}))
		common := []string{"check", "--kubeconfig", cp.Kubeconfig, "--config", config, "--for", "6s", "--namespaces", namespace, "--resources", "cm", "--output", "json"}
		return command(t, append(common, args...)...)
	}
	first := check("stamper")()
	first.wantCode(t, 1)
	baseline := saved(t, first.stdout)

	sameLoop := check("stamper", "--baseline", baseline)
	otherLoop := check("newcomer", "--baseline", baseline)
	known := sameLoop()
	known.wantCode(t, 0)
	fixture.Equal(t, "findings", first.report(t).Findings, known.report(t).Findings)
	fixture.Equal(t, "changes", map[string]string{}, known.report(t).newAndGone())
	other := otherLoop()
	other.wantCode(t, 1)
	want := map[string]string{"timestamp-loop on configmaps by newcomer": "new", "timestamp-loop on configmaps by stamper": "gone"}
	fixture.Equal(t, "changes", want, other.report(t).newAndGone())
}

// newAndGone leaves out a change of rate, which a busy machine can cause.
func (r report) newAndGone() map[string]string {
	changes := map[string]string{}
	for _, c := range r.Changes.Findings {
		if c.Change != "changed" {
			changes[c.Key] = c.Change
		}
	}
	return changes
}
