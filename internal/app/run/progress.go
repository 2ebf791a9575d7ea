package run

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"churn-exporter/internal/model"
)

// mostTries tells a command that is stuck from one that met a passing error, or tried whether it may.
const mostTries = 3

// progress tells whether one start got far enough for its silence to mean anything.
type progress struct {
	// obstacles holds the requests that have not succeeded since they last failed, by verb and resource.
	obstacles map[string]obstacle
	succeeded bool
	// judged counts the writes whose effect is known, and unjudged the repeated ones whose effect is not.
	judged, unjudged int
}

type obstacle struct {
	code, tries int
	// blocks is false for a forbidden GET, which a controller may do without.
	blocks bool
}

func (p *progress) note(r model.Request) {
	if r.Resource == "" || r.Code == 0 || r.Election {
		return
	}
	key := r.Verb + " " + model.Qualified(r.Group, r.Resource)
	if r.Code != http.StatusForbidden && r.Code < http.StatusInternalServerError {
		p.succeeded = true
		delete(p.obstacles, key)
	} else if o, known := p.obstacles[key]; known || len(p.obstacles) < maxNames {
		p.obstacles[key] = obstacle{code: r.Code, tries: o.tries + 1, blocks: r.Verb != "get" && r.Outcome != model.Passed}
	}
	if r.IsUnjudgedRepeat {
		p.unjudged++
	} else if r.Outcome == model.Stored || r.Outcome == model.Dropped {
		p.judged++
	}
}

func (p *progress) doubt() error {
	for _, key := range slices.Sorted(maps.Keys(p.obstacles)) {
		if o := p.obstacles[key]; !p.succeeded || o.blocks && o.tries >= mostTries {
			return fmt.Errorf("the command could not do its work: to the end, %s was answered %d %s", key, o.code, http.StatusText(o.code))
		}
	}
	if p.unjudged >= mostTries && p.unjudged > p.judged {
		return fmt.Errorf("%d patches cannot be judged: others write the same objects, and the command neither watches nor reads them. "+
			"churn-exporter check would show both sides", p.unjudged)
	}
	return nil
}
