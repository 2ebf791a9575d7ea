package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func TestOverwrites(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	e := serve(t, cp.Kubeconfig, "--namespaces", ns, "--resources", "deployments.apps")
	apply := func(manager, name, query, metadata, spec string) string {
		path := fixture.Deployments(ns) + "/" + name
		manifest := strings.Replace(fixture.Deployment(name), `"metadata":{`, `"metadata":{`+metadata, 1)
		api.As(manager).Apply(path+query, strings.Replace(manifest, `"spec":{`, `"spec":{`+spec, 1))
		return path
	}
	const annotated, labelled = `"annotations":{"a":"1"},`, `"labels":{"a":"1"},`

	// The server raises a Deployment's generation for an annotation.
	api.As("script").Patch(apply("owner", "annotation", "", annotated, ""), `{"metadata":{"annotations":{"a":"2"}}}`)

	apply("owner", "forced", "", labelled, `"replicas":2,`)
	apply("forcer", "forced", "?force=true", `"labels":{"a":"2"},`, `"replicas":3,`)

	// A watch cannot tell who removed a label, so this waits until its manager is no longer writing.
	only := apply("owner", "only-label", "", "", "")
	api.As("tagger").Patch(only, `{"metadata":{"labels":{"c":"1"}}}`)
	time.Sleep(2 * time.Second)
	api.As("script").Patch(only, `{"metadata":{"labels":{"c":null}}}`)

	// None of these overwrites anything.
	apply("owner", "applied-without", "", labelled, "")
	apply("owner", "applied-without", "", "", "")
	api.As("scaler").Patch(apply("owner", "scaled", "", "", `"replicas":2,`), `{"spec":{"replicas":3}}`)
	e.awaitSum("churn_writes_total", daemon.Labels{"controller": "scaler"}, 1)

	overwrites := func(query string) (rows []string) {
		items, err := daemon.Items[struct {
			Name, Controller string
			Overwrote        []string
			Overwritten      []struct{ Manager, Path string }
		}](t.Context(), e.Daemon, "overwrites"+query)
		fixture.Must(t, err)
		for _, item := range items {
			rows = append(rows, fmt.Sprint(item))
		}
		return rows
	}
	want := []string{
		"{only-label _unknown [tagger] [{tagger metadata.labels.c}]}",
		"{forced forcer [owner] [{owner metadata.labels.a} {owner spec.replicas}]}",
		"{annotation script [owner] [{owner metadata.annotations.a}]}",
	}
	fixture.Await(t, "overwrites", want, func() []string { return overwrites("") })
	fixture.Equal(t, "by the manager that lost", want[1:], overwrites("?controller=owner"))
	fixture.Equal(t, "by the writer", want[2:], overwrites("?controller=script"))
	fixture.Equal(t, "counted", 3, e.sum("churn_metadata_overwrites_total", nil))
}
