package ship

import (
	"flag"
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

var update = flag.Bool("update", false, "rewrite deploy/prometheus/rules.yaml from the chart")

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

func TestPlainRuleFileIsTheCharts(t *testing.T) {
	want := rulesHeader + newShell(t, "").ruleFile("")
	if *update {
		writeFile(t, rulesDir, "rules.yaml", want)
	}
	if diff := cmp.Diff(want, readFile(t, rulesFile)); diff != "" {
		t.Errorf("rules.yaml is stale: run `go test ./ship -run PlainRuleFile -update` in test/\n%s", diff)
	}
}

func TestRulesPassPromtool(t *testing.T) {
	sh := newShell(t, "")
	sh.run("promtool", "check", "rules", rulesFile)
	sh.run("promtool", "test", "rules", rulesDir+"/rules_test.yaml")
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

func TestRulesAndExporterAgreeOnTheControlPlane(t *testing.T) {
	pattern := regexp.MustCompile(`controller=~"(.*?)"`).FindStringSubmatch(readFile(t, rulesFile))[1]
	inRules := regexp.MustCompile("^(?:" + pattern + ")$")
	// Every word of either list is tried in every form, so a name added to one alone shows.
	words := regexp.MustCompile(`[\w-]+`).FindAllString(pattern+readFile(t, "../../internal/model/controlplane.go"), -1)
	for _, word := range append(words, "aws-load-balancer", "system:unheard-of") {
		for _, name := range []string{word, "sa:kube-system/" + word, "sa:kube-system/" + word + "-controller", "sa:shop/" + word} {
			got := inRules.MatchString(name)
			want := model.IsControlPlane(name)
			if got != want {
				t.Errorf("%s is part of the control plane: the rules say %t, the exporter %t", name, got, want)
			}
		}
	}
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
