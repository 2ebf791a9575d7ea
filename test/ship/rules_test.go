package ship

import (
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"churn-exporter/internal/model"
	"churn-exporter/test/fixture"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "rewrite the chart's list of Kubernetes' own writers, and deploy/prometheus/rules.yaml")

const (
	rulesDir    = "../../deploy/prometheus"
	rulesFile   = rulesDir + "/rules.yaml"
	rulesHeader = "# Generated from the chart's default values. To change a threshold, see docs/alerts.md.\n"
)

// ruleFile renders the PrometheusRule and returns its spec, which is a plain rule
// file. It cuts the text, as docs/alerts.md does, to keep comments and layout.
func (s shell) ruleFile(values string) string {
	s.t.Helper()
	manifest := s.template(values, "--set=prometheusRule.enabled=true", "--show-only=templates/prometheusrule.yaml")
	_, spec, _ := strings.Cut(manifest, "\nspec:\n")
	return strings.TrimSpace(regexp.MustCompile(`(?m)^  | +$`).ReplaceAllString(spec, "")) + "\n"
}

const controlPlaneTemplate = `{{/*
A quoted pattern for Kubernetes' own controllers, as field managers and as service accounts.
Generated from internal/model/controlplane.go by "make generate".
*/}}
{{- define "churn-exporter.controlPlane" -}}
"%s|sa:kube-system/(%s)"
{{- end -}}
`

// generated compares a file with what it should hold, or with -update rewrites it.
func generated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		writeFile(t, filepath.Dir(path), filepath.Base(path), want)
	}
	if diff := cmp.Diff(want, readFile(t, path)); diff != "" {
		t.Errorf("%s is stale: run `make generate`\n%s", path, diff)
	}
}

func TestPlainRuleFileIsTheCharts(t *testing.T) {
	managers, accounts := model.ControlPlaneNames()
	generated(t, chartDir+"/templates/_controlplane.tpl", fmt.Sprintf(controlPlaneTemplate, strings.Join(managers, "|"), strings.Join(accounts, "|")))
	generated(t, rulesFile, rulesHeader+newShell(t, "").ruleFile(""))
}

func TestRulesPassPromtool(t *testing.T) {
	sh := newShell(t, "")
	sh.run("promtool", "check", "rules", rulesFile)
	sh.run("promtool", "test", "rules", rulesDir+"/rules_test.yaml", rulesDir+"/identity_test.yaml")
}

func TestRulesFollowTheirValues(t *testing.T) {
	sh := newShell(t, "")
	writeFile(t, sh.home, "rules.yaml", sh.ruleFile(`
serviceMonitor: {enabled: true}
rules:
  runbookBase: https://example.com/books/
  uiURL: ""
  alertLabels: {team: platform}
  keepFiringFor: 0s
  alerts:
    timestampWritesHigh: {severity: critical, for: 5m, perSecond: 0.1, requireFinding: false}
    rolloutLoop: {enabled: false}
`))
	sh.run("promtool", "test", "rules", writeFile(t, sh.home, "test.yaml", readFile(t, "testdata/chart_rules_test.yaml")))
}

func TestEveryAlertHasARunbookAndTests(t *testing.T) {
	var rules struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations map[string]string
			}
		}
	}
	fixture.Must(t, yaml.Unmarshal([]byte(readFile(t, rulesFile)), &rules))
	var suite struct {
		Tests []struct {
			Cases []struct {
				Alert  string     `json:"alertname"`
				Firing []struct{} `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	fixture.Must(t, yaml.Unmarshal([]byte(readFile(t, rulesDir+"/rules_test.yaml")), &suite))
	fires := map[string]bool{}
	silent := map[string]bool{}
	for _, test := range suite.Tests {
		for _, c := range test.Cases {
			fires[c.Alert] = fires[c.Alert] || len(c.Firing) > 0
			silent[c.Alert] = silent[c.Alert] || len(c.Firing) == 0
		}
	}

	manual := readFile(t, "../../docs/alerts.md")
	var linked []string
	for _, group := range rules.Groups {
		for _, rule := range group.Rules {
			if rule.Alert == "" {
				continue
			}
			if !fires[rule.Alert] || !silent[rule.Alert] {
				t.Errorf("%s needs a test where it fires and one where it does not", rule.Alert)
			}
			if !strings.Contains(manual, "(runbooks/"+rule.Alert+".md)") {
				t.Errorf("docs/alerts.md does not list %s", rule.Alert)
			}
			path := filepath.Join("../..", rule.Annotations["runbook_url"])
			linked = append(linked, path)
			headings := regexp.MustCompile(`(?m)^##? .*`).FindAllString(readFile(t, path), -1)
			if diff := cmp.Diff([]string{"# " + rule.Alert, "## Meaning", "## Impact", "## Diagnosis", "## Mitigation"}, headings); diff != "" {
				t.Errorf("%s:\n%s", path, diff)
			}
		}
	}
	runbooks, err := filepath.Glob("../../docs/runbooks/*.md")
	fixture.Must(t, err)
	slices.Sort(linked)
	if diff := cmp.Diff(runbooks, linked); diff != "" {
		t.Errorf("runbooks and alerts differ:\n%s", diff)
	}
}
