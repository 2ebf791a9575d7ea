package ship

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

// idleWebhook names a resource that nothing here writes. Until routeWebhook has run,
// an upgrade's own no-ops would send the API server to a cluster IP that leads nowhere.
const idleWebhook = `--set-json=admission.rules=[{"apiGroups":["batch"],"resources":["jobs"]}],admission.realUpdates=[]`

func TestWebhookRules(t *testing.T) {
	sh := newShell(t, "")
	const critical = "nodes persistentvolumes secrets *.* *.certificates.k8s.io *.authentication.k8s.io *.authorization.k8s.io *.coordination.k8s.io"
	for _, c := range []struct{ why, values, sent, spared string }{
		{"GKE objects to the critical resources", ``, "pods pods/status namespaces *.apps *.a.io", critical},
		{"Autopilot refuses a wildcard", `rbac: {wildcard: true}`, "pods *.apps *.a.io", critical},
		{"only what is granted", `rbac: {rules: [{apiGroups: ["", apps], resources: [nodes, pods, deployments]}]}`, "pods deployments.apps", "nodes services *.apps"},
		{"only what is watched", `watch: {resources: [Pods, sts.apps, hpa.v2.autoscaling, "*.a.io"]}`, "pods *.apps *.autoscaling *.a.io *.sub.a.io", "services *.batch"},
		{"a name has no subgroups", `watch: {resources: [cats.a.io]}`, "*.a.io", "pods *.sub.a.io"},
		{"a short name may be anything", `watch: {resources: [pods, deploy]}`, "services *.apps", critical},
		{"own rules are taken as given", `admission: {realUpdates: [nodes], rules: [{apiGroups: [""], resources: [nodes]}]}`, "nodes nodes/status", "pods *.apps"},
	} {
		rendered := sh.template(c.values, "--set=admission.enabled=true,admission.certificate.source=certManager", "--api-versions=a.io/v1,sub.a.io/v1")
		var configuration admissionv1.ValidatingWebhookConfiguration
		fixture.Must(t, yaml.UnmarshalStrict([]byte(manifests(t, rendered)["ValidatingWebhookConfiguration"][0]), &configuration))
		named := map[string]bool{}
		for _, rule := range configuration.Webhooks[0].Rules {
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					named[strings.TrimSuffix(resource+"."+group, ".")] = true
				}
			}
		}
		for names, want := range map[string]bool{c.sent: true, c.spared: false} {
			for name := range strings.FieldsSeq(names) {
				if named[name] != want {
					t.Errorf("%s: %s is in the rules: got %t, want %t", c.why, name, !want, want)
				}
			}
		}
	}
}

func TestTheWebhookFollowsGKEsGuide(t *testing.T) {
	rendered := newShell(t, "").template(`admission: {enabled: true}`)
	var configuration admissionv1.ValidatingWebhookConfiguration
	fixture.Must(t, yaml.UnmarshalStrict([]byte(manifests(t, rendered)["ValidatingWebhookConfiguration"][0]), &configuration))
	webhook := configuration.Webhooks[0]
	var scopes []string
	for _, rule := range webhook.Rules {
		scopes = append(scopes, string(*rule.Scope))
	}
	expect(t, "scopes", slices.Compact(scopes), "Namespaced", "Cluster")
	excluded := webhook.NamespaceSelector.MatchExpressions[0]
	expect(t, string(excluded.Operator), excluded.Values, "kube-system", "kube-node-lease", "churn")
}

func (c cluster) patchWebhook(namespace, operation string) {
	c.t.Helper()
	c.run("kubectl", "patch", "validatingwebhookconfiguration", release+"-"+namespace, "--type=json", "--patch=["+operation+"]")
}

func (c cluster) apiServerMetrics() daemon.Metrics {
	c.t.Helper()
	metrics, err := daemon.Scrape(c.t.Context(), c.adminClient(), c.cp.URL()+"/metrics")
	fixture.Must(c.t, err)
	return metrics
}

// routeWebhook leads the API server's calls to where the exporter really listens.
func routeWebhook(c cluster, p *pod, namespace string) {
	t := c.t
	// Nothing routes a cluster IP here, so the Service becomes an alias of loopback.
	_, port, err := net.SplitHostPort(p.address("admission"))
	fixture.Must(t, err)
	if !slices.ContainsFunc(get[corev1.Service](c, namespace, "service", release).Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Port == 443 && p.TargetPort.StrVal == "admission"
	}) {
		t.Error("the Service does not lead the webhook's port to the admission listener")
	}
	c.patchWebhook(namespace, `{"op":"replace","path":"/webhooks/0/clientConfig/service/port","value":`+port+`}`)
	c.run("kubectl", "patch", "service", release, "--namespace", namespace, "--type=merge",
		`--patch={"spec":{"type":"ExternalName","externalName":"127.0.0.1","clusterIP":"","clusterIPs":null,"ipFamilies":null,"ipFamilyPolicy":null}}`)
}

// countsDropped sends empty patches to the object called target until one is
// counted. A call that times out is ignored and not repeated, hence the retries.
func countsDropped(c cluster, p *pod, namespace, manager string, resource schema.GroupVersionResource, subresources ...string) {
	c.t.Helper()
	fixture.Eventually(c.t, func() error {
		if p.metrics().Sum("churn_writes_total", daemon.Labels{"controller": manager, "resource": resource.Resource, "cause": "identical"}) > 0 {
			return nil
		}
		c.patch(resource, namespace, "target", `{}`, metav1.PatchOptions{FieldManager: manager}, subresources...)
		return fmt.Errorf("no dropped write by %s was counted", manager)
	})
}

// testWebhook has the real API server call the exporter through the chart's
// webhook, trusting the chart's certificate for the Service's name.
func testWebhook(c cluster, p *pod, namespace string) {
	t := c.t
	routeWebhook(c, p, namespace)
	// Secrets join the rules, as admission.rules may have it, so that only the match condition keeps them out.
	c.patchWebhook(namespace, `{"op":"add","path":"/webhooks/0/rules/0/resources/-","value":"secrets"}`)

	resource := func(group, name string) schema.GroupVersionResource {
		return schema.GroupVersionResource{Group: group, Version: "v1", Resource: name}
	}
	accounts := resource("", "serviceaccounts")
	deployments := resource("apps", "deployments")
	for _, in := range []string{"shop", namespace, "kube-system", "ignored"} {
		c.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: %s, name: target}}`, in)
	}
	c.apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: shop, name: target}}
---
{apiVersion: v1, kind: PodTemplate, metadata: {namespace: shop, name: target}, template: {spec: {containers: [{name: a, image: a}]}}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: shop, name: target}, spec: {selector: {matchLabels: {a: c}},
  template: {metadata: {labels: {a: c}}, spec: {containers: [{name: a, image: a}]}}}}
---
{apiVersion: private.example.com/v1, kind: Diary, metadata: {namespace: shop, name: target}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: target}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`)

	countsDropped(c, p, "shop", "core", accounts)
	countsDropped(c, p, "shop", "status", deployments, "status")
	countsDropped(c, p, "shop", "scale", deployments, "scale")
	c.apply(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: target}, value: 1}`)
	countsDropped(c, p, "", "cluster-scoped", resource("scheduling.k8s.io", "priorityclasses"))

	// The API server counts a call before it answers the write, so this is exact.
	sent := func(write func()) float64 {
		calls := func() float64 { return c.apiServerMetrics().Sum("apiserver_admission_webhook_request_total", nil) }
		before := calls()
		write()
		return calls() - before
	}
	const change = `{"metadata":{"labels":{"changed":"yes"}}}`
	if n := sent(func() {
		c.patch(resource("", "secrets"), "shop", "target", `{}`, metav1.PatchOptions{})
		c.patch(resource("coordination.k8s.io", "leases"), "shop", "target", `{}`, metav1.PatchOptions{})
		c.patch(resource("private.example.com", "diarys"), "shop", "target", `{}`, metav1.PatchOptions{})
		c.patch(resource("", "podtemplates"), "shop", "target", `{}`, metav1.PatchOptions{})
		c.patch(resource("apps", "replicasets"), "shop", "target", `{}`, metav1.PatchOptions{})
		c.patch(accounts, "shop", "target", `{}`, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		c.patch(accounts, "shop", "target", change, metav1.PatchOptions{})
		for _, excluded := range []string{namespace, "kube-system", "ignored"} {
			c.patch(accounts, excluded, "target", `{}`, metav1.PatchOptions{})
		}
	}); n != 0 {
		t.Errorf("Secrets, Leases, a denied group, excluded resources, a dry run, a real change and excluded namespaces made %v webhook calls", n)
	}
	if sent(func() { c.patch(configMaps, "shop", "target", change, metav1.PatchOptions{}) }) == 0 {
		t.Error("a real change to a resource in admission.realUpdates was not sent")
	}
}

// testNamespacedWebhook installs the release in the one namespace that it watches,
// with a certificate in an existing Secret.
func testNamespacedWebhook(c cluster) {
	const namespace = "solo"
	c.namespaces(namespace)
	c.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: target}}`, namespace)
	// An offline rendering is the shortest way to a certificate for the Service's name.
	var issued corev1.Secret
	fixture.Must(c.t, yaml.Unmarshal([]byte(manifests(c.t, c.template(`admission: {enabled: true}`, "--namespace="+namespace))["Secret"][0]), &issued))
	c.run("kubectl", "create", "secret", "tls", "mine", "--namespace", namespace,
		"--cert="+writeFile(c.t, c.home, "tls.crt", string(issued.Data["tls.crt"])), "--key="+writeFile(c.t, c.home, "tls.key", string(issued.Data["tls.key"])))
	c.helm("install", namespace, fmt.Sprintf(`{watch: {namespaces: [%s]},
		admission: {enabled: true, certificate: {source: existingSecret, existingSecret: mine, caBundle: %q}}}`, namespace, issued.Data["ca.crt"]))

	p := c.runPod(namespace, release)
	routeWebhook(c, p, namespace)
	countsDropped(c, p, namespace, "neighbour", configMaps)

	// With the wrong CA, writes still succeed, and both counters in ChurnWebhookFailing rise.
	selector := regexp.MustCompile(`fail_open_count\{.*name=~"(.*?)"`).FindStringSubmatch(readFile(c.t, rulesFile))[1]
	name := get[admissionv1.ValidatingWebhookConfiguration](c, namespace, "validatingwebhookconfiguration", release+"-"+namespace).Webhooks[0].Name
	if !regexp.MustCompile("^(" + selector + ")$").MatchString(name) {
		c.t.Errorf("ChurnWebhookFailing selects %s, and the webhook is called %s", selector, name)
	}
	c.patchWebhook(namespace, `{"op":"replace","path":"/webhooks/0/clientConfig/caBundle","value":"`+base64.StdEncoding.EncodeToString(c.cp.ServingCertificate().PEM)+`"}`)
	fixture.Eventually(c.t, func() error {
		before := c.apiServerMetrics()
		c.patch(configMaps, namespace, "target", `{}`, metav1.PatchOptions{})
		after := c.apiServerMetrics()
		own := daemon.Labels{"name": name}
		for _, metric := range []string{"apiserver_admission_webhook_fail_open_count", "apiserver_admission_webhook_request_total"} {
			if after.Sum(metric, own) <= before.Sum(metric, own) {
				return errors.New("a failed call did not count in " + metric)
			}
		}
		return nil
	})
	c.uninstall(namespace)
}

// testUpgradeOverAnEdit takes the way out of a conflict that docs/install.md gives.
func testUpgradeOverAnEdit(c cluster) {
	if strings.HasPrefix(c.run("helm", "version", "--short"), "v3.") {
		c.t.Skip("Helm 3 does not apply on the server, and has no conflicts")
	}
	const namespace, values = "edited", `admission: {enabled: true}`
	c.namespaces(namespace)
	c.helm("install", namespace, values, idleWebhook)
	c.patchWebhook(namespace, `{"op":"add","path":"/webhooks/0/namespaceSelector/matchExpressions/-","value":{"key":"control-plane","operator":"DoesNotExist"}}`)
	c.refused("conflict", values, "helm", "upgrade", release, chartDir, "--namespace", namespace, "--values=-", idleWebhook)
	c.helm("upgrade", namespace, values, idleWebhook, "--force-conflicts")
	c.uninstall(namespace)
}
