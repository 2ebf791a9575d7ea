package metrics_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/metrics"
)

type fixture struct {
	*metrics.Metrics
	registry *prometheus.Registry
	now      time.Time
}

func newFixture(t *testing.T, maxSeries int) *fixture {
	t.Helper()
	f := &fixture{registry: prometheus.NewPedanticRegistry(), now: time.Unix(1772359200, 0)}
	var err error
	f.Metrics, err = metrics.New(f.registry, metrics.Options{MaxSeries: maxSeries, IdleAfter: time.Hour, Now: func() time.Time { return f.now }})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) write(resource, namespace, controller string) {
	f.Write(&model.Write{Object: model.Object{Resource: resource, Namespace: namespace}, Controller: controller, Class: model.Real, Cause: model.Changed, Bytes: 10})
}

// sum adds up the series of a metric that have the label, given as name=value.
func (f *fixture) sum(t *testing.T, name, label string) (total float64, series int) {
	t.Helper()
	families, err := f.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			has := label == ""
			for _, pair := range m.GetLabel() {
				has = has || pair.GetName()+"="+pair.GetValue() == label
			}
			if has && family.GetName() == name {
				total += m.GetCounter().GetValue() + m.GetGauge().GetValue()
				series++
			}
		}
	}
	return total, series
}

// findingList has its second finding accepted as well.
type findingList []model.Finding

func (v findingList) Findings(model.Filter) []model.Finding { return v }
func (v findingList) Accepted(model.Filter) []model.Finding { return v[1:] }
func (v findingList) ExpectedShares() []model.ExpectedShare {
	return []model.ExpectedShare{{Controller: "a", Resource: "pods", Class: model.NoOp, Share: 0.5}}
}

func TestExposition(t *testing.T) {
	f := newFixture(t, 1000)
	web := model.Object{Group: "apps", Resource: "deployments", Namespace: "shop", Name: "web"}
	f.Write(&model.Write{Object: web, Controller: "a", Class: model.MetadataOnly, Cause: model.Changed, Bytes: 700, Overwrote: []string{"b"}})
	f.Write(&model.Write{Object: web, Controller: "a", Class: model.NoOp, Cause: model.Identical})
	f.Created(model.Creation{Object: model.Object{Resource: "nodes"}, Controller: "kubelet", Bytes: 900})
	f.Deleted(web)
	finding := model.Finding{Group: "apps", Resource: "deployments", Namespace: "shop", Pattern: model.Fight, Controllers: []string{"a", "b"}}
	finding.ID = "1"
	finding.Severity = model.Warning
	finding.Drive = model.Self
	finding.Fix = "Stop."
	finding.Paths = []string{"spec.a", "spec.b"}
	finding.LastSeen = time.Unix(1000, 0)
	rollout := finding
	rollout.Harm = model.PodsRestart
	rollout.ID = "2"
	rollout.Paths = nil
	rollout.Controllers = []string{"a"}
	rollout.Rollout = true
	rollout.Cost.FollowOnPerWrite = 2.5
	f.registry.MustRegister(f.State(
		func() []model.Coverage {
			return []model.Coverage{{Resource: "pods", Kind: "Pod", State: model.Watching, ClusterWide: true, Objects: 4, Gaps: 3}, {Group: "apps", Resource: "deployments", Kind: "Deployment", State: model.Forbidden}}
		}), metrics.NewFindings(findingList{finding, rollout}))
	metrics.NewReloads(f.registry)(false)

	const want = `
# HELP churn_writes_total Updates, by what they changed. The cause identical counts those that the API server dropped.
# TYPE churn_writes_total counter
churn_writes_total{cause="change",class="metadata-only",controller="a",group="apps",namespace="shop",resource="deployments"} 1
churn_writes_total{cause="identical",class="no-op",controller="a",group="apps",namespace="shop",resource="deployments"} 1
# HELP churn_written_bytes_total JSON size of the stored updates.
# TYPE churn_written_bytes_total counter
churn_written_bytes_total{class="metadata-only",controller="a",group="apps",namespace="shop",resource="deployments"} 700
# HELP churn_metadata_overwrites_total Writes that changed or removed another manager's label, annotation or owner reference, or took its field by a forced apply.
# TYPE churn_metadata_overwrites_total counter
churn_metadata_overwrites_total{controller="a",group="apps",namespace="shop",overwritten="b",resource="deployments"} 1
# HELP churn_creations_total Objects created, by creator.
# TYPE churn_creations_total counter
churn_creations_total{controller="kubelet",group="",namespace="",resource="nodes"} 1
# HELP churn_created_bytes_total JSON size of the objects created.
# TYPE churn_created_bytes_total counter
churn_created_bytes_total{controller="kubelet",group="",namespace="",resource="nodes"} 900
# HELP churn_objects_created_total Objects created.
# TYPE churn_objects_created_total counter
churn_objects_created_total{group="",namespace="",resource="nodes"} 1
# HELP churn_objects_deleted_total Objects deleted.
# TYPE churn_objects_deleted_total counter
churn_objects_deleted_total{group="apps",namespace="shop",resource="deployments"} 1
# HELP churn_findings Open findings, counted once for each party.
# TYPE churn_findings gauge
churn_findings{controller="a",group="apps",namespace="shop",pattern="fight",resource="deployments"} 2
churn_findings{controller="b",group="apps",namespace="shop",pattern="fight",resource="deployments"} 1
# HELP churn_finding_info 1 for each party of each open finding. The labels say what loops, how badly, and how to stop it.
# TYPE churn_finding_info gauge
churn_finding_info{controller="a",drive="self",fix="Stop.",group="apps",id="1",namespace="shop",path="spec.a",pattern="fight",resource="deployments",severity="warning"} 1
churn_finding_info{controller="b",drive="self",fix="Stop.",group="apps",id="1",namespace="shop",path="spec.a",pattern="fight",resource="deployments",severity="warning"} 1
churn_finding_info{controller="a",drive="self",fix="Stop.",group="apps",id="2",namespace="shop",path="",pattern="fight",resource="deployments",severity="warning"} 1
# HELP churn_finding_follow_on_ratio Writes by other controllers that each write of an open finding sets off.
# TYPE churn_finding_follow_on_ratio gauge
churn_finding_follow_on_ratio{id="1"} 0
churn_finding_follow_on_ratio{id="2"} 2.5
# HELP churn_finding_restarts_pods 1 if an open finding restarts pods, or else 0.
# TYPE churn_finding_restarts_pods gauge
churn_finding_restarts_pods{id="1"} 0
churn_finding_restarts_pods{id="2"} 1
# HELP churn_accepted_loop_info 1 for each party of each loop that an expected entry keeps from being a finding.
# TYPE churn_accepted_loop_info gauge
churn_accepted_loop_info{controller="a",group="apps",id="2",namespace="shop",path="",pattern="fight",resource="deployments"} 1
# HELP churn_expected_writes_ratio The fraction of a controller's recent wasted writes that the expected entries in --config cover.
# TYPE churn_expected_writes_ratio gauge
churn_expected_writes_ratio{class="no-op",controller="a",group="",namespace="",resource="pods"} 0.5
# HELP churn_exporter_config_last_reload_successful 0 while --config cannot be read, and the last good one is in use.
# TYPE churn_exporter_config_last_reload_successful gauge
churn_exporter_config_last_reload_successful 0
# HELP churn_exporter_resource_info Always 1. It gives each resource's kind, by which API servers before 1.34 count their watch events.
# TYPE churn_exporter_resource_info gauge
churn_exporter_resource_info{group="",kind="Pod",resource="pods"} 1
churn_exporter_resource_info{group="apps",kind="Deployment",resource="deployments"} 1
# HELP churn_rollout_findings Open findings whose writes start rollouts, counted once for each party.
# TYPE churn_rollout_findings gauge
churn_rollout_findings{controller="a",group="apps",namespace="shop",pattern="fight",resource="deployments"} 1
# HELP churn_exporter_resource_state 1 for the current state of the watch on a resource.
# TYPE churn_exporter_resource_state gauge
churn_exporter_resource_state{group="",resource="pods",state="watching"} 1
churn_exporter_resource_state{group="apps",resource="deployments",state="forbidden"} 1
# HELP churn_exporter_stored_writes_total Stored updates. It starts at zero, and is never folded or expired.
# TYPE churn_exporter_stored_writes_total counter
churn_exporter_stored_writes_total{group="",resource="pods"} 0
churn_exporter_stored_writes_total{group="apps",resource="deployments"} 1
# HELP churn_exporter_gaps_total Objects that changed unseen across a relist. They are never classified.
# TYPE churn_exporter_gaps_total counter
churn_exporter_gaps_total{group="",resource="pods"} 3
churn_exporter_gaps_total{group="apps",resource="deployments"} 0
# HELP churn_exporter_source_enabled 1 if the source is on. Without admission, dropped no-ops are not measured.
# TYPE churn_exporter_source_enabled gauge
churn_exporter_source_enabled{source="admission"} 0
churn_exporter_source_enabled{source="informer"} 1
`
	var names []string
	for line := range strings.Lines(want) {
		if rest, ok := strings.CutPrefix(line, "# TYPE "); ok {
			names = append(names, strings.Fields(rest)[0])
		}
	}
	if err := testutil.GatherAndCompare(f.registry, strings.NewReader(want), names...); err != nil {
		t.Error(err)
	}
	if problems, err := testutil.GatherAndLint(f.registry); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}

func TestNamespacesFoldBeforeControllers(t *testing.T) {
	f := newFixture(t, 100)
	for i := range 500 {
		f.write("pods", fmt.Sprint("ns", i), "operator")
	}
	if got, _ := f.sum(t, "churn_writes_total", "controller=operator"); got != 500 {
		t.Errorf("the controller has %v of 500 writes", got)
	}
	if got, _ := f.sum(t, "churn_writes_total", "namespace=_other"); got == 0 {
		t.Error("nothing was folded")
	}
}

func TestAFloodOfNamesKeepsTheCapTheTotalsAndANewStorm(t *testing.T) {
	const flood, storm, limit = 100000, 200, 1000
	f := newFixture(t, limit)
	for i := range flood {
		f.write(fmt.Sprint("things", i%300), fmt.Sprint("ns", i), fmt.Sprint("manager", i))
	}
	for range storm {
		f.write("pods", "shop", "storm")
	}
	writes, writeSeries := f.sum(t, "churn_writes_total", "")
	bytes, byteSeries := f.sum(t, "churn_written_bytes_total", "")
	if writes != flood+storm || bytes != 10*writes || writeSeries+byteSeries > limit {
		t.Errorf("%v writes and %v bytes in %d series", writes, bytes, writeSeries+byteSeries)
	}
	if got, _ := f.sum(t, "churn_writes_total", "controller=storm"); got < storm-10 {
		t.Errorf("the storm shows %v of %d writes under its name", got, storm)
	}
	if got, _ := f.sum(t, "churn_exporter_folded_total", "label=controller"); got == 0 {
		t.Error("folding was not counted")
	}
}

func TestIdleSeriesExpireAndFreeTheirRoom(t *testing.T) {
	f := newFixture(t, 100)
	for i := range 200 {
		f.write("pods", "shop", fmt.Sprint("manager", i))
	}
	f.now = f.now.Add(40 * time.Minute)
	f.write("pods", "shop", "manager0")
	f.now = f.now.Add(40 * time.Minute)
	f.write("pods", "shop", "newcomer")
	if got, series := f.sum(t, "churn_writes_total", "namespace=shop"); got != 3 || series != 2 {
		t.Errorf("%v writes in %d series, want 3 in 2", got, series)
	}
}

func TestLivenessFailsWhenStuck(t *testing.T) {
	handler := metrics.Handler(prometheus.NewRegistry(), func() bool { return true }, func() error { return errors.New("pods are stuck") })
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/healthz", nil))
	if reply.Code != http.StatusInternalServerError || reply.Body.String() != "pods are stuck\n" {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}

func TestOnlyReadinessWaits(t *testing.T) {
	handler := metrics.Handler(prometheus.NewRegistry(), func() bool { return false }, func() error { return nil })
	for path, want := range map[string]int{"/healthz": 200, "/metrics": 200, "/readyz": 503, "/api/v1/writes": 404} {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		if reply.Code != want {
			t.Errorf("%s: got %d, want %d", path, reply.Code, want)
		}
	}
}

func TestEveryFamilySharesTheCapAndLosesNothing(t *testing.T) {
	const flood = 2000
	f := newFixture(t, metrics.MinSeries)
	controller := f.Controller()
	for i := range flood {
		name := fmt.Sprint(i)
		object := model.Object{Resource: name}
		f.write(name, name, name)
		request := model.Request{Code: i}
		request.Object = object
		controller.Request(request)
		controller.Delivered(model.Delivery{Type: model.DeliveredUpdate, Object: object, Writer: name})
		controller.Added(model.QueueAdds{Queue: name, Count: 1})
	}
	for _, name := range []string{"churn_writes_total", "churn_requests_total", "churn_wakes_total", "churn_queue_adds_total"} {
		if total, _ := f.sum(t, name, ""); total != flood {
			t.Errorf("%s adds up to %v, want %d", name, total, flood)
		}
	}
	if series, _ := f.sum(t, "churn_exporter_series", ""); series > metrics.MinSeries {
		t.Errorf("%v series are past the cap", series)
	}
}

func TestEveryScraperGetsTheCountAndWhenItBegan(t *testing.T) {
	f := newFixture(t, 1000)
	handler := metrics.Handler(f.registry, func() bool { return true }, func() error { return nil })
	scrape := func(address string) string {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil)
		request.RemoteAddr = address
		request.Header.Set("Accept", "application/openmetrics-text;version=1.0.0")
		request.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", "10")
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		return reply.Body.String()
	}
	addresses := []string{"192.0.2.1:1000", "192.0.2.2:1000"}
	for _, address := range addresses {
		scrape(address)
	}
	f.now = time.Now().Truncate(time.Second).Add(time.Second)
	for range 40 {
		f.Deleted(model.Object{Resource: "nodes"})
	}
	const labels = `{group="",namespace="",resource="nodes"}`
	want := fmt.Sprintf("churn_objects_deleted_total%s 40.0\nchurn_objects_deleted_created%s %g\n", labels, labels, float64(f.now.Unix()))
	for _, address := range addresses {
		if got := scrape(address); !strings.Contains(got, want) {
			t.Errorf("%s got no\n%s\nin\n%s", address, want, got)
		}
	}
}
