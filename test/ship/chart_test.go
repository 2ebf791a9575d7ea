package ship

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"churn-exporter/test/fixture"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
)

const everything = "testdata/everything.yaml"

// manifests splits what helm rendered, by kind.
func manifests(t *testing.T, rendered string) map[string][]string {
	t.Helper()
	byKind := map[string][]string{}
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var head struct{ Kind string }
		fixture.Must(t, yaml.Unmarshal([]byte(document), &head))
		byKind[head.Kind] = append(byKind[head.Kind], document)
	}
	return byKind
}

func TestAChangeOfConfigLeavesThePodAlone(t *testing.T) {
	sh := newShell(t, "")
	empty := manifests(t, sh.template(""))
	filled := manifests(t, sh.template(`config: {expected: [{resource: a, maxPerMinute: 1, reason: r, until: 2027-01-31}], controllers: [{name: a, team: b}]}`))
	if diff := cmp.Diff(empty["Deployment"], filled["Deployment"]); diff != "" || slices.Equal(empty["ConfigMap"], filled["ConfigMap"]) {
		t.Errorf("the Deployment changes, or the ConfigMap does not:\n%s", diff)
	}
}

func TestLint(t *testing.T) {
	sh := newShell(t, "")
	sh.run("helm", "lint", "--strict", chartDir)
	sh.run("helm", "lint", "--strict", chartDir, "--values", everything)
}

func TestEachSwitchAddsItsObjects(t *testing.T) {
	sh := newShell(t, "")
	base := []string{"ClusterRole", "ClusterRoleBinding", "ConfigMap", "Deployment", "Service", "ServiceAccount"}
	with := func(kinds ...string) []string { return slices.Concat(base, kinds) }
	const webhook, ca = "ValidatingWebhookConfiguration", `"-----BEGIN CERTIFICATE-----"`
	for _, c := range []struct {
		values string
		kinds  []string
		has    string
	}{
		{``, base, `prometheus.io/port: "9780"`},
		{`image: {repository: r.example.com/c, digest: "sha256:` + strings.Repeat("a", 64) + `"}`, base, `r.example.com/c@sha256:aaaa`},
		{`livenessProbe: {tcpSocket: {port: metrics}}`, base, "failureThreshold: 6\n            periodSeconds: 20\n            tcpSocket:"},
		{`{rbac: {create: false}, serviceAccount: {create: false, name: mine}}`, []string{"ConfigMap", "Deployment", "Service"}, `serviceAccountName: mine`},
		{`watch: {namespaces: [a]}`, []string{"ConfigMap", "Deployment", "Role", "RoleBinding", "Service", "ServiceAccount"}, `--namespaces=a`},
		{`watch: {secrets: true}`, base, `--resources=*,secrets`},
		{`serviceMonitor: {enabled: true}`, with("ServiceMonitor"), `honorLabels: true`},
		{`prometheusRule: {enabled: true, labels: {release: kps}}`, with("PrometheusRule"), `release: kps`},
		{`dashboards: {enabled: true}`, base, `grafana_dashboard: "1"`},
		{`networkPolicy: {enabled: true}`, with("NetworkPolicy"), `policyTypes: [Ingress]`},
		{`auditPolicy: {enabled: true}`, with("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"), `key: no-op`},
		{`admission: {enabled: true}`, with("Secret", webhook), "failurePolicy: Ignore\n    timeoutSeconds: 1\n"},
		{`admission: {enabled: true}`, with("Secret", webhook), `admissions.enforcer/disabled: "true"`},
		{`admission: {enabled: true}`, with("Secret", webhook), `--admission.listen-address=:10250`},
		{`admission: {enabled: true, certificate: {source: certManager}}`, with("Certificate", "Issuer", webhook), `cert-manager.io/inject-ca-from: churn/churn-exporter-admission-issued`},
		{`admission: {enabled: true, certificate: {source: certManager, issuerRef: {name: corp}}}`, with("Certificate", webhook), "issuerRef:\n    name: corp"},
		{`admission: {enabled: true, certificate: {source: existingSecret, existingSecret: mine, caBundle: ` + ca + `}}`, with(webhook), `caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t`},
	} {
		rendered := sh.template(c.values)
		if diff := cmp.Diff(slices.Sorted(slices.Values(c.kinds)), slices.Sorted(maps.Keys(manifests(t, rendered)))); diff != "" {
			t.Errorf("%s:\n%s", c.values, diff)
		}
		if !strings.Contains(rendered, c.has) {
			t.Errorf("%s: no %q in:\n%s", c.values, c.has, rendered)
		}
		// A GitOps tool renders the chart at every sync, and reports any difference.
		if !slices.Contains(c.kinds, "Secret") && sh.template(c.values) != rendered {
			t.Errorf("%s: two renderings differ", c.values)
		}
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	sh := newShell(t, "")
	for values, reason := range map[string]string{
		`admision: {enabled: true}`:                                                            "admision",
		`rules: {alerts: {noOpWritesHigh: {for: soon}}}`:                                       "for",
		`rules: {alerts: {noOpWritesHigh: {perSecond: -1}}}`:                                   "perSecond",
		`watch: {namespaces: ["team-*"]}`:                                                      "namespaces",
		`rbac: {extraGroups: ["*"]}`:                                                           "extraGroups",
		`rbac: {extraGroups: [""]}`:                                                            "extraGroups",
		`rbac: {rules: [{apiGroups: [""], resources: [pods], verbs: [delete]}]}`:               "verbs",
		`ui: {expose: true}`:                                                                   "ui.expose needs ui.webConfigSecret",
		`ui: {expose: true, enabled: false, webConfigSecret: a}`:                               "ui.expose needs ui.enabled",
		`ui: {port: 9780}`:                                                                     "must differ",
		`metrics: {tls: true}`:                                                                 "metrics.tls needs metrics.webConfigSecret",
		`serviceAccount: {create: false}`:                                                      "needs serviceAccount.name",
		`rbac: {wildcard: true, deniedGroups: [a.io]}`:                                         "cannot honour rbac.deniedGroups",
		`rbac: {wildcard: true, rules: [{apiGroups: [""], resources: [pods]}]}`:                "rbac.rules replaces",
		`watch: {resources: [secrets]}`:                                                        "watch.secrets=true",
		`admission: {enabled: true, certificate: {existingSecret: a}}`:                         "must be set together",
		`admission: {enabled: true, certificate: {source: existingSecret, existingSecret: a}}`: "needs admission.certificate.caBundle",
		`admission: {enabled: true, certificate: {issuerRef: {name: a}}}`:                      "source=certManager",
		`admission: {enabled: true, realUpdates: [deployments]}`:                               "no core resource",
		`admission: {enabled: true, realUpdates: [nodes]}`:                                     "rules leave out",
		`admission: {enabled: true, rules: [{apiGroups: [apps]}]}`:                             "resources",
		`{admission: {enabled: true}, watch: {resources: [nodes]}}`:                            "would be sent nothing",
		`admission: {enabled: true, realUpdates: [secrets]}`:                                   "never sent",
	} {
		sh.refused(reason, values, "helm", templateArgs()...)
	}
	sh.refused("requires kubeVersion", `admission: {enabled: true}`, "helm", templateArgs("--kube-version=1.28.9")...)
	sh.refused("needs Kubernetes 1.30", `auditPolicy: {enabled: true}`, "helm", templateArgs("--kube-version=1.29.0")...)
}

func TestRBACFollowsTheClustersGroups(t *testing.T) {
	sh := newShell(t, "")
	rules := func(values string) []rbacv1.PolicyRule {
		rendered := sh.template(values, "--api-versions=v1/Pod,a.io/v1,a.io/v1/Cat,no.io/v1,sub.no.io/v2beta1,casino.io/v1")
		var role rbacv1.ClusterRole
		fixture.Must(t, yaml.UnmarshalStrict([]byte(manifests(t, rendered)["ClusterRole"][0]), &role))
		for _, rule := range role.Rules {
			if !slices.Equal(rule.Verbs, []string{"list", "watch"}) {
				t.Errorf("%s: verbs are %v", values, rule.Verbs)
			}
		}
		return role.Rules
	}

	granted := rules(`rbac: {extraGroups: [later.io], deniedGroups: [no.io]}`)[1].APIGroups
	for group, want := range map[string]bool{
		"apps": true, "a.io": true, "later.io": true,
		"apiregistration.k8s.io": true, // Helm's offline list lacks it.
		"casino.io":              true, // It only ends like the denied group.
		"no.io":                  false, "sub.no.io": false, "events.k8s.io": false,
		"v1": false, "": false, // The core group's wildcard would include Secrets.
	} {
		if slices.Contains(granted, group) != want {
			t.Errorf("group %q granted: got %t, want %t", group, !want, want)
		}
	}
	if slices.Contains(rules(`rbac: {deniedGroups: [apiregistration.k8s.io]}`)[1].APIGroups, "apiregistration.k8s.io") {
		t.Error("apiregistration.k8s.io is granted though denied")
	}
	if got := rules(`rbac: {wildcard: true}`); len(got) != 1 || got[0].APIGroups[0] != "*" {
		t.Errorf("wildcard: got %v", got)
	}
	if got := rules(`watch: {secrets: true, events: true}`)[2].Resources; !slices.Equal(got, []string{"secrets", "events"}) {
		t.Errorf("opt-ins: got %v", got)
	}
}

// walk visits every value in a decoded YAML tree, until visit says not to go deeper.
func walk(path string, node any, visit func(path string, node any) (descend bool)) {
	if !visit(path, node) {
		return
	}
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			walk(strings.TrimPrefix(path+"."+key, "."), child, visit)
		}
	case []any:
		for i, child := range node {
			walk(fmt.Sprintf("%s[%d]", path, i), child, visit)
		}
	}
}

// The API server drops an empty block, and a GitOps tool then adds it back for ever:
// the very loop that this exporter reports.
func TestNoEmptyBlocks(t *testing.T) {
	sh := newShell(t, "")
	bare := `{resources: null, nodeSelector: null, securityContext: null, podSecurityContext: null, metrics: {scrapeAnnotations: false},
		admission: {enabled: true, excludeNamespaces: [], excludeOwnNamespace: false}, auditPolicy: {enabled: true}}`
	for _, values := range []string{"", bare, readFile(t, everything)} {
		for kind, documents := range manifests(t, sh.template(values)) {
			for _, document := range documents {
				var tree any
				fixture.Must(t, yaml.UnmarshalStrict([]byte(document), &tree))
				walk("", tree, func(path string, node any) bool {
					_, isText := node.(string)
					if !isText && slices.Contains([]string{"<nil>", "[]", "map[]"}, fmt.Sprint(node)) && !strings.HasSuffix(path, "apiGroups") {
						t.Errorf("%s: %s is empty", kind, path)
					}
					return true
				})
			}
		}
	}
}

func TestValuesTableIsCompleteAndCurrent(t *testing.T) {
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([\\w.]+)` \\| `(.*?)` \\|").FindAllStringSubmatch(readFile(t, chartDir+"/README.md"), -1) {
		documented[row[1]] = strings.ReplaceAll(row[2], `\|`, "|")
	}
	var defaults any
	fixture.Must(t, yaml.Unmarshal([]byte(readFile(t, chartDir+"/values.yaml")), &defaults))
	walk("", defaults, func(path string, node any) bool {
		text, found := documented[path]
		if !found {
			children, _ := node.(map[string]any)
			if len(children) == 0 {
				t.Errorf("README.md has no row for %s", path)
			}
			return len(children) > 0
		}
		delete(documented, path)
		var stated any
		fixture.Must(t, yaml.Unmarshal([]byte(text), &stated))
		if !cmp.Equal(stated, node) {
			t.Errorf("README.md says that %s is %s, values.yaml %v", path, text, node)
		}
		return false
	})
	for path := range documented {
		t.Errorf("README.md has a row for %s, which is not a value", path)
	}
}
