package report

import (
	"fmt"
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

func TestAReorderIsShownByLabels(t *testing.T) {
	env := func(order ...int) []byte {
		items := make([]string, len(order))
		for i, n := range order {
			items[i] = fmt.Sprintf(`{"name":"SETTING_%d","value":"•••"}`, n)
		}
		return []byte("[" + strings.Join(items, ",") + "]")
	}
	for _, c := range []struct {
		why           string
		before, after []byte
		was, is       string
	}{
		{"a short list is whole", env(1, 2), env(2, 1), "[SETTING_1, SETTING_2]", "[SETTING_2, SETTING_1]"},
		{"a long one shows what moved", env(1, 2, 3, 4, 5, 6, 7, 8), env(1, 8, 3, 4, 5, 6, 7, 2),
			"#2 SETTING_2, #8 SETTING_8 (of 8 items)", "#2 SETTING_8, #8 SETTING_2 (of 8 items)"},
		{"as far as the line goes", env(1, 2, 3, 4, 5, 6, 7, 8), env(8, 7, 6, 5, 4, 3, 2, 1),
			"#1 SETTING_1, #2 SETTING_2, #3 SETTING_3, #4 SETTING_4, #5 SETTING_5, and 3 more (of 8 items)",
			"#1 SETTING_8, #2 SETTING_7, #3 SETTING_6, #4 SETTING_5, #5 SETTING_4, and 3 more (of 8 items)"},
		{"text stays text", []byte(`"a,b"`), []byte(`"b,a"`), `"a,b"`, `"b,a"`},
	} {
		if was, is := values(model.Change{Cause: model.Reorder, Old: c.before, New: c.after}, valueWidth); was != c.was || is != c.is {
			t.Errorf("%s: got\n%s\n%s", c.why, was, is)
		}
	}
}
