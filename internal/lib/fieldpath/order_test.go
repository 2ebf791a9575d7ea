package fieldpath_test

import (
	"strings"
	"testing"

	"churn-exporter/internal/lib/fieldpath"
)

func TestLabels(t *testing.T) {
	for _, c := range []struct{ why, before, after, want string }{
		{"scalars are their own labels", `["a",1]`, `[1,"a"]`, "1, a"},
		{"a name comes before other members", `[{"v":1,"name":"a"},{"v":2,"name":"b"}]`, `[{"v":2,"name":"b"},{"v":1,"name":"a"}]`, "b, a"},
		{"any member may tell items apart", `[{"on":true,"path":"/a"},{"on":true,"path":"/b"}]`, `[{"on":true,"path":"/b"},{"on":true,"path":"/a"}]`, "path=/b, path=/a"},
		{"one that changed as well does not", `[{"at":1,"id":"a"},{"at":2,"id":"b"}]`, `[{"at":3,"id":"b"},{"at":4,"id":"a"}]`, "id=b, id=a"},
		{"an inner list may have moved too", `[{"verbs":["get","list"]},{"verbs":["watch"]}]`, `[{"verbs":["watch"]},{"verbs":["list","get"]}]`, "verbs=[watch], verbs=[get list]"},
		{"it may take several members",
			`[{"g":"x","kind":"A","name":"a"},{"g":"x","kind":"A","name":"b"},{"g":"x","kind":"B","name":"a"}]`,
			`[{"g":"x","kind":"B","name":"a"},{"g":"x","kind":"A","name":"a"},{"g":"x","kind":"A","name":"b"}]`, "kind=B name=a, kind=A name=a, kind=A name=b"},
		{"masked items look alike", `["•••","•••"]`, `["•••","•••"]`, ""},
		{"other items are no reorder", `["a","b"]`, `["b","c"]`, ""},
		{"nor is text", `"a,b"`, `"b,a"`, ""},
	} {
		_, is, ok := fieldpath.ItemLabels(c.before, c.after)
		if got := strings.Join(is, ", "); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%s: got %q, %t", c.why, got, ok)
		}
	}
}
