package ship

import (
	"path/filepath"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/tools/clientcmd"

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

	// The operator's container finds the kubeconfig where its environment says. The token stands in for the Pod's file.
	operator := get[appsv1.Deployment](c, namespace, "deployment", "operator").Spec.Template.Spec.Containers[0]
	expect(c.t, "the operator's mounts", []string{operator.VolumeMounts[0].MountPath}, filepath.Dir(operator.Env[0].Value))
	kubeconfig, err := clientcmd.LoadFromFile(filepath.Join(p.root, operator.Env[0].Value))
	fixture.Must(c.t, err)
	context := kubeconfig.Contexts[kubeconfig.CurrentContext]
	expect(c.t, "the token file", []string{kubeconfig.AuthInfos[context.AuthInfo].TokenFile}, "/var/run/secrets/kubernetes.io/serviceaccount/token")
	config, err := c.cp.ServiceAccountConfig(c.t.Context(), namespace, "operator")
	fixture.Must(c.t, err)
	config.Host = kubeconfig.Clusters[context.Cluster].Server
	config.CAData = kubeconfig.Clusters[context.Cluster].CertificateAuthorityData
	file, err := controlplane.WriteKubeconfig(c.t.TempDir(), config)
	fixture.Must(c.t, err)
	newShell(c.t, file).run("kubectl", "--namespace", elsewhere, "patch", "configmap", "neighbour", "--patch={}", "--field-manager=operator")
	p.await("churn_writes_total", daemon.Labels{"controller": "operator", "cause": "identical"}, 1)
}
