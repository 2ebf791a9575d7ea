// Package tap runs the real binary's tap between a real API server and real clients: kubectl,
// client-go, and the operator in test/operator.
package tap

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

var cluster fixture.Cluster

func TestMain(m *testing.M) {
	if args := os.Args[1:]; len(args) > 0 && args[0] == standInArgument {
		runStandIn(args[1], args[2], args[3], args[4])
		return
	}
	// The tests mostly wait, so more of them can run at once than there are cores.
	_ = flag.Set("test.parallel", "32")
	defer cluster.Stop()
	m.Run()
}

// running is one `churn-exporter run`, with a temporary folder of its own.
type running struct {
	*exec.Cmd
	t            *testing.T
	stdin        io.WriteCloser
	output, temp string
}

// start starts a run, given the arguments after `run --kubeconfig FILE`. The command finds kubectl on its PATH.
func start(t *testing.T, kubeconfig string, args ...string) *running {
	t.Helper()
	return startCommand(t, append([]string{"run", "--kubeconfig", kubeconfig}, args...)...)
}

func startCommand(t *testing.T, args ...string) *running {
	t.Helper()
	binary := daemon.RequireBinary(t)
	kubectl := controlplane.RequireTool(t, "kubectl")
	r := &running{t: t, output: t.TempDir(), temp: t.TempDir()}
	r.Cmd = exec.CommandContext(t.Context(), binary, args...)
	r.Env = append(os.Environ(), "TMPDIR="+r.temp, "PATH="+filepath.Dir(kubectl)+":"+os.Getenv("PATH"))
	for name, stream := range map[string]*io.Writer{"stdout": &r.Stdout, "stderr": &r.Stderr} {
		file, err := os.Create(filepath.Join(r.output, name))
		fixture.Must(t, err)
		defer file.Close()
		*stream = file
	}
	var err error
	r.stdin, err = r.StdinPipe()
	fixture.Must(t, err)
	fixture.Must(t, r.Start())
	return r
}

func (r *running) read(stream string) string {
	text, err := os.ReadFile(filepath.Join(r.output, stream))
	fixture.Must(r.t, err)
	return string(text)
}

// awaitLine returns the rest of the first line of standard error that begins with prefix.
func (r *running) awaitLine(prefix string) (rest string) {
	r.t.Helper()
	fixture.Eventually(r.t, func() error {
		for line := range strings.Lines(r.read("stderr")) {
			if after, found := strings.CutPrefix(line, prefix); found && strings.HasSuffix(after, "\n") {
				rest = strings.TrimSpace(after)
				return nil
			}
		}
		return fmt.Errorf("no line begins with %q in:\n%s", prefix, r.read("stderr"))
	})
	return rest
}

// result is how a run ended.
type result struct {
	t              *testing.T
	stdout, stderr string
}

// wait closes standard input, and fails the test unless the run exits with code and leaves no file behind.
func (r *running) wait(code int) result {
	r.t.Helper()
	r.stdin.Close()
	if err := r.Wait(); !errors.As(err, new(*exec.ExitError)) {
		fixture.Must(r.t, err)
	}
	res := result{r.t, r.read("stdout"), r.read("stderr")}
	if got := r.ProcessState.ExitCode(); got != code || strings.Contains(res.stderr, "DATA RACE") {
		r.t.Fatalf("exit code %d, want %d\n%.6000s\n%s", got, code, res.stdout, res.stderr[max(0, len(res.stderr)-6000):])
	}
	fixture.Await(r.t, "the files left behind", 0, func() int {
		left, _ := filepath.Glob(filepath.Join(r.temp, "churn-exporter*")) // The pattern is well formed.
		return len(left)
	})
	return res
}

// run starts a run on the shared cluster, and waits for it to exit with code.
func run(t *testing.T, code int, args ...string) result {
	t.Helper()
	cp, _ := cluster.Use(t)
	return start(t, cp.Kubeconfig, args...).wait(code)
}

func writeConfig(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "config.yaml")
	fixture.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// hold starts a run whose command lasts until wait, and returns the configuration that the command was given.
func hold(t *testing.T, args ...string) (*running, *rest.Config) {
	t.Helper()
	cp, _ := cluster.Use(t)
	return holdOn(t, cp, args...)
}

func holdOn(t *testing.T, cp *controlplane.ControlPlane, args ...string) (*running, *rest.Config) {
	t.Helper()
	r := start(t, cp.Kubeconfig, append(args, "--for=10m", "--output=json", "--", "sh", "-c", `echo "at $KUBECONFIG"; cat`)...)
	config, err := clientcmd.BuildConfigFromFlags("", r.awaitLine("at "))
	fixture.Must(t, err)
	config.QPS = -1
	config.UserAgent = "client/1"
	return r, config
}

type comparison struct{ New, Gone, Unchanged []string }

type report struct {
	Baseline                                  comparison
	Verdict                                   string
	Reasons                                   []string
	Given                                     []given
	Hotspots                                  []struct{ Controller string }
	Findings                                  []finding
	AfterRestart, Unsettled, Wasted, Requests []request
	Writes                                    []struct{ Name, Class, Cause, Controller, Evidence string }
	Wakes                                     wakes
}

type given struct {
	Resource string
	Objects  int
}

type finding struct {
	Pattern, Resource, Summary, Advice string
	Controllers, Paths                 []string
}

type wakes struct {
	Items  []wake
	Queues []struct {
		Name, Summary string
		Origins       []struct {
			Origin, Confidence  string
			Share, AddsPerEvent float64
			Wake                wake
		}
	}
}

type wake struct {
	Type, Resource, Writer, Class string
	Own                           bool
	Paths                         []string
	Events                        int
}

type request struct {
	Verb, Outcome, Group, Resource, Subresource, Namespace, Name, Class, Cause string
	Type, Reason, AllowedBy                                                    string
	Code, Count                                                                int
	Paths                                                                      []string
}

// counted sums requests under lines such as "update configmaps 200 dropped no-op/identical".
func counted(requests []request) map[string]int {
	counts := map[string]int{}
	for _, r := range requests {
		line := fmt.Sprint(r.Verb, " ", strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/"), " ", r.Code, " ", r.Outcome, " ", r.Class, "/", r.Cause, " ", strings.Join(r.Paths, ","))
		counts[strings.TrimRight(line, " /")] += r.Count
	}
	return counts
}

func (r result) report() (parsed report) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &parsed); err != nil {
		r.t.Fatalf("%v in:\n%s\n%s", err, r.stdout, r.stderr)
	}
	return parsed
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
