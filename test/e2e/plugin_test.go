package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

// standInKubelet registers a Node on loopback that forwards one port, as a kubelet does into a Pod. It refuses any other.
func standInKubelet(t *testing.T, api fixture.API, address string) (node string) {
	t.Helper()
	_, port, _ := net.SplitHostPort(address)
	forward := func(failures, data httpstream.Stream) {
		defer failures.Close()
		defer data.Close()
		if asked := data.Headers().Get("port"); asked != port {
			fmt.Fprintf(failures, "nothing listens on port %s", asked)
			return
		}
		if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address); err == nil {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, data)
			}()
			_, _ = io.Copy(data, conn)
		}
	}
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
			return
		}
		var failures httpstream.Stream
		tunnel := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
			if stream.Headers().Get("streamType") == "error" {
				failures = stream
			} else {
				go func() { <-replied; forward(failures, stream) }()
			}
			return nil
		})
		<-tunnel.CloseChan()
	}))
	t.Cleanup(kubelet.Close)
	node = fixture.Unique("node")
	api.Create("/api/v1/nodes", fmt.Sprintf(`{"metadata":{"name":%q},"status":{"addresses":[{"type":"InternalIP","address":"127.0.0.1"}],
		"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}}}}`, node, kubelet.Listener.Addr().(*net.TCPAddr).Port))
	return node
}

func TestKubectlChurnFindsTheExporterAndForwardsItsPort(t *testing.T) {
	t.Parallel()
	plane, api := cluster.Use(t)
	e, namespace, path := looping(t)
	address := strings.TrimPrefix(e.UIURL, "http://")
	home := api.Namespace()
	node := standInKubelet(t, api, address)
	pods := "/api/v1/namespaces/" + home + "/pods"
	install := func(name, labels, listen string) {
		api.Create(pods, fmt.Sprintf(`{"metadata":{"name":%q,"labels":{%s}},"spec":{"nodeName":%q,"terminationGracePeriodSeconds":0,
			"containers":[{"name":"churn-exporter","image":"x","args":["serve","--ui.listen-address=%s"]}]}}`, name, labels, node, listen))
	}
	setState := func(name, state string) {
		api.Patch(pods+"/"+name+"/status", `{"status":{"phase":"Running","containerStatuses":[{"name":"churn-exporter","state":%s}]}}`, state)
	}
	run := func(name string) { setState(name, `{"running":{}}`) }
	plugin := newTerminal(t, "kubectl-churn", plane.Kubeconfig)
	// Pods are listed from the API server's cache, which lags a little.
	eventually := func(term terminal, args []string, parts ...string) {
		t.Helper()
		fixture.Eventually(t, func() error {
			s := term.start(args...)
			_ = s.Wait() // The output decides.
			return s.lacks(parts)
		})
	}
	plugin.expect(0, nil, "kubectl churn top")
	plugin.expect(0, []string{"top", "-n", namespace, "--for=100ms"}, "no exporter was found in the cluster", "from the cluster")

	const chart = `"app.kubernetes.io/name":"churn-exporter"`
	install("first", chart, address)
	eventually(plugin, []string{"top"}, home+"/first is not running", "Pending")
	setState("first", `{"waiting":{"reason":"CrashLoopBackOff"}}`)
	eventually(plugin, []string{"top"}, home+"/first is not running", "CrashLoopBackOff")
	run("first")
	eventually(plugin, []string{"top"}, "from Pod "+home+"/first", "stamper keeps restamping metadata.annotations.at")

	kubectl := terminal{t, "env", plane.Kubeconfig}
	asKubectl := []string{"PATH=" + filepath.Dir(plugin.program), controlplane.RequireTool(t, "kubectl")}
	kubectl.expect(0, append(asKubectl, "churn", "top", "-n", namespace), "stamper keeps restamping")
	fixture.Must(t, os.Symlink(plugin.program, filepath.Join(filepath.Dir(plugin.program), "kubectl_complete-churn")))
	kubectl.expect(0, append(asKubectl, "__complete", "churn", "watch", "conf"), "configmaps")

	watch := plugin.start("watch", "cm", "settings", "-n", namespace)
	watch.await("Watching configmaps settings")
	api.As("editor").Patch(path, `{"metadata":{"labels":{"a":"b"}}}`)
	watch.await("editor metadata.labels.a")

	reader, err := plane.ServiceAccountKubeconfig(t.Context(), home, "reader")
	fixture.Must(t, err)
	api.Grant(home, "reader", "pods")
	eventually(newTerminal(t, "kubectl-churn", reader), []string{"top", "--exporter", home}, "pods/portforward")

	install("second", chart, "127.0.0.1:1")
	run("second")
	eventually(plugin, []string{"top"}, "2 exporters are running", home+"/second")
	plugin.expect(2, []string{"top", "--exporter", home + "/second"}, "nothing listens on port 1")

	api.Delete(pods + "/first")
	api.Delete(pods + "/second")
	install("renamed", `"helm.sh/chart":"churn-exporter-0.1.0"`, address)
	run("renamed")
	eventually(plugin, []string{"top"}, "from Pod "+home+"/renamed")
	api.Delete(pods + "/renamed")
}
