package report

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestAFindingStandsAloneInEveryReport(t *testing.T) {
	web := model.Object{Kind: "Deployment", Namespace: "shop", Name: "web"}
	change := func(controller, was, is string) *model.Write {
		return &model.Write{Object: web, Controller: controller, Changes: []model.Change{{Path: "spec.a", Old: json.RawMessage(was), New: json.RawMessage(is)}}}
	}
	dropped := &model.Write{Object: web, Cause: model.Identical, Changes: []model.Change{}}
	bookkeeping := &model.Write{Object: web, Cause: model.Bookkeeping, Changes: []model.Change{}}
	for name, c := range map[string]struct {
		finding         model.Finding
		table, markdown string
	}{
		"a fight": {
			model.Finding{Open: true, Pattern: model.Fight, Samples: []*model.Write{change("a", "1", "2"), change("b", "2", "1")}},
			"spec.a: 2 -> 1", "a wrote Deployment shop/web:\n\n```diff\n  spec.a\n- 1\n+ 2\n```\n\nAt 00:00:00, b wrote",
		},
		"a difference, then none": {model.Finding{Open: true, Samples: []*model.Write{change("a", "1", "2"), dropped}}, "spec.a: 1 -> 2", "- 1\n+ 2"},
		"dropped writes":          {model.Finding{Open: true, Samples: []*model.Write{dropped}}, "Latest     No diff. The request changed nothing", "There is no diff. The request changed nothing"},
		"bookkeeping":             {model.Finding{Open: true, Samples: []*model.Write{bookkeeping}}, "No diff. Only resourceVersion", "no diff. Only resourceVersion"},
		"refusals":                {model.Finding{Open: true, Refusal: "409 Conflict"}, "with 409 Conflict", "with 409 Conflict"},
		"creations":               {model.Finding{Open: true, Pattern: model.RecreateLoop}, "create whole objects", "create whole objects"},
		"a read-loop that slowed down": {
			model.Finding{Open: true, Pattern: model.ReadLoop, LastSeen: time.Now(), WritesPerMinute: 1200, Remaining: &model.Remaining{WritesPerMinute: 3}},
			"Rate       Up to 1,200 reads/min, for", "it made 3 reads/min",
		},
		"a fight with one culprit": {model.Finding{Open: true, Restorer: "a"}, "a only puts the value back", "a only puts the value back"},
		"several resources":        {model.Finding{Open: true, AlsoOn: []string{"services"}}, "Also on    services", "**Also on:** services"},
		"untraced responses": {
			model.Finding{Open: true, FollowOn: []model.FollowOn{{Controller: model.Unknown, Writes: 9}, {Controller: "kubelet", Writes: 2}}},
			"Sets off   2 writes by kubelet", "**Sets off:** 2 writes by kubelet",
		},
		"cleared":    {model.Finding{}, "Status     cleared", "**Status:** cleared"},
		"unobserved": {model.Finding{Open: true, Unobserved: true, UnobservedSince: time.Now()}, "Status     unobserved", "**Status:** unobserved"},
	} {
		f := c.finding
		f.Controllers = []string{model.Unknown, "a"}
		f.Suspects = []string{"c"}
		f.Namespace = "shop"
		f.Examples = []string{"web", "api"}
		f.Objects = 14
		var table strings.Builder
		printFinding(&table, &f)
		if !strings.Contains(table.String(), c.table) {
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
