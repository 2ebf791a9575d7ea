package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"churn-exporter/test/fixture"
)

// report is the JSON that check and analyze print.
type report struct {
	Findings []finding
	Writes   []write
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
		address:              {"--kubeconfig", unreachable},
		"Unauthorized":       {"--kubeconfig", stranger},
		"deploymints":        {"--kubeconfig", cp.Kubeconfig, "--resources", "deploymints"},
		"configmaps":         {"--kubeconfig", powerless, "--resources", "cm"},
		"no object to watch": {"--kubeconfig", cp.Kubeconfig, "--resources", "deployments"},
		"pods/status":        {"--kubeconfig", cp.Kubeconfig, "--resources", "pods/status"},
	} {
		result := command(t, append([]string{"check", "--for", "1s", "--namespaces", ns}, args...)...)()
		if result.code != 2 || !strings.Contains(result.stderr, cause) {
			t.Errorf("want exit code 2 and a word about %q; got %d:\n%s", cause, result.code, result.stderr)
		}
	}
}
