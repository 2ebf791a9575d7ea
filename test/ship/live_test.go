package ship

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/demo"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// A loaded machine slows the demo's two no-ops a second, hence the lower threshold.
const quickAlerts = `
serviceMonitor: {enabled: true}
rules:
  alerts:
    noOpWritesHigh: {for: 4s, perSecond: 0.5}
    timestampWritesHigh: {for: 4s}
    findingSustained: {for: 4s}
    rolloutLoop: {for: 4s}
    droppedWritesUnattributed: {for: 0s}
`

// The name needs escaping in an alert's link.
const pureLooper = "pure looper & co/v1"

func TestPrometheusOnTheDemo(t *testing.T) {
	rules := newShell(t, "").ruleFile(quickAlerts)
	controlplane.RequireTool(t, "prometheus")
	d, err := demo.Start(t.Context(), demo.Options{})
	controlplane.Require(t, err)
	t.Cleanup(d.Stop)
	loopWithoutChange(newCluster(t, d.ControlPlane))
	server := startPrometheus(t, d, rules)
	run := func(name string, test func(prometheus)) {
		t.Run(name, func(t *testing.T) { test(prometheus{t: t, api: server.api}) })
	}

	run("alerts name the culprits", func(p prometheus) { testCulprits(p, d) })
	run("the estimate agrees with admission", testEstimate)
	run("dashboards have data", testDashboards)
	run("no alert names the innocent", func(p prometheus) { testInnocents(p, d) })
	run("metrics pass promtool", func(p prometheus) {
		exposition, err := process.Get(p.t.Context(), http.DefaultClient, d.Exporter.WebURL+"/metrics")
		fixture.Must(p.t, err)
		newShell(p.t, "").pipe(string(exposition), "promtool", "check", "metrics")
	})
}

// loopWithoutChange runs a pure no-op loop, and some conflicts, on a resource that
// nothing else writes. The object is cluster-scoped, so its namespace label is empty.
func loopWithoutChange(c cluster) {
	c.apply(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: looped}, value: 1}`)
	classes := c.cp.Client.Resource(schema.GroupVersionResource{Group: "scheduling.k8s.io", Version: "v1", Resource: "priorityclasses"})
	loop := func(ctx context.Context, period time.Duration, patch string) {
		for ctx.Err() == nil {
			// The tests look at what was counted, which a failure here would show in.
			_, _ = classes.Patch(ctx, "looped", "application/merge-patch+json", []byte(patch), metav1.PatchOptions{FieldManager: pureLooper})
			time.Sleep(period)
		}
	}
	var running sync.WaitGroup
	running.Go(func() { loop(c.t.Context(), 200*time.Millisecond, `{}`) })
	running.Go(func() { loop(c.t.Context(), time.Second, `{"metadata":{"resourceVersion":"1"}}`) })
	c.t.Cleanup(running.Wait)
}

func testCulprits(p prometheus, d *demo.Demo) {
	for _, want := range []struct{ alert, controller, description string }{
		{"ChurnNoOpWritesHigh", demo.NoOpUpdater, `sends \d\.\d writes a second that change nothing to deployments.apps in namespace shop\. `},
		// The target's own namespace must not be filled in.
		{"ChurnNoOpWritesHigh", pureLooper, `change nothing to priorityclasses.scheduling.k8s.io\. `},
		{"ChurnTimestampWritesHigh", demo.StatusRestamper, `only timestamps to reports.demo.example.com in namespace infra\. `},
		{"ChurnRolloutLoop", demo.EnvShuffler, `reorder-loop pattern to deployments.apps in namespace shop\.`},
		{"ChurnFindingSustained", demo.LabelOverwriter, `one party to a fight over bundles.demo.example.com in namespace fleet\.`},
	} {
		annotations := p.awaitAlert(want.alert, want.controller, "Fix: ").Annotations
		text := annotations["description"]
		if !regexp.MustCompile("^" + want.controller + " .*" + want.description).MatchString(text) {
			p.t.Errorf("%s says %q", want.alert, text)
		}
		followLink(p, d, annotations["ui_url"], want.controller)
	}
}

func testInnocents(p prometheus, d *demo.Demo) {
	// The innocent controller must have written, or its silence would prove nothing.
	p.await(fmt.Sprintf(`rate(churn_writes_total{controller=%q}[%s]) > 0`, demo.WellBehaved, window))

	guilty := []string{pureLooper, demo.LabelOwner}
	for _, c := range d.Controllers {
		if c.Pattern != "" {
			guilty = append(guilty, c.Name)
		}
	}
	// Pending alerts count too, over the whole run.
	for _, alert := range p.query(`max_over_time(ALERTS{controller!=""}[1h])`) {
		if !slices.Contains(guilty, string(alert.Metric["controller"])) {
			p.t.Errorf("wrong culprit: %v", alert.Metric)
		}
	}
	// One slow scrape makes ChurnExporterDown pending for a moment.
	fixture.Eventually(p.t, func() error {
		if alerts := p.query(`ALERTS{controller=""}`); len(alerts) > 0 {
			return fmt.Errorf("false alerts: %v", alerts)
		}
		return nil
	})
	type group struct {
		Rules []struct{ Name, Health, LastError string }
	}
	for _, g := range fetch[struct{ Groups []group }](p, "rules").Groups {
		for _, rule := range g.Rules {
			if rule.Health != "ok" {
				p.t.Errorf("rule %s is %s: %s", rule.Name, rule.Health, rule.LastError)
			}
		}
	}
}

func testEstimate(p prometheus) {
	// PriorityClasses have the pure loop. Deployments mix one with stored writes.
	for _, resource := range []string{"priorityclasses", "deployments"} {
		fixture.Eventually(p.t, func() error {
			estimate := p.await(fmt.Sprintf(`group_resource:churn_dropped_writes_estimate:rate5m{resource=%q}`, resource))[0].Value
			counted := p.await(fmt.Sprintf(`sum(controller_namespace_resource:churn_writes:rate5m{resource=%q, cause="identical"}) > 0`, resource))[0].Value
			report := fmt.Errorf("%s: estimated %.2f a second, admission counted %.2f", resource, estimate, counted)
			if math.Abs(float64(estimate/counted)-1) > 0.1 {
				return report
			}
			p.t.Log(report)
			return nil
		})
	}
	// Backups get only stored writes. Were those not subtracted, this would be near 1.
	p.await(`group_resource:churn_dropped_writes_estimate:rate5m{resource="backups"} / (group_resource:churn_accepted_updates:rate5m > 0) < 0.2`)
}

// emptyOnTheDemo lists the queries that need not return data there, by panel and refId.
var emptyOnTheDemo = map[string]string{
	"Resources not watched/A": "the demo's exporter may watch everything",
	"Events it is sent/A":     "the demo's exporter has no tap",
}

func testDashboards(p prometheus) {
	paths, err := filepath.Glob("../../dashboards/*.json")
	if err != nil || len(paths) == 0 {
		p.t.Fatalf("no dashboards: %v", err)
	}
	labelValues := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	for _, path := range paths {
		var board struct {
			Templating struct {
				List []struct{ Type, Name, Query, AllValue string }
			}
			Panels []struct {
				Title   string
				Targets []struct{ RefID, Expr string }
			}
		}
		fixture.Must(p.t, json.Unmarshal([]byte(readFile(p.t, path)), &board))

		// Each variable takes the value that Grafana would start with: All, or the first.
		values := []string{"$__rate_interval", window}
		expand := func(expr string) string { return strings.NewReplacer(values...).Replace(expr) }
		for _, variable := range board.Templating.List {
			if variable.Type == "query" {
				match := labelValues.FindStringSubmatch(expand(variable.Query))
				value := variable.AllValue
				options := p.await(fmt.Sprintf(`group by (%[2]s) (%[1]s) unless on (%[2]s) vector(1)`, match[1], match[2]))
				if value == "" {
					value = string(options[0].Metric[model.LabelName(match[2])])
				}
				values = append(values, "$"+variable.Name, value)
			}
		}
		for _, panel := range board.Panels {
			for _, target := range panel.Targets {
				if reason, listed := emptyOnTheDemo[panel.Title+"/"+target.RefID]; listed {
					// Prometheus must still accept the query.
					p.t.Logf("%s has %d series: %s", panel.Title, len(p.query(expand(target.Expr))), reason)
				} else {
					p.await(expand(target.Expr))
				}
			}
		}
	}
}
