package controlplane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// ErrMissingTool is wrapped by every error that is due to an absent program.
var ErrMissingTool = errors.New("missing tool")

// Root is the top of the checkout that holds the working directory.
func Root() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "hack", "tools.sh")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("%s is not inside a churn-exporter checkout", start)
}

// Tool finds a program in .tools/bin, then $KUBEBUILDER_ASSETS, then on PATH.
// .tools/bin comes first because hack/tools.sh has checked the versions there.
// $CHURN_KUBERNETES_BIN names a folder with the servers of another Kubernetes version.
func Tool(name string) (string, error) {
	var candidates []string
	isServer := name == "kube-apiserver" || name == "kube-controller-manager"
	if dir := os.Getenv("CHURN_KUBERNETES_BIN"); dir != "" && isServer {
		// Look nowhere else, or a test could pass on a version that it was not asked to try.
		return exec.LookPath(filepath.Join(dir, name))
	}
	if root, err := Root(); err == nil {
		candidates = append(candidates, filepath.Join(root, ".tools", "bin", name))
	}
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		candidates = append(candidates, filepath.Join(assets, name))
	}
	for _, candidate := range append(candidates, name) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: %s is not in .tools/bin, $KUBEBUILDER_ASSETS or PATH; see `make tools`", ErrMissingTool, name)
}

// RequireTool is Tool for a test, which it ends if the program is missing.
func RequireTool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := Tool(name)
	Require(tb, err)
	return path
}

// Skippable says whether err is a reason to skip tests instead of failing them:
// a missing tool, except when CI=true, where a skip would hide lost coverage.
func Skippable(err error) bool {
	return errors.Is(err, ErrMissingTool) && os.Getenv("CI") != "true"
}

// Require ends the test if err is not nil, by skipping it if err is Skippable.
func Require(tb testing.TB, err error) {
	tb.Helper()
	if Skippable(err) {
		tb.Skip(err)
	}
	if err != nil {
		tb.Fatal(err)
	}
}
