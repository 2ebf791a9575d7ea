package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// period is the time that an Activity covers. Its steps may be longer than the stored ones, if an input goes on after its last write.
type period struct {
	stepSeconds, storedSeconds int64
	firstStep                  int64
}

func (r *Rates) periodUpTo(now time.Time) period {
	p := period{stepSeconds: r.stepSeconds, storedSeconds: r.stepSeconds}
	if !r.first.IsZero() {
		if r.last.After(now) {
			now = r.last
		}
		p.stepSeconds = stepToCover(r.first, now, r.stepSeconds)
	}
	p.firstStep = now.Unix()/p.stepSeconds - model.ActivitySteps + 1
	return p
}

// addTo adds to a series the steps that fall in the period, and returns their sum.
func (p period) addTo(series *model.Series, from steps) (sum model.Tally) {
	for _, step := range from {
		if step.number == undated {
			sum.Add(step.Tally)
			continue
		}
		at := step.number*p.storedSeconds/p.stepSeconds - p.firstStep
		if 0 <= at && at < model.ActivitySteps {
			series.Steps[at].Add(step.Tally)
			sum.Add(step.Tally)
		}
	}
	series.Total.Add(sum)
	return sum
}

// Activity returns the writes up to now, with at most limit programs.
func (r *Rates) Activity(filter model.Filter, now time.Time, limit int, directory model.Directory) *model.Activity {
	type program struct {
		parts []steps
		total model.Tally
	}
	p := r.periodUpTo(now)
	activity := &model.Activity{Start: time.Unix(p.firstStep*p.stepSeconds, 0).UTC(), Step: time.Duration(p.stepSeconds) * time.Second}
	programs := map[model.Identity]*program{}
	for key, part := range r.series(filter) {
		sum := p.addTo(&activity.Series, *part)
		if sum.Writes() == 0 {
			continue
		}
		id := directory.Identify(key.writer)
		if programs[id] == nil {
			programs[id] = &program{}
		}
		programs[id].parts = append(programs[id].parts, *part)
		programs[id].total.Add(sum)
	}

	ranked := slices.SortedFunc(maps.Keys(programs), func(a, b model.Identity) int {
		return cmp.Or(model.CompareWriters(a.Controller, programs[a].total, b.Controller, programs[b].total), cmp.Compare(a.String(), b.String()))
	})
	activity.Controllers = make([]model.ControllerActivity, min(limit, len(ranked)))
	activity.MoreControllers = len(ranked) - len(activity.Controllers)
	for i := range activity.Controllers {
		c := &activity.Controllers[i]
		c.Identity = ranked[i]
		for _, part := range programs[ranked[i]].parts {
			p.addTo(&c.Series, part)
		}
	}
	return activity
}
