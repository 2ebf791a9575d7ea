package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

// members is a JSON object. Marshalling sorts its keys, as several exporters do.
type members = map[string]any

func marshalled(value any, indent string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return out.String()
}

func mapped[T any](events []string, convert func(event string) T) []T {
	converted := make([]T, len(events))
	for i, event := range events {
		converted[i] = convert(event)
	}
	return converted
}

// An export turns the lines of an audit log into a file.
type export func(events []string) string

func linesOf(format string) export {
	return func(events []string) string {
		return strings.Join(mapped(events, func(e string) string { return fmt.Sprintf(format+"\n", e) }), "")
	}
}

func recordsOf(wrap func(event string) any) export {
	return func(events []string) string {
		return strings.Join(mapped(events, func(e string) string { return marshalled(wrap(e), "") }), "")
	}
}

func documentOf(indent string, outer func(items []any) any, item func(event string) any) export {
	return func(events []string) string { return marshalled(outer(mapped(events, item)), indent) }
}

func tableOf(separator rune, header []string, row func(event string) []string) export {
	return func(events []string) string {
		var out strings.Builder
		writer := csv.NewWriter(&out)
		writer.Comma = separator
		writer.UseCRLF = true
		_ = writer.WriteAll(append([][]string{header}, mapped(events, row)...))
		return "\uFEFF" + out.String()
	}
}

func inBatches(of export, between string) export {
	return func(events []string) string {
		var batches []string
		for batch := range slices.Chunk(events, 7) {
			batches = append(batches, strings.TrimSpace(of(batch)))
		}
		return strings.Join(batches, between)
	}
}

func under(keys ...string) func([]any) any {
	return func(items []any) any {
		var value any = items
		for _, key := range keys {
			value = members{key: value, "total": members{"value": len(items)}}
		}
		return value
	}
}

func parsed(event string) any  { return gjson.Parse(event).Value() }
func message(event string) any { return members{"message": event, "timestamp": 1} }

func exports() map[string]export {
	return map[string]export{
		"bare":               linesOf("%s"),
		"after a time":       linesOf("2026-03-01T10:00:00.000Z kube-apiserver-audit-1 %s"),
		"after labels":       linesOf(`2026-03-01T10:00:00Z {job="audit", note="a \" b"} {} %s`),
		"in a tagged pair":   linesOf("audit: [1772359200.5, %s]"),
		"in logfmt":          func(events []string) string { return linesOf("level=info msg=%q")(events) },
		"a string on a line": recordsOf(func(e string) any { return members{"time": "t", "properties": members{"log": e + "\n"}} }),
		"a string, twice":    recordsOf(func(e string) any { return members{"line": marshalled(members{"log": "stdout F " + e}, "")} }),
		"strings in a list":  documentOf("    ", under("events"), message),
		"objects in a list":  documentOf("  ", under(), func(e string) any { return members{"@message": parsed(e)} }),
		"rows of fields": documentOf("  ", under("results"), func(e string) any {
			return []members{{"field": "@ptr", "value": "p"}, {"field": "@message", "value": e}}
		}),
		"hits on one line":  documentOf("", under("hits", "hits"), func(e string) any { return members{"_source": parsed(e)} }),
		"batches, unparted": inBatches(documentOf("", under("logEvents"), message), ""),
		"a webhook's lists": inBatches(documentOf("", under("items"), parsed), "\n"),
		"a CSV cell":        tableOf(',', []string{"@timestamp", "@message"}, func(e string) []string { return []string{"2026-03-01 10:00:00.000", e} }),
		"an indented cell":  tableOf(';', []string{"@message", "@ptr"}, func(e string) []string { return []string{marshalled(parsed(e), " "), "p"} }),
		"AKS rows":          documentOf("  ", under(), aksRow),
		"AKS rows as CSV":   tableOf(',', aksHeader(), aksCells),
		"AKS, respelled": tableOf(';', mapped(aksHeader(), strings.ToLower), func(e string) []string {
			return mapped(aksCells(e), strings.NewReplacer(`{"`, "{\n  \"").Replace)
		}),
		"GKE entries": documentOf("  ", under(), gkeEntry),
		"a GKE sink":  recordsOf(gkeEntry),
		"GKE as YAML": func(events []string) string {
			return strings.Join(mapped(events, func(e string) string {
				text, _ := yaml.Marshal(gkeEntry(e))
				return "---\n" + string(text)
			}), "")
		},
	}
}

func shuffled(events []string) []string {
	events = slices.Clone(events)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	return events
}

var aksColumns = map[string]string{
	"AuditId": "auditID", "Stage": "stage", "RequestUri": "requestURI", "Verb": "verb", "User": "user", "UserAgent": "userAgent",
	"ObjectRef": "objectRef", "ResponseStatus": "responseStatus", "RequestObject": "requestObject", "ResponseObject": "responseObject",
	"Annotations": "annotations", "StageReceivedTime": "stageTimestamp",
}

func aksRow(event string) any {
	row := members{}
	for column, key := range aksColumns {
		row[column] = gjson.Get(event, key).String()
		if row[column] == "" {
			row[column] = "None"
		}
	}
	return row
}

func aksHeader() []string {
	return mapped(slices.Sorted(maps.Keys(aksColumns)), strings.NewReplacer("Time", "Time [UTC]").Replace)
}

func aksCells(event string) []string {
	return mapped(slices.Sorted(maps.Keys(aksColumns)), func(column string) string {
		cell := gjson.Get(event, aksColumns[column]).String()
		if t, err := time.Parse(time.RFC3339, cell); err == nil {
			return t.Format("1/2/2006, 3:04:05.000 PM")
		}
		return cell
	})
}

func gkeEntry(event string) any {
	get := func(path string) string { return gjson.Get(event, path).String() }
	name := fmt.Sprintf("apps/v1/namespaces/%s/deployments/%s", get("objectRef.namespace"), get("objectRef.name"))
	payload := members{
		"serviceName": "k8s.io", "methodName": "io.k8s.apps.v1.deployments." + get("verb"), "resourceName": name,
		"authenticationInfo": members{"principalEmail": get("user.username")},
		"requestMetadata":    members{"callerSuppliedUserAgent": get("userAgent")},
		"status":             members{"code": map[string]int{"409": 10}[get("responseStatus.code")]},
	}
	for key, source := range map[string]string{"request": "requestObject", "response": "responseObject"} {
		if body, ok := gjson.Get(event, source).Value().(members); ok {
			body["@type"] = "apps.k8s.io/v1.Deployment"
			payload[key] = body
		}
	}
	labels := members{}
	if uri, _ := url.Parse(get("requestURI")); uri.Query().Has("dryRun") {
		labels["command.gke.io/dryRun"] = "All"
	}
	return members{"protoPayload": payload, "insertId": get("auditID"), "timestamp": get("stageTimestamp"), "labels": labels}
}
