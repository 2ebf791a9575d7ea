package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

const (
	program     = "churn-exporter"
	defaultPort = "9781"
	// chartLabel is on the chart's Pods unless nameOverride is set, and helmLabel always is.
	chartLabel = "app.kubernetes.io/name=" + program
	helmLabel  = "helm.sh/chart"
	// sidecarLabel is on the Pods that are patched with the sidecar.
	sidecarLabel = program + "/sidecar=true"
)

// ErrNone means that there is no exporter. It is wrapped with where the search looked.
var ErrNone = errors.New("no exporter was found")

var errForbidden = errors.New("forbidden")

// Search says where to look.
type Search struct {
	// Exporter is a NAMESPACE or a NAMESPACE/POD, of which the start is enough. If it is empty, all namespaces are searched.
	Exporter string
	// Subject is the namespace that the user asks about. Only there does a sidecar stand in for the chart.
	Subject string
	// Home is the namespace of the user's context.
	Home string
}

// Exporter is an installation. Its Pod is looked up for each connection, as a restart replaces it.
type Exporter struct {
	// Name is NAMESPACE/POD, as it was first found.
	Name string

	api                          *api
	namespace, selector, podName string
}

type api struct {
	config *rest.Config
	base   *url.URL
	http   *http.Client
}

type pod struct {
	Metadata metav1.ObjectMeta
	Spec     struct{ Containers, InitContainers []container }
	Status   struct {
		Phase                                    string
		ContainerStatuses, InitContainerStatuses []containerStatus
	}
}

type containerStatus struct {
	Name  string
	State struct{ Waiting, Terminated *struct{ Reason string } }
}

type container struct {
	Name string
	Args []string
}

func (p *pod) name() string { return p.Metadata.Namespace + "/" + p.Metadata.Name }

func (p *pod) exporter() *container {
	all := slices.Concat(p.Spec.Containers, p.Spec.InitContainers)
	if at := slices.IndexFunc(all, func(c container) bool { return c.Name == program }); at >= 0 {
		return &all[at]
	}
	return nil
}

// whyNotRunning is empty while the exporter runs. The phase cannot tell alone: a Pod in CrashLoopBackOff is Running.
func (p *pod) whyNotRunning() string {
	if p.Metadata.DeletionTimestamp != nil {
		return "Terminating"
	}
	for _, status := range slices.Concat(p.Status.ContainerStatuses, p.Status.InitContainerStatuses) {
		stopped := cmp.Or(status.State.Waiting, status.State.Terminated)
		if status.Name == program && stopped != nil {
			return cmp.Or(stopped.Reason, "Unknown")
		}
	}
	if p.Status.Phase != "Running" {
		return cmp.Or(p.Status.Phase, "Unknown")
	}
	return ""
}

// port returns the UI's port. It is read from the arguments, since a listener on loopback is no container port.
func (p *pod) port() (string, error) {
	const flag = "--ui.listen-address"
	address := ":" + defaultPort
	args := p.exporter().Args
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, flag+"="); ok {
			address = value
		} else if arg == flag && i+1 < len(args) {
			address = args[i+1]
		}
	}
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("the UI of %s is off (%s=%s): set the chart's ui.enabled, or pass --direct", p.name(), flag, address)
	}
	return port, nil
}

// Find looks for the exporter. It never picks one of several, as anyone who can create a Pod can give it the labels.
func Find(ctx context.Context, config *rest.Config, search Search) (*Exporter, error) {
	base, _, urlErr := rest.DefaultServerUrlFor(config)
	client, err := rest.HTTPClientFor(config)
	if err := errors.Join(urlErr, err); err != nil {
		return nil, err
	}
	a := &api{config, base, client}
	namedNamespace, podName, _ := strings.Cut(search.Exporter, "/")
	type place struct{ namespace, selector string }
	places := []place{{namedNamespace, chartLabel}, {namedNamespace, helmLabel}, {namedNamespace, sidecarLabel}}
	if namedNamespace == "" {
		places = []place{{"", chartLabel}, {program, chartLabel}, {search.Home, chartLabel}, {search.Subject, chartLabel}, {"", helmLabel}}
		if search.Subject != "" {
			places = append(places, place{search.Subject, sidecarLabel})
		}
	}
	none := fmt.Errorf("%w in the cluster", ErrNone)
	for _, at := range places {
		e := &Exporter{api: a, namespace: at.namespace, selector: at.selector, podName: podName}
		p, err := e.pod(ctx)
		switch {
		case err == nil:
			e.Name = p.name()
			e.namespace = p.Metadata.Namespace
			return e, nil
		case errors.Is(err, errForbidden) && namedNamespace == "":
			none = fmt.Errorf("%w where you may list Pods; name its namespace in --exporter", ErrNone)
		case !errors.Is(err, ErrNone):
			return nil, err
		}
	}
	if namedNamespace != "" {
		return nil, fmt.Errorf("--exporter %s: there is no such Pod with the labels of the chart or the sidecar", search.Exporter)
	}
	return nil, none
}

func (e *Exporter) pod(ctx context.Context) (*pod, error) {
	pods, err := e.api.pods(ctx, e.namespace, e.selector)
	if err != nil {
		return nil, err
	}
	pods = slices.DeleteFunc(pods, func(p pod) bool { return p.exporter() == nil || !strings.HasPrefix(p.Metadata.Name, e.podName) })
	running := slices.DeleteFunc(slices.Clone(pods), func(p pod) bool { return p.whyNotRunning() != "" })
	if at := slices.IndexFunc(running, func(p pod) bool { return p.Metadata.Name == e.podName }); at >= 0 {
		running = running[at : at+1]
	}
	switch {
	case len(pods) == 0:
		return nil, ErrNone
	case len(running) == 0:
		return nil, fmt.Errorf("the exporter's Pod %s is not running, with status %.64q; --direct watches the cluster without it", pods[0].name(), pods[0].whyNotRunning())
	case len(running) > 1:
		var names []string
		for _, p := range running[:min(len(running), 10)] {
			names = append(names, p.name())
		}
		return nil, fmt.Errorf("%d exporters are running; choose one with --exporter: %s", len(running), strings.Join(names, ", "))
	}
	_, err = running[0].port()
	return &running[0], err
}

func (a *api) pods(ctx context.Context, namespace, selector string) ([]pod, error) {
	const maxBytes = 256 << 20
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	target := a.base.JoinPath("api/v1/pods")
	if namespace != "" {
		target = a.base.JoinPath("api/v1/namespaces", namespace, "pods")
	}
	// Version 0 is answered from the API server's cache, which spares an etcd that may be in trouble.
	target.RawQuery = url.Values{"labelSelector": {selector}, "resourceVersion": {"0"}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	reply, err := a.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", errors.Unwrap(err))
	}
	defer reply.Body.Close()
	var list struct {
		Items   []pod
		Message string
	}
	err = json.NewDecoder(io.LimitReader(reply.Body, maxBytes)).Decode(&list)
	switch {
	case reply.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf("looking for the exporter is %w: %s", errForbidden, list.Message)
	case reply.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("looking for the exporter: the API server answers %s: %s", reply.Status, list.Message)
	case err != nil:
		return nil, fmt.Errorf("looking for the exporter: %w", err)
	}
	return list.Items, nil
}
