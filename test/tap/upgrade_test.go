package tap

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"churn-exporter/test/fixture"
)

func runningPod(api fixture.API, namespace, node string) (path string) {
	pods := "/api/v1/namespaces/" + namespace + "/pods"
	api.Create(pods, `{"metadata":{"name":"a"},"spec":{"nodeName":"`+node+`","containers":[{"name":"app","image":"app:1"}]}}`)
	api.Patch(pods+"/a/status", `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)
	return pods + "/a"
}

// echoingKubelet answers an exec with its own input, and a forwarded connection with its own bytes.
func echoingKubelet(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{"v4.channel.k8s.io", "portforward.k8s.io"}); err != nil {
		return
	}
	streams := make(chan httpstream.Stream, 16)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(s httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			streams <- s
		}()
		return nil
	})
	if connection == nil {
		return
	}
	defer connection.Close()
	byType := map[string]httpstream.Stream{}
	for {
		select {
		case <-connection.CloseChan():
			return
		case s := <-streams:
			byType[s.Headers().Get("streamType")] = s
		}
		if data := byType["data"]; data != nil {
			_, _ = io.Copy(data, data)
		} else if len(byType) == len([]string{"error", "stdin", "stdout", "stderr"}) {
			_, _ = io.Copy(byType["stdout"], byType["stdin"])
			_, _ = io.WriteString(byType["error"], `{"status":"Success"}`)
			for _, s := range byType {
				s.Close()
			}
		}
	}
}

func TestExecAndPortForwardPassThrough(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	kubelet := httptest.NewTLSServer(http.HandlerFunc(echoingKubelet))
	t.Cleanup(kubelet.Close)
	ns := api.Namespace()
	api.Create("/api/v1/nodes", fmt.Sprintf(`{"metadata":{"name":%q},"status":{"addresses":[{"type":"InternalIP","address":"127.0.0.1"}],
		"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}}}}`, ns, kubelet.Listener.Addr().(*net.TCPAddr).Port))
	runningPod(api, ns, ns)

	for protocol, websockets := range map[string]string{"WebSocket": "true", "SPDY": "false"} {
		// -v=6 logs the answer to the upgrade, and a fall back from one protocol to the other.
		kubectl := fmt.Sprintf("KUBECTL_REMOTE_COMMAND_WEBSOCKETS=%[1]s KUBECTL_PORT_FORWARD_WEBSOCKETS=%[1]s kubectl -v=6 -n %s", websockets, ns)
		t.Run("exec over "+protocol, func(t *testing.T) {
			t.Parallel()
			got := run(t, 0, restartOnce, "--", "sh", "-c", "echo there and back | "+kubectl+" exec -i a -- cat")
			contains(t, got.stderr, "there and back", "101 Switching Protocols")
			fixture.Equal(t, "a fall back", false, strings.Contains(got.stderr, "fallback"))
		})
		t.Run("port-forward over "+protocol, func(t *testing.T) {
			t.Parallel()
			r := start(t, cp.Kubeconfig, "--", "sh", "-c", kubectl+" port-forward --address=127.0.0.1 a :80 & cat")
			address, _, _ := strings.Cut(r.awaitLine("Forwarding from "), " ")
			connection, err := net.Dial("tcp", address)
			fixture.Must(t, err)
			defer connection.Close()
			fmt.Fprintln(connection, "there and back")
			echo, err := bufio.NewReader(connection).ReadString('\n')
			fixture.Must(t, err)
			fixture.Equal(t, "the echo", "there and back\n", echo)
			fixture.Equal(t, "a fall back", false, strings.Contains(r.wait(0).stderr, "fallback"))
		})
	}
}
