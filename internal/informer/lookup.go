package informer

import (
	"context"
	"errors"
	"net/url"

	"k8s.io/apimachinery/pkg/fields"

	"churn-exporter/internal/model"
)

const acceptMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," + acceptJSON

func (w *Watcher) informerOf(o model.Object) *informer {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.resources[model.Qualified(o.Group, o.Resource)].informerFor(o.Namespace)
}

// Cached returns the resourceVersion held for o, or "" if its uid is unknown. No
// write to o's resource up to the resourceVersion asOf is missing from the cache.
func (w *Watcher) Cached(o model.Object) (version, asOf string) {
	f := w.informerOf(o)
	if f == nil || f.store.Load() == nil {
		return "", ""
	}
	// Read first: the object may be newer than asOf, but must not be older.
	asOf = (*f.store.Load()).LastStoreSyncResourceVersion()
	if held := f.cached(o.Namespace, o.Name); held != nil && held.uid() == o.UID {
		return held.version(), asOf
	}
	return "", asOf
}

// Describe returns o's kind and cached JSON, or nothing if its uid is unknown. The JSON may
// have digests in place of large values, and is empty if it has been evicted.
func (w *Watcher) Describe(o model.Object) (kind, json string) {
	f := w.informerOf(o)
	if f == nil {
		return "", ""
	}
	held := f.cached(o.Namespace, o.Name)
	if held == nil || held.uid() != o.UID {
		return "", ""
	}
	if body := held.body.Load(); body != nil {
		json = f.packer.Unpack(body)
	}
	return f.resource.kind, json
}

// Probe asks the API server, in a consistent read, for o's resourceVersion ("" if
// it is gone) and for that of its whole resource. It lists, as it may not be allowed to get.
func (w *Watcher) Probe(ctx context.Context, o model.Object) (version, asOf string, err error) {
	f := w.informerOf(o)
	if f == nil {
		return "", "", errors.New("the resource is not watched")
	}
	list, err := w.prober.listMetadata(ctx, f.resource.path(o.Namespace), selectName(o.Name))
	if err != nil {
		return "", "", err
	}
	for _, item := range list.Items {
		if item.Metadata.UID == o.UID {
			version = item.Metadata.Version
		}
	}
	return version, list.Metadata.Version, nil
}

// selectName is the query for a list of one object.
func selectName(name string) url.Values {
	return url.Values{"fieldSelector": {fields.OneTermEqualSelector("metadata.name", name).String()}}
}

type metadataList struct {
	Metadata listedVersion `json:"metadata"`
	Items    []struct {
		Metadata listedVersion `json:"metadata"`
	} `json:"items"`
}

type listedVersion struct {
	UID     string `json:"uid"`
	Version string `json:"resourceVersion"`
}

// listMetadata is a consistent read, for a query that selects one object at most.
func (c *client) listMetadata(ctx context.Context, path string, query url.Values) (list metadataList, err error) {
	_, err = fetch(ctx, c, request{path: path, query: query, accept: acceptMetadata}, &list)
	return list, err
}
