package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"churn-exporter/internal/model"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

func TestStorageNamesWhoPilesUpAndWhoRewrites(t *testing.T) {
	t.Parallel()
	const (
		copyBytes  = 50_000
		largeBytes = 200_000
		copies     = 20
		rewrites   = 10
	)
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	create := func(manager, name string, size int) {
		api.As(manager).Create(fixture.ConfigMaps(ns), fmt.Sprintf(`{"metadata":{"name":%q},"data":{"v":%q}}`, name, strings.Repeat("x", size)))
	}
	pileAndRewrite := func(round string) {
		for i := range copies / 2 {
			create("piler", fmt.Sprint(round, i), copyBytes)
		}
		for i := range rewrites / 2 {
			api.As("rewriter").Patch(fixture.ConfigMaps(ns)+"/large", `{"data":{"n":"%s%d"}}`, round, i)
		}
	}
	create("installer", "large", largeBytes)
	create("passer-by", "gone", copyBytes)
	pileAndRewrite("before")
	// The past of a shared resource is as long as the other tests leave it, so it is not read.
	e := serve(t, cp.Kubeconfig, "--namespaces", ns, "--resources", "configmaps", "--look-back", "0")
	pileAndRewrite("after")
	api.Delete(fixture.ConfigMaps(ns) + "/gone")
	e.awaitSum("churn_objects_deleted_total", nil, 1)

	wantNear := func(what string, want, got int) {
		t.Helper()
		// Metadata adds a few hundred bytes to each.
		if got < want || got > want*102/100 {
			t.Errorf("%s: %d bytes, want a little over %d", what, got, want)
		}
	}
	piler := daemon.Labels{"controller": "piler", "namespace": ns, "resource": "configmaps"}
	fixture.Equal(t, "creations since the start", copies/2, e.sum("churn_creations_total", piler))
	wantNear("created", copies/2*copyBytes, e.sum("churn_created_bytes_total", piler))
	wantNear("stored", copies*copyBytes+largeBytes, e.sum("churn_stored_bytes", daemon.Labels{"namespace": ns}))

	page, err := process.Get(t.Context(), http.DefaultClient, e.UIURL+"/storage")
	fixture.Must(t, err)
	for part, want := range map[string]string{"staying": "piler", "revisions": "rewriter"} {
		firstRow := regexp.MustCompile(`(?s)<section id="` + part + `">.*?<tr data-key="(\S+)`).FindStringSubmatch(string(page))
		if firstRow == nil || firstRow[1] != want {
			t.Errorf("%s is not first under %s:\n%s", want, part, page)
		}
	}

	top := func(args ...string) (storage model.Storage) {
		got := command(t, append([]string{"top", "--storage", "-n", ns, "-o", "json"}, args...)...)()
		got.wantCode(t, 0)
		fixture.Must(t, json.Unmarshal([]byte(got.stdout), &storage))
		return storage
	}
	served := top("--server", e.UIURL)
	wantNear("old revisions", rewrites/2*largeBytes, served.Revisions[0].Bytes)
	fixture.Equal(t, "whose deleted object waits for compaction", "passer-by", served.Revisions[1].Controller)
	for source, storage := range map[string]model.Storage{"an exporter": served, "the cluster": top("--kubeconfig", cp.Kubeconfig)} {
		first := storage.Objects[0]
		fixture.Equal(t, "the pile, from "+source, fmt.Sprint("piler ", copies, copies), fmt.Sprint(first.Controller, " ", first.Count, first.Growth.Count))
		wantNear("the pile, from "+source, copies*copyBytes, first.Bytes)
		fixture.Equal(t, "the largest, from "+source, "large", storage.Largest[0].Name)
	}
}
