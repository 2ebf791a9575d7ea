package ship

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func testTappedSidecar(c cluster) {
	const namespace, elsewhere = "tapped", "tapped-elsewhere"
	c.namespaces(namespace, elsewhere)
	c.run("kubectl", "apply", "--namespace", namespace, "--filename=testdata/operator.yaml")
	c.run("kubectl", "create", "clusterrole", namespace, "--verb=get,list,watch,patch", "--resource=configmaps,deployments.apps")
	c.run("kubectl", "create", "clusterrolebinding", namespace, "--clusterrole="+namespace, "--serviceaccount="+namespace+":operator")
	c.run("kubectl", "--namespace", namespace, "patch", "deployment", "operator", "--patch-file=../../deploy/sidecar/patch-tap.yaml")

	p := c.runPod(namespace, "operator")
	expect(c.t, "watched", p.resourcesIn("watching"), "configmaps", "deployments.apps")
	countsWrites(c, p, elsewhere, "neighbour")

	config := inClusterConfig(c, p, namespace)
	file, err := controlplane.WriteKubeconfig(c.t.TempDir(), config)
	fixture.Must(c.t, err)
	newShell(c.t, file).run("kubectl", "--namespace", elsewhere, "patch", "configmap", "neighbour", "--patch={}", "--field-manager=operator")
	p.await("churn_writes_total", daemon.Labels{"controller": "operator", "cause": "identical"}, 1)
}

// inClusterConfig does the kubelet's part for the operator's container, and then reads the settings as rest.InClusterConfig does.
func inClusterConfig(c cluster, p *pod, namespace string) *rest.Config {
	const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount"
	spec := get[appsv1.Deployment](c, namespace, "deployment", "operator").Spec.Template.Spec
	env := map[string]string{}
	for _, variable := range spec.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	expect(c.t, "the operator's variables", slices.Sorted(maps.Keys(env)), "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT")

	shared := spec.Containers[0].VolumeMounts[0]
	expect(c.t, "the shared mount", []string{shared.Name, shared.MountPath}, p.container.VolumeMounts[0].Name, serviceAccount)
	dir := filepath.Join(p.root, p.container.VolumeMounts[0].MountPath, shared.SubPath)
	projected := spec.Containers[0].VolumeMounts[1]
	volume := spec.Volumes[slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == projected.Name })]
	token, err := c.cp.Token(c.t.Context(), namespace, "operator")
	fixture.Must(c.t, err)
	// The mount point must exist, as it lies in a read-only mount.
	mountPoint := strings.Replace(projected.MountPath, serviceAccount, dir, 1)
	fixture.Must(c.t, os.WriteFile(filepath.Join(mountPoint, volume.Projected.Sources[0].ServiceAccountToken.Path), []byte(token), 0o600))

	return &rest.Config{
		Host:            "https://" + p.addresses[env["KUBERNETES_SERVICE_PORT"]],
		BearerTokenFile: filepath.Join(dir, "token"),
		TLSClientConfig: rest.TLSClientConfig{CAData: []byte(readFile(c.t, filepath.Join(dir, "ca.crt")))},
	}
}
