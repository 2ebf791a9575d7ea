package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// withStorage sets what the exporter sees beside the API server's own figures, so that what is not watched shows as the rest.
func withStorage(b *boardBuilder) *boardBuilder {
	const (
		inCluster      = `cluster=~"$cluster"`
		apiserver      = `job="$apiserver", ` + inCluster
		inPlace        = inCluster + `, namespace=~"$namespace", resource=~"$resource"`
		ignoresFilters = " It ignores the namespace, resource and controller filters."
		// Every API server reports each etcd cluster that it uses.
		database = `sum(max by (cluster, storage_cluster_id) (apiserver_storage_size_bytes{` + apiserver + `}))`
		live     = `sum(group_resource:churn_stored_bytes:sum{` + inCluster + `})`
		// The API server compacts every 300 s.
		revisions = `300 * sum(max by (cluster, group, resource, namespace, controller, class) (rate(churn_written_bytes_total{` + inCluster + `}[$__rate_interval])))`
		watched   = `group_resource:churn_stored_objects:sum{` + inCluster + `}`
	)
	// Before 1.34 the count has one label, which reads RESOURCE.GROUP. It is -1 where the count failed.
	old := `apiserver_storage_objects{` + apiserver + `}`
	split := fmt.Sprintf(`label_replace(label_replace(%s, "group", "${1}", "resource", "[^.]+[.](.+)"), "resource", "${1}", "resource", "([^.]+)[.].+")`, old)
	counted := `max by (cluster, group, resource) (apiserver_resource_objects{` + apiserver + `} or ` + split + `)`

	return b.WithRow(row("What fills etcd")).
		WithPanel(graph("etcd's size", "The database file as the API server reports it, beside the JSON size of the watched objects and of five minutes' updates. The rest is Events, Secrets and whatever else is not watched, up to five more minutes of revisions, and free pages that only defragmentation returns. It needs the recording rules."+ignoresFilters, units.BytesIEC,
			line{"database file", database},
			line{"watched objects", live},
			line{"old revisions", revisions},
			line{"the rest", "clamp_min(" + database + " - " + live + " - " + revisions + ", 0)"})).
		WithPanel(stacked(graph("Objects, watched and not", "The API server's count of each resource, less the objects that the exporter holds. It counts once a minute, so a resource that grows fast may show for a moment. It needs the recording rules."+ignoresFilters, units.Short,
			line{"watched", sum(watched)},
			line{"not watched: {{resource}} {{group}}", top(sumBy("group, resource", counted+" - "+watched+" or "+counted))}))).
		WithPanel(graph("Objects that stay", "The JSON size of the live objects. It ignores the controller filter; the exporter's /storage page has each creator.", units.BytesIEC,
			line{"{{namespace}} {{resource}} {{group}}", top(sumBy("namespace, resource, group", `max by (cluster, group, resource, namespace) (churn_stored_bytes{`+inPlace+`})`))}).Span(third)).
		WithPanel(graph("Bytes created", "The JSON size of new objects, by creator. They fill etcd for as long as nothing deletes them.", units.BytesPerSecondIEC,
			line{"{{controller}}: {{resource}} {{group}}", top(sumBy("controller, resource, group", rateOf("churn_created_bytes_total")))}).Span(third)).
		WithPanel(graph("Old revisions by writer", "The JSON size of five minutes' updates at the present rate. etcd keeps each for five to ten minutes, until it is compacted.", units.BytesIEC,
			line{"{{controller}}: {{resource}} {{group}}", top("300 * " + sumBy("controller, resource, group", rateOf("churn_written_bytes_total")))}).Span(third))
}
