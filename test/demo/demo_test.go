package demo_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/demo"
)

// finding spells out the public JSON, so that a renamed key fails here.
type finding struct {
	Pattern     string   `json:"pattern"`
	Controllers []string `json:"controllers"`
	Suspects    []string `json:"suspects"`
	Rollout     bool     `json:"rollout"`
	Summary     string   `json:"summary"`
	Severity    string   `json:"severity"`
	Drive       string   `json:"drive"`
}

type hotspot struct {
	Controller string   `json:"controller"`
	Findings   []string `json:"findings"`
	NotRaised  string   `json:"notRaised"`
}

// view is what the exporter says at one moment.
type view struct {
	findings []finding
	metrics  daemon.Metrics
}

func TestDemoNamesEachBugAndNothingElse(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yaml")
	controlplane.Require(t, os.WriteFile(config, []byte("thresholds: {minQuiet: 15s}"), 0o600))
	d, err := demo.Start(t.Context(), demo.Options{ExporterArgs: []string{"--config", config}})
	controlplane.Require(t, err)
	t.Cleanup(d.Stop)
	live := watchLive(t, d)

	named := await(t, d, time.Minute, func(v view) error {
		var missing []error
		for _, c := range d.Controllers {
			if c.Pattern != "" && !v.raises(c.Name, c.Pattern) {
				missing = append(missing, fmt.Errorf("no %s names %s", c.Pattern, c.Name))
			}
		}
		// A reorder is raised as info a few writes before it is a warning.
		if slices.ContainsFunc(v.findings, func(f finding) bool {
			return slices.Contains(f.Controllers, demo.EnvShuffler) && f.Severity != "warning"
		}) {
			missing = append(missing, fmt.Errorf("%s has no warning", demo.EnvShuffler))
		}
		return errors.Join(missing...)
	})
	for _, want := range []struct {
		metric string
		labels daemon.Labels
	}{
		{"churn_writes_total", daemon.Labels{"controller": demo.NoOpUpdater, "class": "no-op", "cause": "identical"}},
		{"churn_writes_total", daemon.Labels{"controller": demo.EnvShuffler, "class": "no-op", "cause": "reorder"}},
		{"churn_writes_total", daemon.Labels{"controller": demo.LabelOverwriter, "class": "metadata-only"}},
		{"churn_writes_total", daemon.Labels{"controller": demo.StatusRestamper, "class": "timestamp-only"}},
		{"churn_writes_total", daemon.Labels{"controller": demo.WellBehaved, "class": "real"}},
		{"churn_metadata_overwrites_total", daemon.Labels{"controller": demo.LabelOverwriter, "overwritten": demo.LabelOwner}},
	} {
		if named.metrics.Sum(want.metric, want.labels) == 0 {
			t.Errorf("%s%s is zero", want.metric, want.labels)
		}
	}
	if !slices.ContainsFunc(named.findings, func(f finding) bool { return f.Rollout && slices.Contains(f.Controllers, demo.EnvShuffler) }) {
		t.Errorf("%s is not said to start rollouts: %+v", demo.EnvShuffler, named.findings)
	}

	for _, f := range named.findings {
		if f.Severity == "" || f.Drive == "" {
			t.Errorf("severity %q and drive %q: %s", f.Severity, f.Drive, f.Summary)
		}
	}
	hotspots, err := daemon.Items[hotspot](t.Context(), d.Exporter, "hotspots")
	controlplane.Require(t, err)
	for controller, isRaised := range map[string]bool{demo.StatusRestamper: true, demo.WellBehaved: false} {
		if !slices.ContainsFunc(hotspots, func(h hotspot) bool {
			return h.Controller == controller && (len(h.Findings) > 0) == isRaised && (h.NotRaised == "") == isRaised
		}) {
			t.Errorf("%s has no hotspot that says whether it is raised: %+v", controller, hotspots)
		}
	}

	if status := post(t, d.ControllersURL+"/fix/"+demo.WellBehaved); status != http.StatusNotFound {
		t.Errorf("fixing a controller with no bug: got status %d, want 404", status)
	}
	if status := post(t, d.ControllersURL+"/fix/"+demo.NoOpUpdater); status != http.StatusOK {
		t.Fatalf("fixing %s: got status %d", demo.NoOpUpdater, status)
	}
	cleared := await(t, d, 3*time.Minute, func(v view) error {
		if v.mentions(demo.NoOpUpdater) {
			return fmt.Errorf("%s is still named", demo.NoOpUpdater)
		}
		return nil
	})
	for _, c := range d.Controllers {
		if c.Pattern != "" && c.Name != demo.NoOpUpdater && !cleared.raises(c.Name, c.Pattern) {
			t.Errorf("%s is still broken, but its finding has cleared", c.Name)
		}
	}
	wantThePastToAgreeWith(t, d, live)
	controlplane.Require(t, d.Exporter.Crashed())
}

// await polls until check passes. It fails the test if any view on the way blames the wrong controller.
func await(t *testing.T, d *demo.Demo, limit time.Duration, check func(view) error) view {
	t.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(time.Second) {
		v, err := readView(t.Context(), d.Exporter)
		if err == nil {
			err = v.checkCulprits()
		}
		controlplane.Require(t, err)
		err = check(v)
		if err == nil {
			return v
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v\nfindings: %+v", limit, err, v.findings)
		}
	}
}

func readView(ctx context.Context, exporter *daemon.Daemon) (view, error) {
	findings, findingsErr := daemon.Items[finding](ctx, exporter, "findings")
	metrics, metricsErr := exporter.Metrics(ctx)
	return view{findings, metrics}, errors.Join(findingsErr, metricsErr)
}

// raises is true when both the API and the metrics have the finding.
func (v view) raises(controller, pattern string) bool {
	return v.metrics.Sum("churn_findings", daemon.Labels{"controller": controller, "pattern": pattern}) > 0 &&
		slices.ContainsFunc(v.findings, func(f finding) bool { return f.Pattern == pattern && slices.Contains(f.Controllers, controller) })
}

// mentions is true when either has the controller in any finding.
func (v view) mentions(controller string) bool {
	return v.metrics.Sum("churn_findings", daemon.Labels{"controller": controller}) > 0 ||
		slices.ContainsFunc(v.findings, func(f finding) bool { return slices.Contains(slices.Concat(f.Controllers, f.Suspects), controller) })
}

func (v view) checkCulprits() error {
	// Several controllers wake themselves, which is part of their loops and no storm.
	if slices.ContainsFunc(v.findings, func(f finding) bool {
		return slices.Contains(f.Controllers, demo.Stamper) || f.Pattern == "wake-storm" && !slices.Contains(f.Controllers, demo.WakesAll)
	}) {
		return fmt.Errorf("the wake storm has a wrong culprit: %+v", v.findings)
	}
	if v.mentions(demo.WellBehaved) {
		return fmt.Errorf("%s is blamed: %+v", demo.WellBehaved, v.findings)
	}
	for _, series := range v.metrics.Select("churn_writes_total", daemon.Labels{"controller": demo.WellBehaved}) {
		if series.Labels["class"] != "real" {
			return fmt.Errorf("%s is charged with a wasted write: %s", demo.WellBehaved, series.Labels)
		}
	}
	isOutsideControlPlane := func(name string) bool { return name != "kube-controller-manager" }
	for _, f := range v.findings {
		if !slices.ContainsFunc(slices.Concat(f.Controllers, f.Suspects), isOutsideControlPlane) {
			return fmt.Errorf("kube-controller-manager alone is blamed: %+v", f)
		}
	}
	return nil
}

func post(t *testing.T, url string) int {
	t.Helper()
	resp, err := http.Post(url, "", http.NoBody)
	controlplane.Require(t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}
