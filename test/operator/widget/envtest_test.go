package widget

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const checkout = "../../.."

var environment = &envtest.Environment{
	BinaryAssetsDirectory:    filepath.Join(checkout, ".tools", "bin"),
	CRDDirectoryPaths:        []string{"crd.yaml"},
	UseExistingCluster:       new(false),
	ControlPlaneStartTimeout: 3 * time.Minute,
}

var start = sync.OnceValues(func() (*rest.Config, error) {
	// Left alone, the server would look for an address on the default route.
	environment.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	return environment.Start()
})

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	m.Run()
	if environment.Config != nil {
		_ = environment.Stop() // A failure to stop does not change the result.
	}
}

func apiServer(t *testing.T) *rest.Config {
	t.Helper()
	folder := cmp.Or(os.Getenv("KUBEBUILDER_ASSETS"), environment.BinaryAssetsDirectory)
	if _, err := exec.LookPath(filepath.Join(folder, "kube-apiserver")); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%v; see `make tools`", err)
	}
	config, err := start()
	must(t, err)
	return config
}

// newWidget creates a Widget in a namespace of its own, through a client that no recorder sees.
func newWidget(t *testing.T) client.ObjectKey {
	t.Helper()
	c, err := client.New(apiServer(t), client.Options{Scheme: Scheme()})
	must(t, err)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "shop-"}}
	must(t, c.Create(t.Context(), namespace))
	w := &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "a"}, Spec: Spec{Env: map[string]string{}}}
	// With this many keys, two ranges over the map practically never give the same order.
	for i := range 30 {
		w.Spec.Env[fmt.Sprint("V", i)] = "on"
	}
	must(t, c.Create(t.Context(), w))
	return client.ObjectKeyFromObject(w)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
