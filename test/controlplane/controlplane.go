// Package controlplane runs a real etcd, kube-apiserver and, if asked,
// kube-controller-manager on loopback, for tests, the demo and benchmarks.
//
// There is no scheduler and no kubelet, so Pods stay Pending.
package controlplane

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"churn-exporter/test/process"
)

// startTimeout is generous because CI starts servers while it compiles.
const startTimeout = 3 * time.Minute

// Options vary a control plane. The zero value is etcd and an API server.
type Options struct {
	// ControllerManager also runs kube-controller-manager. Without it nothing
	// collects garbage, and a deleted namespace stays Terminating.
	ControllerManager bool
	// APIServerFlags come after the defaults, and so override them.
	APIServerFlags []string
}

// NoStreamingLists is the API server flag that makes clients fall back to LIST.
const NoStreamingLists = "--feature-gates=WatchList=false"

// ControlPlane is a running cluster.
type ControlPlane struct {
	// Dir holds data, keys and a NAME.log for each server. Stop removes it.
	Dir string
	// EtcdURL takes plain HTTP and gRPC.
	EtcdURL string
	// Kubeconfig is the path of a kubeconfig for the administrator.
	Kubeconfig string
	// Client acts as the administrator, with no client-side rate limit.
	Client *dynamic.DynamicClient

	options    Options
	address    string
	adminToken string
	serving    Certificate

	etcd, apiServer, controllerManager *process.Process
}

// New starts a control plane that lasts as long as the test.
func New(tb testing.TB, options Options) *ControlPlane {
	tb.Helper()
	cp, err := Start(tb.Context(), options)
	Require(tb, err)
	tb.Cleanup(cp.Stop)
	return cp
}

// Start returns once the cluster is ready. ctx bounds only the start; call Stop.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	dir, err := os.MkdirTemp("", "churn-cluster-")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	cp := &ControlPlane{Dir: dir, options: options, adminToken: rand.Text()}
	steps := []func(context.Context) error{cp.prepare, cp.startEtcd, cp.StartAPIServer}
	if options.ControllerManager {
		steps = append(steps, cp.startControllerManager)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			cp.Stop()
			return nil, err
		}
	}
	return cp, nil
}

// Stop kills the servers and removes their data. It may be called again.
func (cp *ControlPlane) Stop() {
	for _, p := range []*process.Process{cp.controllerManager, cp.apiServer, cp.etcd} {
		if p != nil {
			p.Kill()
		}
	}
	_ = os.RemoveAll(cp.Dir) // What is left over is in a temporary folder.
}

// APIServer is the current kube-apiserver process, for its id, log and signals.
func (cp *ControlPlane) APIServer() *process.Process { return cp.apiServer }

// KillAPIServer ends the API server as a crash would. etcd keeps running.
func (cp *ControlPlane) KillAPIServer() { cp.apiServer.Kill() }

// StartAPIServer brings the API server back after KillAPIServer, with the same
// address, keys and data, and waits until it is ready.
func (cp *ControlPlane) StartAPIServer(ctx context.Context) error {
	host, port, err := net.SplitHostPort(cp.address)
	if err != nil {
		return err
	}
	cp.apiServer, err = cp.run("kube-apiserver", slices.Concat([]string{
		"--etcd-servers=" + cp.EtcdURL,
		"--bind-address=" + host,
		"--secure-port=" + port,
		// The kubernetes Service may not point at loopback, so it gets no endpoints.
		"--advertise-address=" + host,
		"--endpoint-reconciler-type=none",
		"--tls-cert-file=" + cp.serving.CertFile,
		"--tls-private-key-file=" + cp.serving.KeyFile,
		"--token-auth-file=" + cp.path(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + cp.path(signingKeyFile),
		"--service-account-signing-key-file=" + cp.path(signingKeyFile),
		"--service-cluster-ip-range=10.96.0.0/16",
		// This plugin refuses Pods until a controller has made the default service account.
		"--disable-admission-plugins=ServiceAccount",
	}, cp.options.APIServerFlags)...)
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(cp.Config())
	if err != nil {
		return err
	}
	// The default namespace is made in the background, and may lag readiness.
	return cp.apiServer.Await(ctx, func(ctx context.Context) error {
		if _, err := process.Get(ctx, client, cp.URL()+"/readyz"); err != nil {
			return err
		}
		_, err := process.Get(ctx, client, cp.URL()+"/api/v1/namespaces/default")
		return err
	})
}

const (
	tokenFile      = "tokens.csv"
	signingKeyFile = "service-accounts.key"
)

func (cp *ControlPlane) path(name string) string { return filepath.Join(cp.Dir, name) }

// prepare picks the address and writes keys and credentials.
func (cp *ControlPlane) prepare(context.Context) (err error) {
	cp.address, err = process.FreeAddress()
	if err != nil {
		return err
	}
	cp.serving, err = NewCertificate(cp.Dir, "apiserver")
	if err != nil {
		return err
	}
	if _, err := writeKey(cp.path(signingKeyFile)); err != nil {
		return err
	}
	tokens := cp.adminToken + ",admin,admin,system:masters\n"
	if err := os.WriteFile(cp.path(tokenFile), []byte(tokens), 0o600); err != nil {
		return err
	}
	cp.Kubeconfig, err = cp.WriteKubeconfig(cp.Config())
	if err != nil {
		return err
	}
	cp.Client, err = dynamic.NewForConfig(cp.Config())
	return err
}

func (cp *ControlPlane) startEtcd(ctx context.Context) error {
	client, clientErr := process.FreeAddress()
	peer, peerErr := process.FreeAddress()
	err := errors.Join(clientErr, peerErr)
	if err != nil {
		return err
	}
	cp.EtcdURL = "http://" + client
	cp.etcd, err = cp.run("etcd",
		"--data-dir="+cp.path("etcd"),
		"--listen-client-urls="+cp.EtcdURL,
		"--advertise-client-urls="+cp.EtcdURL,
		"--listen-peer-urls=http://"+peer,
		"--initial-advertise-peer-urls=http://"+peer,
		"--initial-cluster=default=http://"+peer,
		"--quota-backend-bytes=8589934592",
		"--unsafe-no-fsync",
		"--log-level=warn",
	)
	if err != nil {
		return err
	}
	return cp.etcd.Await(ctx, func(ctx context.Context) error {
		_, err := process.Get(ctx, http.DefaultClient, cp.EtcdURL+"/health")
		return err
	})
}

func (cp *ControlPlane) startControllerManager(ctx context.Context) (err error) {
	cp.controllerManager, err = cp.run("kube-controller-manager",
		"--kubeconfig="+cp.Kubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		// As in a real cluster, each controller writes under an account of its own.
		"--use-service-account-credentials",
		"--service-account-private-key-file="+cp.path(signingKeyFile),
		"--root-ca-file="+cp.serving.CertFile,
		// The default would create a folder under /usr.
		"--flex-volume-plugin-dir="+cp.path("flex"),
		// Controllers start one by one, each with several requests.
		"--kube-api-qps=200",
		"--kube-api-burst=200",
	)
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(cp.Config())
	if err != nil {
		return err
	}
	return cp.controllerManager.Await(ctx, func(ctx context.Context) error {
		for _, account := range []string{"default/serviceaccounts/default", "kube-system/serviceaccounts/deployment-controller"} {
			if _, err := process.Get(ctx, client, cp.URL()+"/api/v1/namespaces/"+account); err != nil {
				return err
			}
		}
		return nil
	})
}

func (cp *ControlPlane) run(tool string, args ...string) (*process.Process, error) {
	path, err := Tool(tool)
	if err != nil {
		return nil, fmt.Errorf("start control plane: %w", err)
	}
	return process.Start(exec.Command(path, args...), cp.path(tool+".log"))
}
