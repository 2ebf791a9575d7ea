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
	)
	b := board(controllerUID, "Churn / Controller", "One controller's writes beside the work that they cause it.")
	return withWriteFilters(b).
		WithVariable(anyOf("operator", "Operator job", `workqueue_adds_total{cluster=~"$cluster"}`, "job")).
		WithVariable(anyOf("queue", "Workqueue", `workqueue_adds_total{`+operator+`}`, "name")).
		WithPanel(openFindings().Height(5)).
		WithRow(row("Writes, and the work they cause")).
		WithPanel(byClass(graph("Writes by class", "This controller's updates, by what they changed.", units.WritesPerSecond,
			line{"{{class}}", sumBy("class", writes())}))).
		WithPanel(graph("Workqueue adds", "Adds that rise and fall with the writes mean that the controller wakes itself."+pickJob, units.OpsPerSecond,
			line{"{{job}} {{name}}", top(sumBy("job, name", `rate(workqueue_adds_total{`+queue+`}[$__rate_interval])`))})).
		WithPanel(graph("Reconciles", "From controller-runtime, which names a controller as it names its workqueue."+pickJob, units.OpsPerSecond,
			line{"{{controller}} {{result}}", top(sumBy("job, controller, result", `rate(controller_runtime_reconcile_total{`+operator+`, controller=~"$queue"}[$__rate_interval])`))})).
		WithPanel(graph("Workqueue depth", "Items waiting. While it stays above zero, real changes wait behind the loop."+pickJob, units.Short,
			line{"{{job}} {{name}}", "topk(10, " + sumBy("job, name", `workqueue_depth{`+queue+`}`) + ")"})).
		WithRow(row("What it writes")).
		WithPanel(stacked(graph("Writes by cause", "Why each write has its class.", units.WritesPerSecond,
			line{"{{class}}: {{cause}}", sumBy("class, cause", writes())}))).
		WithPanel(graph("Writes by resource and namespace", "Where the writes go.", units.WritesPerSecond,
			line{"{{namespace}} {{resource}} {{group}}", top(sumBy("namespace, resource, group", writes()))})).
		WithPanel(storedBytes()).
		WithPanel(graph("Metadata overwritten", "Changes to another manager's labels, annotations or owner references, and fields taken by a forced apply.", units.WritesPerSecond,
			line{"{{controller}} over {{overwritten}}", top(sumBy("controller, overwritten", rateOf("churn_metadata_overwrites_total")))}))
}
