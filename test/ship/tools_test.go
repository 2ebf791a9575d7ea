package ship

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

const (
	chartDir = "../../deploy/helm/churn-exporter"
	release  = "churn-exporter"
)

// shell runs tools in a home of its own, where they can find no cluster but the test's.
type shell struct {
	t                *testing.T
	home, kubeconfig string
	// dir is the working directory. Empty means this package's.
	dir string
}

// newShell takes an empty kubeconfig for work that needs no cluster.
func newShell(t *testing.T, kubeconfig string) shell {
	t.Helper()
	if kubeconfig == "" {
		kubeconfig = os.DevNull
	}
	return shell{t: t, home: t.TempDir(), kubeconfig: kubeconfig}
}

// try returns standard output. Its error quotes all that the tool printed.
func (s shell) try(stdin, tool string, args ...string) (string, error) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), controlplane.RequireTool(s.t, tool), args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Dir = s.dir
	cmd.Env = []string{"HOME=" + s.home, "TMPDIR=" + s.home, "KUBECONFIG=" + s.kubeconfig, "PATH=" + os.Getenv("PATH")}
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s%s", tool, strings.Join(args, " "), err, &stderr, &stdout)
	}
	return stdout.String(), nil
}

func (s shell) pipe(stdin, tool string, args ...string) string {
	s.t.Helper()
	out, err := s.try(stdin, tool, args...)
	if err != nil {
		s.t.Fatal(err)
	}
	return out
}

func (s shell) run(tool string, args ...string) string {
	s.t.Helper()
	return s.pipe("", tool, args...)
}

// refused fails the test unless the tool fails and gives the reason.
func (s shell) refused(reason, stdin, tool string, args ...string) {
	s.t.Helper()
	_, err := s.try(stdin, tool, args...)
	if err == nil {
		s.t.Errorf("%s %v succeeded, want %q", tool, args, reason)
	} else if _, printed, _ := strings.Cut(err.Error(), "\n"); !strings.Contains(printed, reason) {
		s.t.Errorf("want %q, got: %v", reason, err)
	}
}

func templateArgs(extra ...string) []string {
	return slices.Concat([]string{"template", release, chartDir, "--namespace=churn", "--kube-version=1.34.0", "--values=-"}, extra)
}

// template renders the chart offline with values given as YAML.
func (s shell) template(values string, extra ...string) string {
	s.t.Helper()
	return s.pipe(values, "helm", templateArgs(extra...)...)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	fixture.Must(t, err)
	return string(content)
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	fixture.Must(t, os.MkdirAll(dir, 0o750))
	fixture.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
