package controlplane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"

	"churn-exporter/test/process"
)

// Apply applies YAML or JSON documents in order, server-side, as the field
// manager "setup". A namespaced object must name its namespace. It waits for a
// kind to be served, so a CRD and its objects may share a manifest.
func (cp *ControlPlane) Apply(ctx context.Context, manifest string) error {
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifest), 4096)
	for {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read manifest: %w", err)
		}
		if len(object.Object) == 0 {
			continue
		}
		resource, err := cp.AwaitKind(ctx, object.GroupVersionKind())
		if err == nil {
			_, err = cp.Client.Resource(resource).Namespace(object.GetNamespace()).
				Apply(ctx, object.GetName(), &object, metav1.ApplyOptions{FieldManager: "setup", Force: true})
		}
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

// AwaitKind waits until discovery lists kind, and returns its resource.
func (cp *ControlPlane) AwaitKind(ctx context.Context, kind schema.GroupVersionKind) (schema.GroupVersionResource, error) {
	var found schema.GroupVersionResource
	client, err := rest.HTTPClientFor(cp.Config())
	if err != nil {
		return found, err
	}
	url := cp.URL() + rest.DefaultVersionedAPIPath("/apis", kind.GroupVersion())
	if kind.Group == "" {
		url = cp.URL() + "/api/" + kind.Version
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err = cp.apiServer.Await(ctx, func(ctx context.Context) error {
		body, err := process.Get(ctx, client, url)
		if err != nil {
			return err
		}
		var list metav1.APIResourceList
		if err := json.Unmarshal(body, &list); err != nil {
			return err
		}
		for _, r := range list.APIResources {
			if r.Kind == kind.Kind && !strings.Contains(r.Name, "/") {
				found = kind.GroupVersion().WithResource(r.Name)
				return nil
			}
		}
		return fmt.Errorf("%s is not served", kind)
	})
	return found, err
}
