package ship

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// The audit log shows what the policy annotates, for ConfigMaps called "audited".
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, verbs: [patch], resources: [{group: "", resources: [configmaps], resourceNames: [audited]}]}
`

func TestInstall(t *testing.T) {
	dir := t.TempDir()
	auditLog := filepath.Join(dir, "audit.log")
	cp := controlplane.New(t, controlplane.Options{APIServerFlags: []string{
		"--audit-policy-file=" + writeFile(t, dir, "policy.yaml", auditPolicy), "--audit-log-path=" + auditLog,
	}})
	t.Run("whole cluster", func(t *testing.T) { testLifecycle(t, cp, auditLog) })
	t.Run("namespaced", func(t *testing.T) { testNamespaced(newCluster(t, cp)) })
	t.Run("namespaced with admission", func(t *testing.T) { testNamespacedWebhook(newCluster(t, cp)) })
	t.Run("edited webhook", func(t *testing.T) { testUpgradeOverAnEdit(newCluster(t, cp)) })
	t.Run("offered grants", func(t *testing.T) { testOfferedGrants(newCluster(t, cp)) })
	t.Run("sidecar", func(t *testing.T) { testSidecar(newCluster(t, cp)) })
	t.Run("sidecar with the tap and a ClusterRole", func(t *testing.T) { testTappedSidecar(newCluster(t, cp)) })
}

// helm runs the packaged chart from a folder outside the checkout.
func (c cluster) helm(verb, namespace, values string, flags ...string) (notes string) {
	c.t.Helper()
	c.run("helm", "package", chartDir, "--destination", c.home)
	packages, err := filepath.Glob(filepath.Join(c.home, "*.tgz"))
	fixture.Must(c.t, err)
	c.dir = c.home
	if !c.servesPolicies() {
		flags = append(flags, "--set=auditPolicy.enabled=false")
	}
	return c.pipe(values, "helm", append([]string{verb, release, packages[0], "--namespace", namespace, "--values=-"}, flags...)...)
}

// servesPolicies is false before Kubernetes 1.30, where the chart refuses auditPolicy.enabled.
func (c cluster) servesPolicies() bool {
	c.t.Helper()
	return strings.Contains(c.run("kubectl", "get", "--raw", "/apis/admissionregistration.k8s.io/v1"), "validatingadmissionpolicies")
}

// installed lists the kinds of the release's objects, in any namespace or none.
func (c cluster) installed() []string {
	c.t.Helper()
	kinds := "deployments,services,serviceaccounts,configmaps,secrets,networkpolicies,roles,rolebindings,clusterroles,clusterrolebindings," +
		"validatingwebhookconfigurations"
	if c.servesPolicies() {
		kinds += ",validatingadmissionpolicies,validatingadmissionpolicybindings"
	}
	found := strings.Fields(c.run("kubectl", "get", kinds, "--all-namespaces", "--selector=app.kubernetes.io/instance="+release, "--output=jsonpath={.items[*].kind}"))
	// kubectl takes an empty list without items, which 1.30 sends, for an object.
	found = slices.DeleteFunc(found, func(kind string) bool { return strings.HasSuffix(kind, "List") })
	slices.Sort(found)
	return found
}

func (c cluster) uninstall(namespace string) {
	c.t.Helper()
	c.run("helm", "uninstall", release, "--namespace", namespace)
	if left := c.installed(); len(left) > 0 {
		c.t.Errorf("uninstall left %v", left)
	}
}

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// countsWrites makes one real write in namespace, and waits for it under its writer's name.
func countsWrites(c cluster, p *pod, namespace, manager string) {
	c.t.Helper()
	c.write(namespace, manager)
	p.await("churn_writes_total", daemon.Labels{"resource": "configmaps", "namespace": namespace, "controller": manager, "class": "real"}, 1)
}

func onlyReads(c cluster, p *pod, namespace string) {
	c.t.Helper()
	c.apply(`{apiVersion: v1, kind: Secret, metadata: {namespace: %[1]s, name: target}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %[1]s, name: target}}`, namespace)
	base := "/api/v1/namespaces/" + namespace
	const body = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"target"}}`
	for _, attempt := range [][]string{
		{"get", "--raw", base + "/secrets"},
		{"get", "--raw", base + "/secrets/target"},
		{"get", "--raw", base + "/secrets?watch=true&timeoutSeconds=1"},
		{"create", "--raw", base + "/configmaps", "--filename=-"},
		{"replace", "--raw", base + "/configmaps/target", "--filename=-", "--validate=false"},
		{"delete", "--raw", base + "/configmaps/target"},
		{"delete", "--raw", "/apis/apps/v1/namespaces/" + namespace + "/deployments"},
	} {
		p.account.refused("Forbidden", body, "kubectl", attempt...)
	}
}

func testLifecycle(t *testing.T, cp *controlplane.ControlPlane, auditLog string) {
	const namespace = "churn"
	c := newCluster(t, cp)
	c.namespaces(namespace, "shop", "ignored")
	c.define("ServiceMonitor", "monitoring.coreos.com")
	c.define("PrometheusRule", "monitoring.coreos.com")

	if notes := c.helm("install", namespace, ""); !strings.Contains(notes, "kubectl -n churn port-forward deployment/churn-exporter 9781") {
		t.Errorf("the notes do not lead to the UI:\n%s", notes)
	}
	c.define("Gadget", "new.example.com")

	t.Run("defaults", func(t *testing.T) {
		c := newCluster(t, cp)
		p := c.runPod(namespace, release)
		// Every built-in resource and every earlier CRD is granted.
		expect(t, "forbidden", p.resourcesIn("forbidden"), "gadgets.new.example.com")
		expect(t, "failing", p.resourcesIn("failing"))
		countsWrites(c, p, "shop", "first")
		onlyReads(c, p, "shop")
		if !slices.Contains(p.container.Args, "--ui.listen-address=127.0.0.1:9781") {
			t.Errorf("the UI is not on loopback: %v", p.container.Args)
		}

		// An upgrade grants the new group, and the running exporter notices.
		c.helm("upgrade", namespace, "")
		p.await("churn_exporter_resource_state", daemon.Labels{"resource": "gadgets", "state": "watching"}, 1)
	})

	c.define("Diary", "private.example.com")
	certificate := cp.ServingCertificate()
	c.run("kubectl", "create", "secret", "generic", "web", "--namespace", namespace,
		"--from-file=tls.crt="+certificate.CertFile, "--from-file=tls.key="+certificate.KeyFile,
		fmt.Sprintf("--from-literal=web-config.yaml={tls_server_config: {cert_file: tls.crt, key_file: tls.key}, basic_auth_users: {%s: %q}}", webUser, webPasswordHash))
	c.helm("upgrade", namespace, readFile(t, everything), idleWebhook)
	issued := get[corev1.Secret](c, namespace, "secret", release+"-admission").Data
	generation := get[appsv1.Deployment](c, namespace, "deployment", release).Generation
	c.helm("upgrade", namespace, readFile(t, everything), idleWebhook)
	if !cmp.Equal(issued, get[corev1.Secret](c, namespace, "secret", release+"-admission").Data) {
		t.Error("an upgrade replaced the generated certificate")
	}
	if get[appsv1.Deployment](c, namespace, "deployment", release).Generation != generation {
		t.Error("an upgrade with the same values changed the Deployment")
	}
	c.define("Widget", "later.example.com")

	t.Run("everything on", func(t *testing.T) {
		c := newCluster(t, cp)
		p := c.runPod(namespace, release)
		expect(t, "forbidden", p.resourcesIn("forbidden"))
		expect(t, "watched custom resources", slices.DeleteFunc(p.resourcesIn("watching"), func(name string) bool { return !strings.HasSuffix(name, ".example.com") }),
			"gadgets.new.example.com", "widgets.later.example.com")
		p.account.refused("Forbidden", "", "kubectl", "get", "--raw", "/apis/private.example.com/v1/diarys")
		for _, excluded := range []string{"/api/v1/podtemplates", "/apis/apps/v1/replicasets"} {
			p.account.refused("Forbidden", "", "kubectl", "get", "--raw", excluded)
		}
		countsWrites(c, p, "shop", "second")

		for _, url := range []string{p.metricsURL(), "https://" + p.address("ui") + "/api/v1/writes"} {
			if _, err := process.Get(t.Context(), p.anonymous, url); err == nil || !strings.Contains(err.Error(), "401") {
				t.Errorf("%s without a password: got %v, want 401", url, err)
			}
			_, err := process.Get(t.Context(), p.loggedIn, url)
			fixture.Must(t, err)
		}
		c.helm("upgrade", namespace, readFile(t, everything))
		testWebhook(c, p, namespace)
		if c.servesPolicies() {
			testAuditPolicy(c, auditLog)
		}

		shipped := get[corev1.ConfigMap](c, namespace, "configmap", release+"-churn-overview").Data["churn-overview.json"]
		if shipped != readFile(t, "../../dashboards/churn-overview.json") {
			t.Error("the dashboard's ConfigMap does not hold the dashboard")
		}
	})
	c.uninstall(namespace)
}

func testAuditPolicy(c cluster, auditLog string) {
	c.write("shop", "audited")
	fixture.Eventually(c.t, func() error {
		c.patch(configMaps, "shop", "audited", `{}`, metav1.PatchOptions{FieldManager: "unchanged"})
		if !strings.Contains(readFile(c.t, auditLog), `"churn-exporter/no-op":"true"`) {
			return errors.New("no audit event has the annotation")
		}
		return nil
	})
	c.patch(configMaps, "shop", "audited", `{"data":{"colour":"blue"}}`, metav1.PatchOptions{FieldManager: "changed"})
	fixture.Eventually(c.t, func() error {
		for line := range strings.Lines(readFile(c.t, auditLog)) {
			if strings.Contains(line, "fieldManager=changed") && strings.HasSuffix(line, "\n") {
				if strings.Contains(line, "churn-exporter/no-op") {
					c.t.Errorf("a real change has the annotation: %s", line)
				}
				return nil
			}
		}
		return errors.New("the real change was not audited")
	})

	binary, err := daemon.Binary()
	fixture.Must(c.t, err)
	// Its exit status depends on how often the write above was repeated.
	report, _ := exec.Command(binary, "analyze", "--writes", "--output=json", auditLog).CombinedOutput()
	if !strings.Contains(string(report), `"identical"`) {
		c.t.Errorf("analyze does not take the annotation for a dropped write:\n%s", report)
	}
}

func testNamespaced(c cluster) {
	c.namespaces("tools", "team-a", "team-b", "team-c")
	c.helm("install", "tools", `watch: {namespaces: [team-a, team-b]}`)
	expect(c.t, "objects", c.installed(), "ConfigMap", "Deployment", "Role", "Role", "RoleBinding", "RoleBinding", "Service", "ServiceAccount")

	p := c.runPod("tools", release)
	expect(c.t, "forbidden", p.resourcesIn("forbidden"))
	c.write("team-c", "outsider")
	countsWrites(c, p, "team-a", "insider")
	countsWrites(c, p, "team-b", "insider")
	p.await("churn_writes_total", daemon.Labels{"controller": "outsider"}, 0)
	onlyReads(c, p, "team-a")
	p.account.refused("Forbidden", "", "kubectl", "get", "--raw", "/api/v1/namespaces/team-c/configmaps")
	p.account.refused("Forbidden", "", "kubectl", "get", "--raw", "/api/v1/nodes")
	c.uninstall("tools")
}

func testSidecar(c cluster) {
	const namespace, examples = "operators", "../../deploy/sidecar/"
	c.namespaces(namespace)
	c.run("kubectl", "apply", "--namespace", namespace, "--filename=testdata/operator.yaml")
	c.run("kubectl", "--namespace", namespace, "patch", "deployment", "operator", "--type=json", "--patch-file="+examples+"patch.yaml")

	p := c.runPod(namespace, "operator")
	// The operator may read Secrets, and the exporter still leaves them alone.
	expect(c.t, "watched", p.resourcesIn("watching"), "configmaps", "deployments.apps")
	expect(c.t, "forbidden", p.resourcesIn("forbidden"))
	countsWrites(c, p, namespace, "operator")

	var monitor struct {
		Spec struct {
			Selector            metav1.LabelSelector
			PodMetricsEndpoints []struct{ Port string }
		}
	}
	fixture.Must(c.t, yaml.Unmarshal([]byte(readFile(c.t, examples+"podmonitor.yaml")), &monitor))
	template := get[appsv1.Deployment](c, namespace, "deployment", "operator").Spec.Template
	for key, value := range monitor.Spec.Selector.MatchLabels {
		if template.Labels[key] != value {
			c.t.Errorf("the PodMonitor selects %s=%s, and the Pod has %v", key, value, template.Labels)
		}
	}
	_, err := process.Get(c.t.Context(), p.anonymous, "http://"+p.address(monitor.Spec.PodMetricsEndpoints[0].Port)+"/metrics")
	fixture.Must(c.t, err)
	if first := template.Spec.Containers[0].Name; first != "manager" {
		c.t.Errorf("the first container is %s, no longer the operator", first)
	}
}
