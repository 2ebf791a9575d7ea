package advice_test

import (
	"strings"
	"testing"

	"churn-exporter/internal/detect/advice"
	"churn-exporter/internal/model"
)

func finding(pattern model.Pattern, path string, controllers ...string) *model.Finding {
	return &model.Finding{
		Pattern: pattern, Group: "apps", Resource: "deployments", Kind: "Deployment", Namespace: "shop",
		Objects: 1, Examples: []string{"web"}, Paths: []string{path}, Controllers: controllers,
	}
}

func TestEveryPatternNamesTheCulpritAndHasAdvice(t *testing.T) {
	for _, pattern := range model.Patterns() {
		f := finding(pattern, "spec.a", "culprit")
		if pattern == model.Fight {
			f.Controllers = append(f.Controllers, "rival")
		}
		if summary := advice.Summary(f); !strings.HasPrefix(summary, "culprit ") || !strings.Contains(summary, "shop/web") || len(advice.For(f).Steps) == 0 {
			t.Errorf("%s: %q, %v", pattern, summary, advice.For(f))
		}
	}
}

func TestTheSentenceGivesEachPartyItsPart(t *testing.T) {
	removedBy := func(pattern model.Pattern, remover string) *model.Finding {
		f := finding(pattern, "status.a", "a", remover)
		f.Remover = remover
		f.Suspects = []string{"installer"}
		return f
	}
	for want, f := range map[string]*model.Finding{
		"b keeps deleting Deployment shop/web, and a creates it again.":                                        removedBy(model.RecreateLoop, "b"),
		"An untraced writer keeps deleting Deployment shop/web, and a creates it again.":                       removedBy(model.RecreateLoop, model.Unknown),
		"a keeps setting status.a on Deployment shop/web, and an untraced writer, perhaps itself, removes it.": removedBy(model.FlipFlop, model.Unknown),
		"Two writers called manager keep undoing each other's writes to spec.a on Deployment shop/web.":        finding(model.Fight, "spec.a", "manager"),
	} {
		if got := advice.Summary(f); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAdviceFitsTheField(t *testing.T) {
	for want, f := range map[string]*model.Finding{
		"Sort spec.env before":                finding(model.ReorderLoop, "spec.env", "a"),
		"only when something else changed":    finding(model.TimestampLoop, "status.at", "a"),
		"when the condition's status changes": finding(model.TimestampLoop, "status.conditions[type=Ready].lastTransitionTime", "a"),
	} {
		if got := advice.For(f); !strings.Contains(got.Steps[0], want) || got.Snippets != nil {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestAPredicateOnGenerationIsAdvisedOnlyWhereThereIsOne(t *testing.T) {
	for path, want := range map[string]bool{"status.at": true, "metadata.annotations.at": false} {
		for _, group := range []string{"apps", ""} {
			f := finding(model.TimestampLoop, path, "a")
			f.Group = group
			if steps := strings.Join(advice.For(f).Steps, " "); strings.Contains(steps, "predicate on generation") != (want && group != "") {
				t.Errorf("%s in group %q: %s", path, group, steps)
			}
		}
	}
}

func TestAFightsSummaryStartsWithTheLikelyCulprit(t *testing.T) {
	for want, parties := range map[string][]string{
		"shop-operator keeps undoing":      {"kube-controller-manager", "shop-operator"},
		"An untraced writer keeps undoing": {"Injector", model.Unknown},
		"a and b keep undoing each other":  {"a", "b"},
	} {
		if got := advice.Summary(finding(model.Fight, "spec.a", parties...)); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEvictionAdviceNamesAnAutoscalerOnlyWhereOneEvicts(t *testing.T) {
	for evictor, want := range map[string]bool{"sa:kube-system/vpa-updater": true, "descheduler": false, model.Unknown: false} {
		f := finding(model.RecreateLoop, "", "kube-controller-manager", evictor)
		f.Group = ""
		f.Resource = "pods"
		f.Recreation = model.AfterEviction
		f.Remover = evictor
		if steps := strings.Join(advice.For(f).Steps, " "); strings.Contains(steps, "autoscaler") != want {
			t.Errorf("%s: %s", evictor, steps)
		}
	}
}
