package informer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"churn-exporter/internal/model"
)

// readBackTimeout is short because the resource's other events wait meanwhile.
const readBackTimeout = 5 * time.Second

// withOldJSON calls use with the whole JSON of old, which o has replaced, or with "" if it cannot be had.
// The JSON is valid only until use returns.
func (f *informer) withOldJSON(old, o *object, use func(oldJSON string)) {
	body := old.body.Load()
	if body == nil {
		// An evicted version is not read back. A loop on more objects than fit in memory would cost a read for every write.
		use("")
		return
	}
	f.packer.View(body, func(held string) {
		if old.digests == 0 {
			use(held)
			return
		}
		restored, complete := f.digester.Restore(held, view(o.live.json))
		if !complete {
			restored = f.readBack(old, o)
		}
		use(restored)
	})
}

// readBack returns the JSON of old from the API server, or "". It is needed once for an object,
// which is kept whole after a write that changes a large value. After a failure it sends no request for a
// while, so that a struggling API server neither gets more load nor delays every event.
func (f *informer) readBack(old, o *object) string {
	if time.Now().Before(f.nextReadBack) {
		return ""
	}
	oldJSON, err := f.readPredecessor(o, old.version())
	if err != nil {
		f.nextReadBack = time.Now().Add(f.timing.Retry)
		f.log.Warn().Str("resource", f.resource.name()).Err(err).Msg("cannot read the version before a write, so the write counts as uncompared")
		return ""
	}
	if model.IsSecret(f.resource.Group, f.resource.Resource) {
		return f.hasher.Secret(oldJSON)
	}
	return oldJSON
}

// readPredecessor lists o as it was one revision before its write. The old version's own
// resourceVersion would not do: for a quiet object, etcd compacted that revision long ago.
func (f *informer) readPredecessor(o *object, wantVersion string) (string, error) {
	revision := model.VersionNumber(o.version())
	if revision <= 1 {
		return "", fmt.Errorf("resourceVersion %.40q is not a revision number", o.version())
	}
	query := selectName(o.name())
	query.Set("resourceVersion", strconv.FormatUint(revision-1, 10))
	query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))

	ctx, cancel := context.WithTimeout(context.Background(), readBackTimeout)
	defer cancel()
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if _, err := fetch(ctx, f.prober, request{path: f.resource.path(o.namespace()), query: query, accept: acceptJSON}, &list); err != nil {
		return "", err
	}
	for _, item := range list.Items {
		var compact bytes.Buffer
		if err := json.Compact(&compact, item); err != nil {
			return "", err
		}
		// An aggregated API may ignore the query, and answer with the present.
		text := compact.String()
		found, _ := identify(text)
		if found.uid() == o.uid() && found.version() == wantVersion {
			return text, nil
		}
	}
	return "", errors.New("the API server did not return that version")
}
