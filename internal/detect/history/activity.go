package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// activityStep makes an Activity cover an hour.
const activityStep = 30 * time.Second

type step struct {
	number int64
	model.Tally
}

// steps holds only the steps that saw writes, oldest first.
type steps []step

func (s *steps) add(number int64, tally model.Tally) {
	at, found := slices.BinarySearchFunc(*s, number, func(s step, n int64) int { return cmp.Compare(s.number, n) })
	if !found {
		*s = slices.Insert(*s, at, step{number: number})
	}
	(*s)[at].Add(tally)
	for (*s)[0].number <= (*s)[len(*s)-1].number-model.ActivitySteps {
		*s = (*s)[1:]
	}
}

const maxSeries = 1000

// Rates folds what it has no room for, so that totals stay exact: first the namespace, and only then the controller and the resource.
type Rates struct {
	byKey, byWriter *simplelru.LRU[writerKey, *steps]
	folded          steps
}

// NewRates calls onFold for each series that has to make room.
func NewRates(onFold func()) *Rates {
	l := &Rates{}
	l.byWriter = bounded.NewLRU(maxSeries, func(_ writerKey, evicted *steps) { l.folded.merge(*evicted) })
	l.byKey = bounded.NewLRU(maxSeries, func(key writerKey, evicted *steps) {
		onFold()
		key.namespace = model.Other
		stepsOf(l.byWriter, key).merge(*evicted)
	})
	return l
}

func stepsOf(in *simplelru.LRU[writerKey, *steps], key writerKey) *steps {
	s, ok := in.Get(key)
	if !ok {
		s = &steps{}
		in.Add(key, s)
	}
	return s
}

func (s *steps) merge(other steps) {
	for _, step := range other {
		s.add(step.number, step.Tally)
	}
}

func stepNumber(at time.Time) int64 { return at.Unix() / int64(activityStep/time.Second) }

// Add counts a write.
func (l *Rates) Add(w *model.Write) {
	var tally model.Tally
	classes := model.Classes()
	tally.ByClass[slices.Index(classes[:], w.Class)] = 1
	if w.IsWaste() {
		tally.Wasted, tally.WastedBytes = 1, w.Bytes
	}
	if w.Cause == model.Identical {
		tally.Dropped = 1
	}
	stepsOf(l.byKey, writerKey{controller: w.Controller, group: w.Group, resource: w.Resource, namespace: w.Namespace}).add(stepNumber(w.Time), tally)
}

// Activity returns the hour up to now. It is not kept by object, so the filter's Name is ignored.
func (l *Rates) Activity(filter model.Filter, now time.Time, limit int) *model.Activity {
	first := stepNumber(now) - model.ActivitySteps + 1
	byController := map[string][]steps{}
	for _, from := range []*simplelru.LRU[writerKey, *steps]{l.byKey, l.byWriter} {
		for _, key := range from.Keys() {
			if filter.Covers(key.group, key.resource, key.namespace) && filter.CoversController(key.controller) {
				s, _ := from.Peek(key)
				byController[key.controller] = append(byController[key.controller], *s)
			}
		}
	}
	if filter.Namespace == "" && filter.Resource == "" && filter.CoversController(model.Other) {
		byController[model.Other] = append(byController[model.Other], l.folded)
	}

	type ranked struct {
		name  string
		total model.Tally
	}
	activity := &model.Activity{Step: activityStep, Start: time.Unix(first*int64(activityStep/time.Second), 0).UTC()}
	var ranking []ranked
	for name, parts := range byController {
		if total := include(&activity.Series, parts, first); total.Writes() > 0 {
			ranking = append(ranking, ranked{name, total})
		}
	}
	slices.SortFunc(ranking, func(a, b ranked) int {
		return cmp.Or(b.total.Wasted-a.total.Wasted, b.total.Writes()-a.total.Writes(), cmp.Compare(a.name, b.name))
	})
	activity.Controllers = make([]model.ControllerActivity, min(limit, len(ranking)))
	activity.MoreControllers = len(ranking) - len(activity.Controllers)
	for i := range activity.Controllers {
		c := &activity.Controllers[i]
		c.Controller = ranking[i].name
		include(&c.Series, byController[c.Controller], first)
	}
	return activity
}

// include adds the steps that fall in the hour, and returns their sum.
func include(s *model.Series, parts []steps, first int64) (sum model.Tally) {
	for _, part := range parts {
		for _, step := range part {
			if at := step.number - first; 0 <= at && at < model.ActivitySteps {
				s.Steps[at].Add(step.Tally)
				sum.Add(step.Tally)
			}
		}
	}
	s.Total.Add(sum)
	return sum
}
