package file_test

import (
	"strings"
	"testing"

	"churn-exporter/internal/source/file"
)

func TestInputThatExpandsTooFarIsRefused(t *testing.T) {
	// Joined gzip streams read as one, so this stands for 4 GiB.
	spaces := zipped(strings.Repeat(zipped(strings.Repeat(" ", 1<<20)), 4096))
	padding := strings.Repeat(zipped(""), 2000)
	object := asYAML(objects[0])
	withAliases := func(count int) string {
		return object + "a: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a,", count) + "]\n"
	}
	for _, c := range []struct{ why, text, want string }{
		{"a gzip inside a gzip", spaces, "file0: it unpacks to more than 1100 times its size"},
		// The padding keeps the whole below the limit, so this is refused only if it is refused as soon as it passes it.
		{"one that passes the limit within its first buffer", zipped(zipped(strings.Repeat("---\n", 2<<20))) + padding, "it unpacks to more than 1100 times"},
		{"an ordinary file that is zipped twice", zipped(zipped(object)), ""},
		{"as much as one gzip can hold", zipped(objects[0] + strings.Repeat(" ", 20<<20)), ""},
		{"many aliases of a long string", withAliases(100_000), "file0: line 1: the YAML's aliases expand it"},
		{"the same in a later document", object + "---\n" + strings.TrimSpace(withAliases(1000)), "aliases expand it"},
		{"a few of them", withAliases(5), ""},
		{"a huge list in flow style", object + "a: [" + strings.Repeat("1,", 1_000_001) + "]\n", "more than 1000000 values"},
	} {
		_, _, err := read(&file.Filter{}, c.text)
		if c.want == "" && err != nil || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", c.why, err, c.want)
		}
	}
}
