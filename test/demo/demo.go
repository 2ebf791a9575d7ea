// Package demo runs a real control plane, small controllers that re-enact public
// bugs, one that behaves, and the exporter with admission on, all on loopback.
package demo

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
)

// Options vary the demo. The zero value uses free ports.
type Options struct {
	// WebAddress and UIAddress are the exporter's listeners.
	WebAddress, UIAddress string
	// ExporterArgs are extra flags for the exporter.
	ExporterArgs []string
}

// Demo is a running demo.
type Demo struct {
	ControlPlane *controlplane.ControlPlane
	Exporter     *daemon.Daemon
	// ControllersURL serves the controllers' own /metrics, and takes
	// POST /fix/NAME and POST /break/NAME.
	ControllersURL string
	// Controllers lists those that run. Without a kube-controller-manager binary,
	// AnnotationDropper has nobody to fight and is left out.
	Controllers []Controller

	runners map[string]*runner
	server  *httptest.Server
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Start returns once the exporter is ready and the controllers have been
// started. ctx bounds only the start; call Stop.
func Start(ctx context.Context, options Options) (*Demo, error) {
	_, err := controlplane.Tool("kube-controller-manager")
	haveManager := err == nil
	cp, err := controlplane.Start(ctx, controlplane.Options{ControllerManager: haveManager})
	if err != nil {
		return nil, err
	}
	d := &Demo{ControlPlane: cp, runners: map[string]*runner{}}
	for _, c := range newControllers() {
		if haveManager || c.Name != AnnotationDropper {
			d.Controllers = append(d.Controllers, c)
		}
	}

	// The exporter is told where the controllers' metrics will be.
	d.server = httptest.NewUnstartedServer(nil)
	d.ControllersURL = "http://" + d.server.Listener.Addr().String()
	err = createObjects(ctx, cp)
	if err == nil {
		err = d.startExporter(ctx, options)
	}
	if err == nil {
		err = d.startControllers(ctx)
	}
	if err != nil {
		d.Stop()
		return nil, err
	}
	return d, nil
}

// Stop ends everything that Start began. It may be called again.
func (d *Demo) Stop() {
	if d.cancel != nil {
		d.cancel()
		d.running.Wait()
	}
	d.server.Close()
	if d.Exporter != nil {
		d.Exporter.Close()
	}
	d.ControlPlane.Stop()
}

// SetFixed takes the bug out of a controller, or puts it back.
func (d *Demo) SetFixed(name string, fixed bool) error {
	r, found := d.runners[name]
	if !found || r.Pattern == "" {
		var names []string
		for _, c := range d.Controllers {
			if c.Pattern != "" {
				names = append(names, c.Name)
			}
		}
		return fmt.Errorf("no controller with a bug is called %q: choose from %v", name, names)
	}
	r.fixed.Store(fixed)
	return nil
}

func (d *Demo) startExporter(ctx context.Context, options Options) error {
	config, err := createAccount(ctx, d.ControlPlane, "churn-exporter", `{apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}`)
	if err != nil {
		return err
	}
	kubeconfig, err := d.ControlPlane.WriteKubeconfig(config)
	if err != nil {
		return err
	}
	d.Exporter, err = daemon.Start(ctx, daemon.Options{
		Kubeconfig: kubeconfig,
		Admission:  true,
		Args:       append([]string{"--workqueue.metrics-url=" + d.ControllersURL + "/metrics"}, options.ExporterArgs...),
		WebAddress: options.WebAddress,
		UIAddress:  options.UIAddress,
	})
	if err != nil {
		return err
	}
	// A watch cannot tell who removed a field. With real updates of Deployments
	// sent too, AnnotationDropper is named.
	return d.Exporter.RegisterWebhook(ctx, d.ControlPlane, schema.GroupResource{Group: "apps", Resource: "deployments"})
}

func (d *Demo) startControllers(ctx context.Context) error {
	registry := prometheus.NewRegistry()
	metrics := newControllerMetrics(registry)
	for _, c := range d.Controllers {
		rule := fmt.Sprintf(`{apiGroups: [%q], resources: [%[2]s, %[2]s/status], verbs: [list, watch, update, patch]}`, c.Resource.Group, c.Resource.Resource)
		if c.readsSettings {
			rule += `, {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}`
		}
		config, err := createAccount(ctx, d.ControlPlane, c.Name, rule)
		if err != nil {
			return err
		}
		client, err := dynamic.NewForConfig(config)
		if err != nil {
			return err
		}
		d.runners[c.Name] = &runner{
			Controller: c,
			metrics:    metrics,
			client:     client.Resource(c.Resource).Namespace(c.Namespace),
			settings:   client.Resource(configMaps).Namespace(c.Namespace),
		}
	}

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.Handle("POST /fix/{name}", d.toggle(true, "Fixed. Its finding clears after a quiet time."))
	mux.Handle("POST /break/{name}", d.toggle(false, "Broken again."))
	d.server.Config.Handler = mux
	d.server.Start()

	ctx, d.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for _, r := range d.runners {
		d.running.Go(func() { r.run(ctx) })
	}
	return nil
}

func (d *Demo) toggle(fixed bool, reply string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := d.SetFixed(r.PathValue("name"), fixed); err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		fmt.Fprintln(w, reply)
	}
}
