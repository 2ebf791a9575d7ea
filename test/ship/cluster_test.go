package ship

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

// cluster is a shell with an administrator's access to a real API server.
type cluster struct {
	shell
	cp *controlplane.ControlPlane
}

func newCluster(t *testing.T, cp *controlplane.ControlPlane) cluster {
	t.Helper()
	return cluster{shell: newShell(t, cp.Kubeconfig), cp: cp}
}

func get[T any](c cluster, namespace, kind, name string) T {
	c.t.Helper()
	var object T
	fixture.Must(c.t, json.Unmarshal([]byte(c.run("kubectl", "get", "--namespace", namespace, kind, name, "--output=json")), &object))
	return object
}

func (c cluster) apply(format string, args ...any) {
	c.t.Helper()
	fixture.Must(c.t, c.cp.Apply(c.t.Context(), fmt.Sprintf(format, args...)))
}

// namespaces makes namespaces that enforce the restricted Pod Security level.
func (c cluster) namespaces(names ...string) {
	c.t.Helper()
	for _, name := range names {
		c.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}`, name)
	}
}

// define installs a CRD that takes any content, and waits until it is served.
func (c cluster) define(kind, group string) {
	c.t.Helper()
	c.apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.%[3]s}
spec:
  group: %[3]s
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, kind, strings.ToLower(kind), group)
	_, err := c.cp.AwaitKind(c.t.Context(), schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind})
	fixture.Must(c.t, err)
}

// admit has the API server admit a Pod, and shows that it would have refused a careless one.
func (c cluster) admit(namespace string, template corev1.PodTemplateSpec) {
	c.t.Helper()
	create := []string{"create", "--namespace", namespace, "--dry-run=server", "--filename=-"}
	manifest := func(spec *corev1.PodSpec) string {
		content, err := json.Marshal(corev1.Pod{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
			ObjectMeta: metav1.ObjectMeta{Name: "trial", Labels: template.Labels, Annotations: template.Annotations},
			Spec:       *spec,
		})
		fixture.Must(c.t, err)
		return string(content)
	}
	c.pipe(manifest(&template.Spec), "kubectl", create...)

	careless := template.Spec.DeepCopy()
	careless.Containers[len(careless.Containers)-1].SecurityContext = nil
	c.refused(`violates PodSecurity "restricted`, manifest(careless), "kubectl", create...)
}

var configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}

// write makes one real change to a ConfigMap, as the field manager given.
func (c cluster) write(namespace, manager string) {
	c.t.Helper()
	// It starts with data, since the API server tracks no managers on an object created empty.
	c.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {colour: green}}`, namespace, manager)
	c.patch(configMaps, namespace, manager, `{"data":{"colour":"red"}}`, metav1.PatchOptions{FieldManager: manager})
}

func (c cluster) patch(resource schema.GroupVersionResource, namespace, name, patch string, options metav1.PatchOptions, subresources ...string) {
	c.t.Helper()
	_, err := c.cp.Client.Resource(resource).Namespace(namespace).Patch(c.t.Context(), name, "application/merge-patch+json", []byte(patch), options, subresources...)
	fixture.Must(c.t, err)
}

func (c cluster) adminClient() *http.Client {
	c.t.Helper()
	client, err := rest.HTTPClientFor(c.cp.Config())
	fixture.Must(c.t, err)
	return client
}
