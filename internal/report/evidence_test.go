package report

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/record"
)

func TestAFindingStandsAloneInEveryReport(t *testing.T) {
	web := record.Object{Kind: "Deployment", Namespace: "shop", Name: "web"}
	change := func(controller, was, is string) *record.Write {
		return &record.Write{Object: web, Controller: controller, Changes: []record.Change{{Path: "spec.a", Old: json.RawMessage(was), New: json.RawMessage(is)}}}
	}
	dropped, bookkeeping := &record.Write{Object: web, Cause: record.Identical, Changes: []record.Change{}}, &record.Write{Object: web, Cause: record.Bookkeeping, Changes: []record.Change{}}
	for name, c := range map[string]struct {
		finding         record.Finding
		table, markdown string
	}{
		"a fight": {
			record.Finding{Open: true, Pattern: record.Fight, Samples: []*record.Write{change("a", "1", "2"), change("b", "2", "1")}},
			"spec.a: 2 -> 1", "a wrote Deployment shop/web:\n\n```diff\n  spec.a\n- 1\n+ 2\n```\n\nAt 00:00:00, b wrote",
		},
		"a difference, then none": {record.Finding{Open: true, Samples: []*record.Write{change("a", "1", "2"), dropped}}, "spec.a: 1 -> 2", "- 1\n+ 2"},
		"dropped writes":          {record.Finding{Open: true, Samples: []*record.Write{dropped}}, "Latest     No diff. The request matched", "There is no diff. The request matched"},
		"bookkeeping":             {record.Finding{Open: true, Samples: []*record.Write{bookkeeping}}, "No diff. Only resourceVersion", "no diff. Only resourceVersion"},
		"refusals":                {record.Finding{Open: true, Refusal: "409 Conflict"}, "with 409 Conflict", "with 409 Conflict"},
		"creations":               {record.Finding{Open: true, Pattern: record.RecreateLoop}, "create whole objects", "create whole objects"},
		"cleared":                 {record.Finding{}, "State      cleared", "**State:** cleared"},
		"unobserved":              {record.Finding{Open: true, Unobserved: true, UnobservedSince: time.Now()}, "State      unobserved", "**State:** unobserved"},
	} {
		f := c.finding
		f.Controllers, f.Suspects, f.Namespace, f.Examples, f.Objects = []string{record.Unknown, "a"}, []string{"c"}, "shop", []string{"web", "api"}, 14
		var table strings.Builder
		if printFinding(&table, &f); !strings.Contains(table.String(), c.table) {
			t.Errorf("%s: %q is missing from:\n%s", name, c.table, &table)
		}
		markdown := FindingMarkdown(&f, "1.2.3")
		for _, want := range []string{c.markdown, "**Writers:** one that left no trace (suspects, likeliest first: c); a\n", "**Objects:** shop/web, shop/api, and 12 more", "churn-exporter 1.2.3", "`•••` masks"} {
			if !strings.Contains(markdown, want) || strings.Contains(markdown, "```diff\n\n") {
				t.Errorf("%s: %q is missing from:\n%s", name, want, markdown)
			}
		}
	}
}
