package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

type ratedFinding struct {
	ID, Pattern        string
	Controllers, Paths []string
	WritesPerMinute    float64
}

const watchOnlyRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: watcher, namespace: %[1]s}
rules: [{apiGroups: [%[2]s], resources: [widgets], verbs: [watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: watcher, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: watcher}
subjects: [{kind: ServiceAccount, namespace: %[1]s, name: watcher}]
`

func TestALoopThatNobodyWatchedIsFoundAtOnce(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1")
	ns := api.Namespace()
	api.Create(widgets.In("v1", ns), widgets.Manifest("v1", "a"))
	fixture.Must(t, cp.Apply(t.Context(), fmt.Sprintf(watchOnlyRole, ns, widgets.Group)))
	watchOnly, err := cp.ServiceAccountKubeconfig(t.Context(), ns, "watcher")
	fixture.Must(t, err)
	daemon.RequireBinary(t)

	const field = "status.lastSync"
	stamp := func() {
		api.As("stamper").Patch(widgets.In("v1", ns)+"/a/status", `{"status":{"lastSync":%q}}`, time.Now().Format(time.RFC3339Nano))
	}
	began := time.Now()
	writes := 0
	for ; time.Since(began) < 45*time.Second; time.Sleep(500 * time.Millisecond) {
		stamp()
		writes++
	}
	rate := float64(writes) / time.Since(began).Minutes()
	wantLoop := func(who string, found []ratedFinding) ratedFinding {
		t.Helper()
		if len(found) != 1 {
			t.Fatalf("%s finds %+v", who, found)
		}
		f := found[0]
		isNamed := f.Pattern == "timestamp-loop" && slices.Equal(f.Controllers, []string{"stamper"}) && slices.Equal(f.Paths, []string{field})
		if !isNamed || math.Abs(f.WritesPerMinute/rate-1) > 0.2 {
			t.Errorf("%s finds %+v, want stamper on %s at %.0f a minute", who, f, field, rate)
		}
		return f
	}
	scope := []string{"--namespaces", ns, "--resources", widgets.Name()}
	awaitTop := command(t, "top", "--kubeconfig", watchOnly, "-n", ns, "-o", "json")
	awaitInstant := command(t, append([]string{"check", "--kubeconfig", cp.Kubeconfig, "--look-back", "1h", "--for", "0s"}, scope...)...)
	awaitOwnPeriod := command(t, append([]string{"check", "--kubeconfig", cp.Kubeconfig, "--for", "1s"}, scope...)...)
	e := serve(t, cp.Kubeconfig, append(scope, "--log.format=json")...)

	top := awaitTop()
	top.wantCode(t, 0)
	var screen struct {
		Findings     []ratedFinding
		ReachSeconds map[string]int
	}
	fixture.Must(t, json.Unmarshal([]byte(top.stdout), &screen))
	inTop := wantLoop("top, with only the right to watch,", screen.Findings)
	if reach := screen.ReachSeconds[widgets.Name()]; reach < 44 || reach > int(time.Since(began).Seconds())+30 {
		t.Errorf("top claims to see back %d s", reach)
	}
	awaitInstant().wantCode(t, 1)
	awaitOwnPeriod().wantCode(t, 0)

	fixture.Await(t, "the finding in the log", true, func() bool { return strings.Contains(e.Logs(), "finding opened") })
	found, err := daemon.Items[ratedFinding](t.Context(), e.Daemon, "findings")
	fixture.Must(t, err)
	fixture.Equal(t, "the id in another process", inTop.ID, wantLoop("serve", found).ID)
	for _, evidence := range []string{`"finding":{"id":"` + inTop.ID, `"changes":[{"path":"` + field, `"advice":"`, `"cost":{`} {
		if !strings.Contains(e.Logs(), evidence) {
			t.Errorf("the log lacks %s", evidence)
		}
	}
	fixture.Equal(t, "counted writes", counts{}, e.writes(ns))
	fixture.Equal(t, "counted creations", 0, e.sum("churn_creations_total", nil)+e.sum("churn_created_bytes_total", nil))
	stamp()
	e.awaitWrites(ns, counts{"widgets stamper timestamp-only/timestamp": 1})
}

func TestTooLittlePastIsNotTakenForAQuietCluster(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	term := newTerminal(t, "churn-exporter", cp.Kubeconfig)
	term.expect(2, []string{"check", "--look-back=5s", "--for=0s", "--namespaces", ns, "--resources=configmaps"}, "too little to judge")
	top := term.start("top", "--look-back=5s", "-n", ns)
	top.await("too little of the past", "resources for 30s")
	fixture.Must(t, top.Process.Signal(os.Interrupt))
	top.ends(0, "Sees back", "a slow loop takes minutes")
}
