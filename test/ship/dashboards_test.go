package ship

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"churn-exporter/test/fixture"
)

// panelQuery returns the last query of one of the overview's panels, with every variable at All.
func panelQuery(t *testing.T, title string) string {
	t.Helper()
	var board struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	fixture.Must(t, json.Unmarshal([]byte(readFile(t, "../../dashboards/churn-overview.json")), &board))
	for _, panel := range board.Panels {
		if panel.Title == title {
			return strings.NewReplacer("$cluster", ".*", "$resource", ".*", "$apiserver", "apiserver", "$__rate_interval", "5m").Replace(panel.Targets[len(panel.Targets)-1].Expr)
		}
	}
	t.Fatalf("no panel is called %q", title)
	return ""
}

// Kubernetes 1.34 put resource in the place of kind on apiserver_watch_events_total.
const apiserverPanels = `
tests:
  - interval: 1m
    input_series:
      - {series: 'apiserver_watch_events_total{job="apiserver", group="apps", version="v1", kind="Deployment"}', values: 0+180x10}
      - {series: 'apiserver_watch_events_total{job="apiserver", version="v1", resource="pods"}', values: 0+300x10}
      - {series: 'churn_exporter_resource_info{group="apps", kind="Deployment", resource="deployments"}', values: 1+0x10}
      - {series: 'churn_exporter_resource_info{kind="Pod", resource="pods"}', values: 1+0x10}
      - {series: 'group_resource:churn_stored_writes:rate5m{group="apps", resource="deployments"}', values: 1+0x10}
      - {series: 'group_resource:churn_stored_writes:rate5m{resource="pods"}', values: 1+0x10}
      - {series: 'apiserver_request_total{job="apiserver", resource="pods", verb="POST", code="409"}', values: 0+120x10}
    promql_expr_test:
      - expr: %q
        eval_time: 10m
        exp_samples: [{labels: '{group="apps", resource="deployments"}', value: 3}, {labels: '{resource="pods"}', value: 5}]
      - expr: %q
        eval_time: 10m
        exp_samples: [{labels: '{verb="POST", resource="pods"}', value: 2}]
`

func TestPanelsReadOldAndNewAPIServers(t *testing.T) {
	sh := newShell(t, "")
	sh.run("promtool", "test", "rules", writeFile(t, sh.home, "test.yaml",
		fmt.Sprintf(apiserverPanels, panelQuery(t, "Watchers woken per write"), panelQuery(t, "Conflicts (409)"))))
}

func TestTheNamespaceLabelReachesEveryQuery(t *testing.T) {
	rendered := newShell(t, "").template(`{dashboards: {enabled: true}, rules: {namespaceLabel: exported_namespace}}`, "--show-only=templates/dashboards.yaml")
	queries := regexp.MustCompile(`(?m)"(expr|query|legendFormat)": .*$`).FindAllString(rendered, -1)
	if !strings.Contains(strings.Join(queries, ""), `exported_namespace=~\"$namespace\"`) {
		t.Fatalf("no query filters by it:\n%s", rendered)
	}
	for _, query := range queries {
		if regexp.MustCompile(`[^$\w]namespace\b`).MatchString(query) {
			t.Errorf("the exporter's own namespace is used in %s", query)
		}
	}
}

// Kubernetes 1.34 added apiserver_resource_objects, which has the group in a label of its own.
const objectCountPanel = `
tests:
  - interval: 1m
    input_series:
      - {series: 'apiserver_storage_objects{job="apiserver", resource="widgets.a.example.com"}', values: 30}
      - {series: 'apiserver_storage_objects{job="apiserver", resource="events"}', values: 500}
      - {series: 'apiserver_resource_objects{job="apiserver", resource="events"}', values: 500}
      - {series: 'apiserver_resource_objects{job="apiserver", group="apps", resource="deployments"}', values: 4}
      - {series: 'group_resource:churn_stored_objects:sum{group="a.example.com", resource="widgets"}', values: 10}
      - {series: 'group_resource:churn_stored_objects:sum{group="apps", resource="deployments"}', values: 4}
    promql_expr_test:
      - expr: %q
        exp_samples: [{labels: '{resource="events"}', value: 500}, {labels: '{group="a.example.com", resource="widgets"}', value: 20}]
`

func TestWhatIsNotWatchedShowsAsTheRest(t *testing.T) {
	sh := newShell(t, "")
	sh.run("promtool", "test", "rules", writeFile(t, sh.home, "test.yaml", fmt.Sprintf(objectCountPanel, panelQuery(t, "Objects, watched and not"))))
}
