package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func overview() *boardBuilder {
	const (
		// The API server's metrics carry neither namespace nor controller.
		perResource    = `cluster=~"$cluster", resource=~"$resource"`
		apiserver      = `job="$apiserver", ` + perResource
		ignoresFilters = " It ignores the namespace and controller filters."
	)
	toClicked := toController("__field.labels.controller").builders()

	b := board(overviewUID, "Churn / Overview", "Who keeps writing to the cluster, and whether it changes anything.")
	withWriteFilters(b).
		WithVariable(oneOf("apiserver", "API server job", `apiserver_request_total{cluster=~"$cluster", verb="PUT"}`, "job")).
		WithPanel(number("Wasted writes", "No-op and timestamp-only writes, without heartbeats.", units.WritesPerSecond,
			sum(writes(wasted))+` or 0 * sum(churn_exporter_build_info{cluster=~"$cluster"})`)).
		WithPanel(number("Wasted share", "Wasted writes as a share of all writes, both without heartbeats.", units.PercentUnit,
			sum(writes(wasted))+" / ("+sum(writes(notHeartbeat))+" > 0)")).
		WithPanel(number("Loops that start rollouts", "Controllers whose open findings touch a pod template, counted for each resource and namespace.", units.Short,
			"count("+findings("churn_rollout_findings")+`) or 0 * sum(churn_exporter_build_info{cluster=~"$cluster"})`)).
		WithPanel(number("Dropped no-ops counted", "Writes that the API server accepted and did not store. Only admission sees who sends them, and it misses some on busy objects. A no-op that another webhook refuses is counted too.", units.WritesPerSecond,
			sum(writes(`cause="identical"`))+` or 0 * sum(churn_exporter_source_enabled{cluster=~"$cluster", source="admission"} == 1)`).
			NoValue("not measured")).
		WithPanel(openFindings().OverrideByName("controller", []dashboard.DynamicConfigValue{{Id: "links", Value: []dataLink{toController("__value.raw")}}})).
		WithRow(row("Writes")).
		WithPanel(byClass(graph("Writes by class", "Every update, by what it changed. Heartbeats, such as Lease renewals, are drawn apart.", units.WritesPerSecond,
			line{"{{class}}", sumBy("class", writes(notHeartbeat))},
			line{"heartbeat", sum(writes(`cause="heartbeat"`))}))).
		WithPanel(graph("Top controllers by wasted writes", "No-op and timestamp-only writes, without heartbeats. A controller that only reacts to another's loop can rank high: the findings name the cause.", units.WritesPerSecond,
			line{"{{controller}}", top(sumBy("controller", writes(wasted)))}).DataLinks(toClicked)).
		WithPanel(graph("Wasted share by controller", "The part of each controller's writes that is no-op or timestamp-only, over five minutes and without heartbeats. It needs the recording rules, and ignores the namespace and resource filters.", units.PercentUnit,
			line{"{{controller}}", top(`max by (controller) (controller:churn_wasted_writes:ratio_rate5m{cluster=~"$cluster", controller=~"$controller"})`)}).Max(1).DataLinks(toClicked).Span(third)).
		WithPanel(graph("Writes that a loop sets off", "Writes by other controllers, such as those of a rollout, for each write of an open finding. A loop that sets off none is left out.", units.Short,
			line{"{{controller}}: {{pattern}} on {{resource}}", top(followOnPerWrite)}).DataLinks(toClicked).Span(third)).
		WithPanel(storedBytes().Span(third)).
		WithRow(row("Cost to the API server")).
		WithPanel(graph("Dropped no-ops", "Estimated: accepted updates less stored ones, which needs the recording rules and leaves out Pods. Counted: what admission saw."+ignoresFilters, units.WritesPerSecond,
			line{"{{resource}} {{group}} (estimated)", top(sumBy("group, resource", `group_resource:churn_dropped_writes_estimate:rate5m{`+perResource+`}`))},
			line{"{{resource}} {{group}} (counted)", top(sumBy("group, resource", `controller_namespace_resource:churn_writes:rate5m{`+perResource+`, cause="identical"}`))}).Span(third)).
		WithPanel(graph("Conflicts (409)", "Writes that the API server refused: an update with a stale resourceVersion, or a POST of what already exists. No watch sees them."+ignoresFilters, units.RequestsPerSecond,
			line{"{{verb}} {{resource}} {{group}}", top(sumBy("verb, group, resource", `rate(apiserver_request_total{`+apiserver+`, verb=~"POST|PUT|PATCH|APPLY", code="409"}[$__rate_interval])`))}).Span(third)).
		WithPanel(graph("Watchers woken per write", "Watch events sent for each stored update, where there is at least one update in ten seconds. Creations, deletions and bookmarks inflate it. It needs the recording rules."+ignoresFilters, units.Short,
			line{"{{resource}} {{group}}", top(sumBy("group, resource", watchEvents(apiserver)) +
				" / (" + sumBy("group, resource", `group_resource:churn_stored_writes:rate5m{`+perResource+`}`) + " > 0.1)")}).Span(third))
	return withStorage(b)
}

const followOnPerWrite = `max by (controller, pattern, resource) (churn_finding_info{` + written + `}` +
	` * on (cluster, job, instance, id) group_left () churn_finding_follow_on_ratio{cluster=~"$cluster"})`

func openFindings() *table.PanelBuilder {
	return list("Open findings", "Write loops, with a row for each party: the first field, and the fix. In a fight, one party may only be restoring a field. The exporter's UI has the diff, under /findings/ and the id.",
		"open", "No open findings", "max by (cluster, severity, controller, pattern, namespace, resource, group, path, drive, fix, id) (churn_finding_info{"+written+"})")
}

// watchEvents takes the matchers for one API server job. Before Kubernetes 1.34, the counter has a kind and no resource.
func watchEvents(apiserver string) string {
	byKind := sumBy("cluster, group, kind", `rate(apiserver_watch_events_total{job="$apiserver", cluster=~"$cluster", kind!=""}[$__rate_interval])`)
	return `rate(apiserver_watch_events_total{` + apiserver + `, kind=""}[$__rate_interval]) or ` + byKind +
		` * on (cluster, group, kind) group_right () max by (cluster, group, kind, resource) (churn_exporter_resource_info{cluster=~"$cluster", resource=~"$resource"})`
}

func storedBytes() *timeseries.PanelBuilder {
	return byClass(graph("Bytes stored by class", "The JSON size of stored updates. etcd keeps the whole object for each, however little changed.", units.BytesPerSecondIEC,
		line{"{{class}}", sumBy("class", rateOf("churn_written_bytes_total"))}))
}
