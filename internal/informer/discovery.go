package informer

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"churn-exporter/internal/model"
)

// client-go's discovery package would link in every built-in API type, so the documents are read here.
// Kubernetes 1.29 serves only v2beta1. Plain JSON is accepted so that a server with neither gets a clear error.
const acceptDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList," + acceptJSON

// resource is one served version of something that can be listed and watched.
type resource struct {
	schema.GroupVersionResource
	kind       string
	namespaced bool
	// aliases are the other names that kubectl takes: singular, kind and short names.
	aliases    []string
	categories []string
}

func (r *resource) name() string { return model.Qualified(r.Group, r.Resource) }

func (r *resource) sameAs(other *resource) bool {
	return r.GroupVersionResource == other.GroupVersionResource && r.kind == other.kind && r.namespaced == other.namespaced
}

func groupVersionPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return path.Join("/api", gv.Version)
	}
	return path.Join("/apis", gv.Group, gv.Version)
}

// path is the URL path of the collection, in one namespace or, given "", in all.
func (r *resource) path(namespace string) string {
	if namespace == "" {
		return path.Join(groupVersionPath(r.GroupVersion()), r.Resource)
	}
	return path.Join(groupVersionPath(r.GroupVersion()), "namespaces", namespace, r.Resource)
}

// catalog is what a server offers, each group's versions in order of preference.
type catalog struct {
	resources []resource
	// unavailable lists the API versions whose server did not answer.
	unavailable []string
}

func (c *catalog) add(gv schema.GroupVersion, r *metav1.APIResource) {
	if strings.Contains(r.Name, "/") || !slices.Contains(r.Verbs, "list") || !slices.Contains(r.Verbs, "watch") {
		return
	}
	c.resources = append(c.resources, resource{
		GroupVersionResource: gv.WithResource(r.Name),
		kind:                 r.Kind,
		namespaced:           r.Namespaced,
		aliases:              append([]string{r.SingularName, strings.ToLower(r.Kind)}, r.ShortNames...),
		categories:           r.Categories,
	})
}

// keep carries over the resources that an API version last offered. Its server is down, which does not mean that they were removed.
func (c *catalog) keep(gv schema.GroupVersion, last catalog) {
	c.unavailable = append(c.unavailable, gv.String())
	for _, r := range last.resources {
		if r.GroupVersion() == gv {
			c.resources = append(c.resources, r)
		}
	}
}

// discoveryRoot is /api or /apis.
type discoveryRoot struct {
	path, etag string
	catalog    catalog
}

// discoveryDocument is an APIGroupDiscoveryList.
type discoveryDocument struct {
	Kind  string            `json:"kind"`
	Items []aggregatedGroup `json:"items"`
}

type aggregatedGroup struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Versions []struct {
		Version   string `json:"version"`
		Freshness string `json:"freshness"`
		Resources []struct {
			Resource     string                  `json:"resource"`
			Singular     string                  `json:"singularResource"`
			ResponseKind metav1.GroupVersionKind `json:"responseKind"`
			Scope        string                  `json:"scope"`
			Verbs        []string                `json:"verbs"`
			ShortNames   []string                `json:"shortNames"`
			Categories   []string                `json:"categories"`
		} `json:"resources"`
	} `json:"versions"`
}

// refresh brings the catalog up to date. An unchanged one costs a single empty reply.
func (d *discoveryRoot) refresh(ctx context.Context, c *client) error {
	var doc discoveryDocument
	etag, err := fetch(ctx, c, request{path: d.path, accept: acceptDiscovery, etag: d.etag}, &doc)
	if errors.Is(err, errNotModified) {
		return nil
	}
	if err != nil {
		return err
	}
	if doc.Kind != "APIGroupDiscoveryList" {
		return fmt.Errorf("%s answered with kind %q, not with aggregated discovery, which Kubernetes 1.29 and later serve", d.path, doc.Kind)
	}
	d.catalog = readAggregated(doc.Items, d.catalog)
	d.etag = etag
	return nil
}

func readAggregated(groups []aggregatedGroup, last catalog) catalog {
	var found catalog
	for _, group := range groups {
		for _, version := range group.Versions {
			gv := schema.GroupVersion{Group: group.Metadata.Name, Version: version.Version}
			if version.Freshness == "Stale" && len(version.Resources) == 0 {
				found.keep(gv, last)
			}
			for _, r := range version.Resources {
				found.add(gv, &metav1.APIResource{
					Name: r.Resource, SingularName: r.Singular, Kind: r.ResponseKind.Kind, Namespaced: r.Scope == "Namespaced",
					Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories,
				})
			}
		}
	}
	return found
}
