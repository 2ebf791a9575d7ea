package ship

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// The login in the web configuration that the tests install.
const (
	webUser         = "reader"
	webPassword     = "open sesame"
	webPasswordHash = "$2b$04$Zk1bV6o0m1yGq3n8cR5tLuJ7XEEBx58kpdGzaFZVaHIk3q7ygZcPu"
)

// pod is the real binary run as a kubelet would run the exporter's container:
// with its arguments, environment, mounted files and service account.
type pod struct {
	t *testing.T
	*process.Process
	// account acts as the Pod's service account.
	account shell
	// addresses maps each container port to where it really listens.
	addresses map[string]string
	container corev1.Container
	// root holds the mounts.
	root string
	// anonymous and loggedIn both trust the certificate in the web configuration.
	anonymous, loggedIn *http.Client
}

var listenFlag = regexp.MustCompile(`^(--\w+\.listen-address=).*:(\d+)$`)

// runPod admits a Deployment's Pod, starts its exporter, and waits for its probes.
func (c cluster) runPod(namespace, name string) *pod {
	t := c.t
	t.Helper()
	template := get[appsv1.Deployment](c, namespace, "deployment", name).Spec.Template
	c.admit(namespace, template)

	kubeconfig, err := c.cp.ServiceAccountKubeconfig(t.Context(), namespace, template.Spec.ServiceAccountName)
	fixture.Must(t, err)
	p := &pod{t: t, account: newShell(t, kubeconfig), addresses: map[string]string{}}
	containers := slices.Concat(template.Spec.InitContainers, template.Spec.Containers)
	p.container = containers[slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "churn-exporter" })]

	root := t.TempDir()
	p.root = root
	var env, replacements []string
	for _, mount := range p.container.VolumeMounts {
		volume := template.Spec.Volumes[slices.IndexFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		fixture.Must(t, os.MkdirAll(filepath.Join(root, mount.MountPath), 0o700))
		for file, content := range c.volumeFiles(namespace, volume) {
			writeFile(t, filepath.Join(root, mount.MountPath), file, content)
		}
		replacements = append(replacements, mount.MountPath, filepath.Join(root, mount.MountPath))
	}
	for _, variable := range p.container.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			variable.Value = namespace
		}
		env = append(env, variable.Name+"="+variable.Value)
		replacements = append(replacements, "$("+variable.Name+")", variable.Value)
	}
	var args []string
	for _, arg := range p.container.Args {
		if match := listenFlag.FindStringSubmatch(arg); match != nil {
			p.addresses[match[2]], err = process.FreeAddress()
			fixture.Must(t, err)
			arg = match[1] + p.addresses[match[2]]
		}
		if flag := "--workqueue.metrics-url="; strings.HasPrefix(arg, flag) {
			// No operator runs here, and its port on this machine may be anyone's.
			address, err := process.FreeAddress()
			fixture.Must(t, err)
			arg = flag + "http://" + address
		}
		args = append(args, strings.NewReplacer(replacements...).Replace(arg))
	}

	binary := daemon.RequireBinary(t)
	cmd := exec.Command(binary, append(args, "--kubeconfig="+kubeconfig)...)
	cmd.Env = env
	p.Process, err = process.Start(cmd, filepath.Join(root, "log"))
	fixture.Must(t, err)
	t.Cleanup(func() {
		if err := p.Stop(time.Minute); err != nil {
			t.Errorf("SIGTERM: %v", err)
		} else if t.Failed() {
			t.Logf("the exporter's log ends:\n%s", p.LogTail())
		}
	})

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.cp.ServingCertificate().PEM)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, DisableKeepAlives: true}
	p.anonymous = &http.Client{Transport: transport}
	p.loggedIn = &http.Client{Transport: login{transport}}
	p.awaitProbes()
	return p
}

type login struct{ next http.RoundTripper }

func (l login) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.SetBasicAuth(webUser, webPassword)
	return l.next.RoundTrip(r)
}

func (c cluster) volumeFiles(namespace string, volume corev1.Volume) map[string]string {
	if volume.EmptyDir != nil {
		return nil
	}
	if volume.ConfigMap != nil {
		return get[corev1.ConfigMap](c, namespace, "configmap", volume.ConfigMap.Name).Data
	}
	files := map[string]string{}
	for name, content := range get[corev1.Secret](c, namespace, "secret", volume.Secret.SecretName).Data {
		files[name] = string(content)
	}
	return files
}

// address is where a named container port really listens.
func (p *pod) address(port string) string {
	p.t.Helper()
	for _, declared := range p.container.Ports {
		if address := p.addresses[strconv.Itoa(int(declared.ContainerPort))]; declared.Name == port && address != "" {
			return address
		}
	}
	p.t.Fatalf("no listener has a container port called %s", port)
	return ""
}

// metricsURL follows the readiness probe's scheme, or is plain HTTP without one.
func (p *pod) metricsURL() string {
	scheme := corev1.URISchemeHTTP
	if probe := p.container.ReadinessProbe; probe != nil {
		scheme = probe.HTTPGet.Scheme
	}
	return fmt.Sprintf("%s://%s/metrics", scheme, p.address(p.container.Ports[0].Name))
}

func (p *pod) awaitProbes() {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), 3*time.Minute)
	defer cancel()
	await := func(client *http.Client, url string) {
		fixture.Must(p.t, p.Await(ctx, func(ctx context.Context) error {
			_, err := process.Get(ctx, client, url)
			return err
		}))
	}
	for _, probe := range []*corev1.Probe{p.container.StartupProbe, p.container.LivenessProbe, p.container.ReadinessProbe} {
		if probe != nil {
			await(p.anonymous, fmt.Sprintf("%s://%s%s", probe.HTTPGet.Scheme, p.address(probe.HTTPGet.Port.StrVal), probe.HTTPGet.Path))
		}
	}
	await(p.loggedIn, p.metricsURL())
}

func (p *pod) metrics() daemon.Metrics {
	p.t.Helper()
	metrics, err := daemon.Scrape(p.t.Context(), p.loggedIn, p.metricsURL())
	fixture.Must(p.t, err)
	return metrics
}

// await waits until the series of one name that match add up to want.
func (p *pod) await(name string, match daemon.Labels, want float64) {
	p.t.Helper()
	fixture.Eventually(p.t, func() error {
		if metrics := p.metrics(); metrics.Sum(name, match) != want {
			return fmt.Errorf("%s%v is %v, want %v; all: %v", name, match, metrics.Sum(name, match), want, metrics[name])
		}
		return nil
	})
}

// resourcesIn waits until no watch is still syncing, and lists the resources in a state.
func (p *pod) resourcesIn(state string) []string {
	p.t.Helper()
	const metric = "churn_exporter_resource_state"
	p.await(metric, daemon.Labels{"resource": "configmaps", "state": "watching"}, 1)
	p.await(metric, daemon.Labels{"state": "syncing"}, 0)
	var names []string
	for _, series := range p.metrics().Select(metric, daemon.Labels{"state": state}) {
		names = append(names, strings.TrimSuffix(series.Labels["resource"]+"."+series.Labels["group"], "."))
	}
	slices.Sort(names)
	return names
}
