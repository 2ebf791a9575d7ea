package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// oneController sets a controller's writes beside its own metrics. No label ties
// a field manager to a scrape job, so the reader picks both.
func oneController() *boardBuilder {
	const (
		operator = `cluster=~"$cluster", job=~"$operator"`
		queue    = operator + `, name=~"$queue"`
		pickJob  = " Choose the controller's scrape job under Operator job."
		needsURL = " The exporter needs --workqueue.metrics-url for this."
		origins  = `rate(churn_queue_adds_total{cluster=~"$cluster", queue=~"$queue"}[$__rate_interval])`
		// The controller variable must not narrow these: the writer is most often another.
		waking = `max by (cluster, group, resource, namespace, controller, class, cause) (rate(churn_writes_total{cluster=~"$cluster", cause!="identical"}[$__rate_interval]))` +
			` and on (cluster, group, resource, controller) label_replace(` + origins + ` > 0, "controller", "${1}", "writer", "(.+)")`
	)
	b := board(controllerUID, "Churn / Controller", "One controller's writes beside the work that they cause it.")
	return withWriteFilters(b).
		WithVariable(anyOf("operator", "Operator job", `workqueue_adds_total{cluster=~"$cluster"}`, "job")).
		WithVariable(anyOf("queue", "Workqueue", `workqueue_adds_total{`+operator+`}`, "name")).
		WithPanel(openFindings().Height(5)).
		WithRow(row("Workqueues, and the writes that wake them")).
		WithPanel(graph("Writes that wake it", "Writes that the chosen queues' adds follow, whoever makes them."+needsURL, units.WritesPerSecond,
			line{"{{controller}} on {{resource}} {{group}}", top(sumBy("controller, resource, group", waking))})).
		WithPanel(graph("Workqueue adds", "Adds that rise and fall with the controller's own writes mean that it wakes itself."+pickJob, units.OpsPerSecond,
			line{"{{job}} {{name}}", top(sumBy("job, name", `rate(workqueue_adds_total{`+queue+`}[$__rate_interval])`))})).
		WithPanel(graph("Reconciles", "From controller-runtime, which names a controller as it names its workqueue."+pickJob, units.OpsPerSecond,
			line{"{{controller}} {{result}}", top(sumBy("job, controller, result", `rate(controller_runtime_reconcile_total{`+operator+`, controller=~"$queue"}[$__rate_interval])`))})).
		WithPanel(graph("Workqueue depth", "Items waiting. While it stays above zero, real changes wait behind the loop."+pickJob, units.Short,
			line{"{{job}} {{name}}", "topk(10, " + sumBy("job, name", `workqueue_depth{`+queue+`}`) + ")"})).
		WithPanel(stacked(graph("Adds by origin", "An estimate of what put each add on its queue: a writer, a timer, retries, the start or nothing known."+needsURL, units.OpsPerSecond,
			line{"{{queue}}: {{origin}} {{writer}} {{resource}}", top(sumBy("queue, origin, writer, resource", origins))}))).
		WithPanel(graph("Events it is sent", "Watch events by writer, before any predicate. Only a sidecar with the tap counts them.", units.OpsPerSecond,
			line{"{{writer}} on {{resource}}: {{class}}", top(sumBy("writer, resource, class", `rate(churn_wakes_total{cluster=~"$cluster", controller=~"$controller"}[$__rate_interval])`))})).
		WithRow(row("What it writes")).
		WithPanel(byClass(graph("Writes by class", "This controller's updates, by what they changed.", units.WritesPerSecond,
			line{"{{class}}", sumBy("class", writes())})).Span(full)).
		WithPanel(stacked(graph("Writes by cause", "Why each write has its class.", units.WritesPerSecond,
			line{"{{class}}: {{cause}}", sumBy("class, cause", writes())}))).
		WithPanel(graph("Writes by resource and namespace", "Where the writes go.", units.WritesPerSecond,
			line{"{{namespace}} {{resource}} {{group}}", top(sumBy("namespace, resource, group", writes()))})).
		WithPanel(storedBytes()).
		WithPanel(graph("Metadata overwritten", "Changes to another manager's labels, annotations or owner references, and fields taken by a forced apply.", units.WritesPerSecond,
			line{"{{controller}} over {{overwritten}}", top(sumBy("controller, overwritten", rateOf("churn_metadata_overwrites_total")))}))
}
