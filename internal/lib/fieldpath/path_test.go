package fieldpath_test

import (
	"slices"
	"testing"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
)

func parse(t *testing.T, text string) rawjson.Value {
	t.Helper()
	value, err := rawjson.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestFormats(t *testing.T) {
	port := fieldpath.Step{Item: parse(t, `{"port":80,"protocol":"TCP"}`), Keys: []string{"port", "protocol"}}
	ready := fieldpath.Step{Item: parse(t, `{"type":"Ready"}`), Keys: []string{"type"}}
	for _, c := range []struct {
		why                        string
		path                       fieldpath.Path
		text, anyItem, pointer, jq string
	}{
		{"a key with punctuation is quoted", fieldpath.Path{{Field: "labels"}, {Field: "a.io/b"}},
			`labels["a.io/b"]`, `labels["a.io/b"]`, "/labels/a.io~1b", `.labels["a.io/b"]`},
		{"a manifest may leave out the protocol", fieldpath.Path{{Field: "ports"}, port},
			"ports[port=80,protocol=TCP]", "ports[*]", "", `.ports[]? | select(.port == 80 and (.protocol // "TCP") == "TCP")`},
		{"a condition's type is part of the field", fieldpath.Path{{Field: "conditions"}, ready, {Field: "reason"}},
			"conditions[type=Ready].reason", "conditions[type=Ready].reason", "", `.conditions[]? | select(.type == "Ready") | .reason`},
		{"a key that looks like jq stays a string", fieldpath.Path{{Field: `\(.x)"`}},
			`["\\(.x)\""]`, `["\\(.x)\""]`, `/\(.x)"`, `.["\\(.x)\""]`},
		{"a masked name selects nothing", fieldpath.Path{{Field: "keys"}, {Field: "?", Masked: true}},
			`keys["?"]`, `keys["?"]`, "", ""},
		{"a position selects nothing reliably", fieldpath.Path{{Field: "args"}, {Item: parse(t, `"x"`), Index: 2}},
			"args[2]", "args[*]", "", ""},
	} {
		got := []string{c.path.String(), fieldpath.AnyItem(c.path.String()), c.path.Pointer(), c.path.JQ()}
		if !slices.Equal(got, []string{c.text, c.anyItem, c.pointer, c.jq}) {
			t.Errorf("%s: got %q", c.why, got)
		}
	}
}

func TestIn(t *testing.T) {
	root := parse(t, `{"l":[{"name":"a","v":1},{"name":"b","v":2}]}`)
	for _, c := range []struct {
		why  string
		item fieldpath.Step
		want string
	}{
		{"a key finds an item that moved", fieldpath.Step{Item: parse(t, `{"name":"b"}`), Keys: []string{"name"}}, "2"},
		{"without keys the position decides", fieldpath.Step{Item: parse(t, `{"name":"b"}`)}, "1"},
		{"the item may be gone", fieldpath.Step{Item: parse(t, `{"name":"c"}`), Keys: []string{"name"}}, ""},
	} {
		path := fieldpath.Path{{Field: "l"}, c.item, {Field: "v"}}
		if got := path.In(root).Raw(); got != c.want {
			t.Errorf("%s: got %q", c.why, got)
		}
	}
}

func TestReach(t *testing.T) {
	entries := fieldpath.Entries(parse(t, `{"metadata":{"managedFields":[{"manager":"m","fieldsV1":{
		"f:atomic":{},
		"f:set":{"v:\"a\"":{}},
		"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{"f:name":{}}}}}]}}`))
	item := func(list, text string) fieldpath.Path {
		return fieldpath.Path{{Field: list}, {Item: parse(t, text)}}
	}
	for _, c := range []struct {
		why  string
		path fieldpath.Path
		want fieldpath.Reach
	}{
		{"a field that is not owned", fieldpath.Path{{Field: "other"}}, fieldpath.Reach{}},
		{"an atomic list is owned as a whole", item("atomic", "1"), fieldpath.Reach{Depth: 1, Leaf: true}},
		{"a set's item goes by its value", item("set", `"a"`), fieldpath.Reach{Depth: 2, Leaf: true}},
		{"another value is another item", item("set", `"b"`), fieldpath.Reach{Depth: 1}},
		{"an item may leave out a default", item("ports", `{"port":80}`), fieldpath.Reach{Depth: 2}},
		{"another key is another item", item("ports", `{"port":80,"protocol":"UDP"}`), fieldpath.Reach{Depth: 1}},
	} {
		if got := entries[0].Reach(c.path); got != c.want {
			t.Errorf("%s: got %+v", c.why, got)
		}
	}
	keys := fieldpath.ListKeys(entries, fieldpath.Path{{Field: "ports"}})
	if !slices.Equal(keys, []string{"port", "protocol"}) {
		t.Errorf("the list's keys are %q", keys)
	}
}
