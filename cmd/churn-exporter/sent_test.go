package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

// BenchmarkSent analyzes an audit log of dropped writes to one object, with and without the requests' bodies.
// The difference is what it costs to explain them.
func BenchmarkSent(b *testing.B) {
	const writes = 10
	// Each item is a format for its number. The requests leave out a default.
	for _, shape := range []struct{ name, verb, open, stored, sent, close string }{
		{"put-map", "update", `{"a":1`, `,"key-%d":{"port":80,"protocol":"TCP"}`, `,"key-%d":{"port":80}`, `}`},
		{"put-list", "update", `[{}`, `,{"name":"n%d","to":{"port":80,"protocol":"TCP"}}`, `,{"name":"n%d","to":{"port":80}}`, `]`},
		{"apply-list", "patch", `[{}`, `,{"name":"n%d","to":{"port":80,"protocol":"TCP"}}`, `,{"name":"n%d","to":{"port":80}}`, `]`},
		{"apply-map-in-list", "patch", `[{"a":1`, `,"key-%d":{"port":80,"protocol":"TCP"}`, `,"key-%d":{"port":80}`, `}]`},
	} {
		for _, kilobytes := range []int{1, 100, 1000} {
			object := func(item string) string {
				var items strings.Builder
				for i := range kilobytes * 1000 / len(shape.stored) {
					fmt.Fprintf(&items, item, i)
				}
				return `{"apiVersion":"example.com/v1","kind":"Thing","metadata":{"name":"a","uid":"a","resourceVersion":"1"},"spec":{"items":` +
					shape.open + items.String() + shape.close + `}}`
			}
			for _, request := range []string{"null", object(shape.sent)} {
				log := droppedWrites(writes, shape.verb, request, object(shape.stored))
				hasBodies := request != "null"
				b.Run(fmt.Sprintf("%s/kB=%d/bodies=%t", shape.name, kilobytes, hasBodies), func(b *testing.B) {
					var report strings.Builder
					for b.Loop() {
						report.Reset()
						run(b.Context(), []string{"analyze", "--output=json", "--writes", "-"}, strings.NewReader(log), &report, io.Discard)
					}
					if strings.Contains(report.String(), `"dropReason"`) != hasBodies {
						b.Fatalf("want the writes to be explained only with bodies: %.2000s", &report)
					}
				})
			}
		}
	}
}

func droppedWrites(count int, verb, request, response string) string {
	const event = `{"auditID":"%d","stage":"ResponseComplete","verb":%q,"requestURI":"/apis/example.com/v1/things/a","userAgent":"operator",` +
		`"objectRef":{"apiGroup":"example.com","resource":"things","name":"a"},"responseStatus":{"code":200},` +
		`"requestObject":%s,"responseObject":%s,"stageTimestamp":%q}` + "\n"
	var log strings.Builder
	for i := range count {
		fmt.Fprintf(&log, event, i, verb, request, response, logStart.Add(time.Duration(i)*time.Second).Format(time.RFC3339))
	}
	return log.String()
}
