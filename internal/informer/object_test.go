package informer

import "testing"

func TestIdentifyTakesMetadataInAnyOrder(t *testing.T) {
	const (
		names    = `"name":"a","namespace":"b"`
		versions = `"uid":"c","resourceVersion":"1"`
		managers = `"managedFields":[{"manager":"m"}]`
	)
	for _, json := range []string{
		`{"metadata":{` + names + `,` + versions + `,` + managers + `}}`,
		`{"metadata":{` + versions + `,` + managers + `,` + names + `}}`,
		`{"data":{"metadata":{"name":"x","namespace":"x","uid":"x","resourceVersion":"x",` + managers + `}},"metadata":{` + names + `,` + versions + `}}`,
	} {
		if o, _ := identify(json); o.name() != "a" || o.namespace() != "b" || o.uid() != "c" || o.version() != "1" {
			t.Errorf("%s: got %+v", json, o)
		}
	}
}
