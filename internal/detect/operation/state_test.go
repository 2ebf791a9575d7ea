package operation

import (
	"testing"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

func versionOf(t *testing.T, spec string) fieldpath.Version {
	t.Helper()
	object, err := rawjson.Parse(`{"spec":` + spec + `}`)
	if err != nil {
		t.Fatal(err)
	}
	return fieldpath.NewVersion(object)
}

func TestStateChangesAddUpToZeroOnlyOnAReturn(t *testing.T) {
	for _, c := range []struct {
		why         string
		specs       []string
		hasReturned bool
	}{
		{"a value is put back", []string{`{"a":1}`, `{"a":2}`, `{"a":1}`}, true},
		{"a value moves on", []string{`{"a":1}`, `{"a":2}`, `{"a":3}`}, false},
		{"a map comes whole, and goes key by key", []string{`{"m":{"k":0}}`, `{"m":{"k":0,"n":{"a":1,"b":2}}}`, `{"m":{"k":0,"n":{"b":2}}}`, `{"m":{"k":0}}`}, true},
		{"two values swap places", []string{`{"a":1,"b":2}`, `{"a":2,"b":1}`}, false},
		{"an item leaves, and joins at the other end", []string{`{"l":["a","b"]}`, `{"l":["b"]}`, `{"l":["b","a"]}`}, true},
		{"another item joins in its place", []string{`{"l":["a","b"]}`, `{"l":["b"]}`, `{"l":["b","c"]}`}, false},
	} {
		var sum uint64
		for i, spec := range c.specs[1:] {
			before := versionOf(t, c.specs[i])
			op := Operation{After: versionOf(t, spec)}
			op.Describe(before, classify.Compare(model.Object{}, before, op.After), fieldpath.Path.String, nil)
			sum += op.StateChange()
		}
		if (sum == 0) != c.hasReturned {
			t.Errorf("%s: the sum is %d", c.why, sum)
		}
	}
}
