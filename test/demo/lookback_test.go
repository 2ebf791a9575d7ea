package demo_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"churn-exporter/test/daemon"
	"churn-exporter/test/demo"
	"churn-exporter/test/fixture"
)

// identified is what must be the same about a finding, however it was found.
type identified struct {
	ID, Pattern, Resource, Namespace string
	Controllers, Paths               []string
}

func describeAll(findings []identified) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%+v", f))
	}
	slices.Sort(lines)
	return lines
}

// watchLive starts an exporter that sees stored writes alone, as the past holds no others.
func watchLive(t *testing.T, d *demo.Demo) *daemon.Daemon {
	t.Helper()
	return daemon.New(t, daemon.Options{Kubeconfig: d.ControlPlane.Kubeconfig, Args: []string{"--look-back=0"}})
}

func wantThePastToAgreeWith(t *testing.T, d *demo.Demo, live *daemon.Daemon) {
	t.Helper()
	fixture.Eventually(t, func() error {
		out, err := exec.CommandContext(t.Context(), daemon.RequireBinary(t), "top", "-o=json", "--kubeconfig="+d.ControlPlane.Kubeconfig).Output()
		fixture.Must(t, err)
		var past struct{ Findings []identified }
		fixture.Must(t, json.Unmarshal(out, &past))
		watched, err := daemon.Items[identified](t.Context(), live, "findings")
		fixture.Must(t, err)
		for _, name := range []string{demo.EnvShuffler, demo.LabelOverwriter, demo.StatusRestamper} {
			if !slices.ContainsFunc(watched, func(f identified) bool { return slices.Contains(f.Controllers, name) }) {
				return fmt.Errorf("%s is not named live", name)
			}
		}
		if diff := cmp.Diff(describeAll(watched), describeAll(past.Findings)); diff != "" {
			return fmt.Errorf("findings (-live +past):\n%s", diff)
		}
		return nil
	})
}
