package advice

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"churn-exporter/internal/model"
)

// mark is a masked key in a path. Its number is another after a restart, so an entry matches any.
var mark = regexp.MustCompile(model.Dots + `#\d+`)

// Entry is the item of `expected:` that accepts a finding for a month, at up to twice its rate. It covers as
// little else as it can. It leaves out the key and ends in a newline, so that one can be pasted after another.
func Entry(f *model.Finding, now time.Time) string {
	// The final dot keeps it to the core group.
	resources := []string{strconv.Quote(f.Resource + "." + f.Group)}
	for _, other := range f.AlsoOn {
		plural, group, _ := strings.Cut(other, ".")
		resources = append(resources, strconv.Quote(plural+"."+group))
	}
	lines := []string{"  - resource: " + resources[0]}
	// The other resources have objects, and perhaps patterns, of their own.
	isOneResource := len(resources) == 1
	if !isOneResource {
		lines[0] = "  - resource: [" + strings.Join(resources, ", ") + "]"
	}
	add := func(key string, values ...string) {
		quoted := make([]string, len(values))
		for i, value := range values {
			quoted[i] = strconv.Quote(mark.ReplaceAllString(value, model.Dots+"*"))
		}
		if text := strings.Join(quoted, ", "); len(values) == 1 {
			lines = append(lines, "    "+key+": "+text)
		} else {
			lines = append(lines, "    "+key+": ["+text+"]")
		}
	}
	if f.Namespace != "" && f.Namespace != model.Other {
		add("namespace", f.Namespace)
	}
	// The members of a family have ever-new names.
	keepsItsName := f.Recreation == 0 || f.Recreation == model.SameName
	if f.Objects == 1 && len(f.Examples) > 0 && keepsItsName && isOneResource {
		add("name", f.Examples[0])
	}
	add("controller", f.Controllers...)
	// The writes of one field's loop may fit several patterns. Wakes are covered only by name.
	if len(f.Paths) == 0 || f.Pattern == model.WakeStorm {
		add("pattern", string(f.Pattern))
	}
	if 0 < len(f.Paths) && len(f.Paths) < model.MaxPaths {
		add("path", f.Paths...)
	}
	const highest = 10000
	return strings.Join(append(lines,
		fmt.Sprintf("    maxPerMinute: %.0f", min(highest, math.Ceil(max(1, 2*f.FastestPerMinute)))),
		`    reason: "" # why it can wait, or where it is reported`,
		"    until: "+now.UTC().AddDate(0, 1, 0).Format(time.DateOnly),
	), "\n") + "\n"
}
