package tap

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

func TestARunThatShowsNothingIsAnError(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	address, err := process.FreeAddress()
	fixture.Must(t, err)
	unreachable, err := controlplane.WriteKubeconfig(t.TempDir(), &rest.Config{Host: "https://" + address, BearerToken: "none"})
	fixture.Must(t, err)
	stranger, err := cp.WriteKubeconfig(cp.TokenConfig("not-a-token"))
	fixture.Must(t, err)
	ns := api.Namespace()
	forbidden, err := cp.ServiceAccountKubeconfig(t.Context(), ns, "powerless")
	fixture.Must(t, err)
	const careless = "kubectl get --raw /api/v1/namespaces; true"

	for cause, args := range map[string][]string{
		"needs a command":                  {cp.Kubeconfig},
		"cannot start no-such-program":     {cp.Kubeconfig, "no-such-program"},
		"sh failed: exit status 3":         {cp.Kubeconfig, "sh", "-c", "kubectl get --raw /api; exit 3"},
		"be given {kubeconfig}":            {cp.Kubeconfig, "false"},
		"true ended and made no request":   {cp.Kubeconfig, "true"},
		"made no request within --for 1s":  {cp.Kubeconfig, "--for=1s", "sleep", "600"},
		"connection refused":               {unreachable, "sh", "-c", careless},
		"check the kubeconfig's credentia": {stranger, "sh", "-c", careless},
		"list namespaces was answered 403": {forbidden, "sh", "-c", careless},
		`"cofnigmaps" matched nothing`:     {cp.Kubeconfig, "--resources=cofnigmaps", "kubectl", "get", "configmaps", "-n", ns},
		"--workqueue.metrics-url must be":  {cp.Kubeconfig, "--workqueue.metrics-url=:8080", "true"},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			got := start(t, args[0], args[1:]...).wait(2)
			_, message, _ := strings.Cut(got.stderr, "error: ")
			contains(t, message, cause)
			isUsageError := strings.Contains(cause, "needs a command") || strings.Contains(cause, "must be")
			fixture.Equal(t, "has an inconclusive report", !isUsageError, strings.HasPrefix(got.stdout, "INCONCLUSIVE: "))
			fixture.Equal(t, `says "No findings"`, false, strings.Contains(got.stdout, "No findings"))
		})
	}
}

func awaitGone(t *testing.T, pids string) {
	t.Helper()
	for text := range strings.FieldsSeq(pids) {
		pid, err := strconv.Atoi(text)
		fixture.Must(t, err)
		fixture.Await(t, "process "+text+" has ended", true, func() bool {
			proc, _ := procfs.NewProc(pid)
			stat, err := proc.Stat()
			return err != nil || stat.State == "Z"
		})
	}
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	t.Parallel()
	if _, err := procfs.Self(); err != nil {
		t.Skip("this needs /proc")
	}
	cp, _ := cluster.Use(t)
	// make passes no signal on to the recipe's background job.
	makefile := filepath.Join(t.TempDir(), "Makefile")
	fixture.Must(t, os.WriteFile(makefile, []byte("run:\n\t@kubectl get --raw /healthz >/dev/null; $(LAUNCH) sleep 600 & echo pids $$$$ $$!; wait\n"), 0o600))

	for name, c := range map[string]struct {
		launch  string
		signals []os.Signal
		code    int
	}{
		"Ctrl-C, with a child in a session of its own": {"setsid", []os.Signal{os.Interrupt}, 0},
		"two signals, with a child that ignores them":  {"trap '' TERM;", []os.Signal{os.Interrupt, syscall.SIGHUP}, 0},
		"SIGQUIT": {"setsid", []os.Signal{syscall.SIGQUIT}, 0},
		"SIGKILL": {"setsid", []os.Signal{os.Kill}, -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, cp.Kubeconfig, "--", "make", "-f", makefile, "LAUNCH="+c.launch)
			pids := r.awaitLine("pids ")
			for _, signal := range c.signals {
				fixture.Must(t, r.Process.Signal(signal))
			}
			r.wait(c.code)
			awaitGone(t, pids)
		})
	}
}

func TestProcessesLeftInTheBackgroundAreReported(t *testing.T) {
	t.Parallel()
	const (
		note = "left processes running"
		get  = "kubectl get --raw /api/v1/namespaces"
	)
	contains(t, run(t, 0, "sh", "-c", get+"; sleep 600 &").stderr, note)
	fixture.Equal(t, "reported when there are none", false, strings.Contains(run(t, 0, "sh", "-c", get).stderr, note))
}
