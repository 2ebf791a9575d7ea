package daemon

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"churn-exporter/test/controlplane"
)

// Binary is the path of the program under test: $CHURN_EXPORTER_BIN, or else a
// build of this checkout, made once for each process. A test that runs with the
// race detector gets a binary that has it too.
func Binary() (string, error) {
	if path := os.Getenv("CHURN_EXPORTER_BIN"); path != "" {
		found, err := exec.LookPath(path)
		if err != nil {
			return "", fmt.Errorf("CHURN_EXPORTER_BIN: %w", err)
		}
		return filepath.Abs(found)
	}
	return built()
}

// RequireBinary is Binary for a test, which fails without it.
func RequireBinary(tb testing.TB) string {
	tb.Helper()
	binary, err := Binary()
	controlplane.Require(tb, err)
	return binary
}

var built = sync.OnceValues(func() (string, error) {
	root, err := controlplane.Root()
	if err != nil {
		return "", err
	}
	// The folder is kept, so that each test package need not link again. `go install`
	// replaces the file rather than writing into it, so running copies are safe.
	dir := filepath.Join(root, ".tools", "daemon")
	args := []string{"install"}
	if raceEnabled {
		dir += "-race"
		args = append(args, "-race")
	}
	unlock, err := lock(dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	cmd := exec.Command("go", append(args, "./cmd/churn-exporter")...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "GOBIN="+dir)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build churn-exporter: %w\n%s", err, out)
	}
	return filepath.Join(dir, "churn-exporter"), nil
})

// lock keeps test packages that run side by side from building into dir at once.
func lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		unlock()
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	return unlock, nil
}
