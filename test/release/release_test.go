package release

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func run(t *testing.T, dir string, wantCode int, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) || cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("%s %q: %v, want exit code %d\n%s", program, args, err, wantCode, out)
	}
	return string(out)
}

func root(t *testing.T) string {
	t.Helper()
	dir, err := controlplane.Root()
	controlplane.Require(t, err)
	return dir
}

func TestTheArchiveWorksOutsideTheCheckout(t *testing.T) {
	controlplane.RequireTool(t, "goreleaser")
	checkout := root(t)
	platform := runtime.GOOS + "_" + runtime.GOARCH
	var sums [2][]byte
	var dist string
	for i := range sums {
		dist = t.TempDir()
		run(t, checkout, 0, "hack/dist.sh", "1.2.3", dist, platform)
		var err error
		sums[i], err = os.ReadFile(filepath.Join(dist, "checksums.txt"))
		fixture.Must(t, err)
	}
	if !bytes.Equal(sums[0], sums[1]) {
		t.Errorf("two builds differ:\n%s\n%s", sums[0], sums[1])
	}
	archive := "churn-exporter_1.2.3_" + platform + ".tar.gz"
	checked := run(t, dist, 0, "shasum", "-a", "256", "--check", "checksums.txt")
	for _, name := range []string{archive, ".tgz", "rules.yaml", "churn-overview.json"} {
		if !strings.Contains(checked, name+": OK") {
			t.Errorf("%s has no checksum:\n%s", name, checked)
		}
	}
	charts, _ := filepath.Glob(filepath.Join(dist, "*.tgz"))
	run(t, dist, 0, controlplane.RequireTool(t, "helm"), append([]string{"lint", "--strict"}, charts...)...)

	home := t.TempDir()
	run(t, home, 0, "tar", "-xzf", filepath.Join(dist, archive))
	fixture.Equal(t, "the archive's files", "LICENSE churn-exporter kubectl-churn", strings.Join(strings.Fields(run(t, home, 0, "env", "LC_ALL=C", "ls")), " "))
	if got := run(t, home, 0, "./kubectl-churn", "--version"); !strings.Contains(got, "1.2.3") {
		t.Errorf("the plugin's version is %q", got)
	}
	recording := filepath.Join(checkout, "cmd/churn-exporter/testdata/recordings/env-shuffle.jsonl.gz")
	if report := run(t, home, 1, "./churn-exporter", "analyze", recording); !strings.Contains(report, "shop-operator keeps reordering") {
		t.Errorf("analyze says:\n%s", report)
	}

	cp := controlplane.New(t, controlplane.Options{})
	t.Chdir(home)
	t.Setenv("CHURN_EXPORTER_BIN", filepath.Join(home, "churn-exporter"))
	d := daemon.New(t, daemon.Options{Kubeconfig: cp.Kubeconfig, Args: []string{"--resources=configmaps"}})
	api := fixture.NewAPI(t, cp.Config())
	api.As("editor").Patch(api.ConfigMap(api.Namespace(), "settings"), `{"data":{"colour":"green"}}`)
	fixture.Await(t, "the write and the version", [2]float64{1, 1}, func() [2]float64 {
		metrics, err := d.Metrics(t.Context())
		fixture.Must(t, err)
		return [2]float64{metrics.Sum("churn_writes_total", daemon.Labels{"controller": "editor"}), metrics.Sum("churn_exporter_build_info", daemon.Labels{"version": "1.2.3"})}
	})
}

func TestAPlainBuildNamesItsCommit(t *testing.T) {
	checkout := root(t)
	binary := filepath.Join(t.TempDir(), "churn-exporter")
	run(t, checkout, 0, "go", "build", "-buildvcs=true", "-o", binary, "./cmd/churn-exporter")
	// A commit that has a tag is named by that.
	names := strings.Fields(run(t, checkout, 0, "git", "tag", "--points-at=HEAD") + run(t, checkout, 0, "git", "rev-parse", "--short=12", "HEAD"))
	got := run(t, checkout, 0, binary, "--version")
	if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(got, name) }) {
		t.Errorf("got %q, want one of %q in it", got, names)
	}
}
