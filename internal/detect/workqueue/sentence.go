package workqueue

import (
	"cmp"
	"fmt"
	"strings"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

func quoted(name string) string { return "`" + name + "`" }

// describeEvents returns a phrase such as "`syncer`'s writes to `metadata.annotations.at` of ConfigMap `shop/settings`".
func describeEvents(w *model.Wake) string {
	kind := cmp.Or(w.Kind, model.Qualified(w.Group, w.Resource))
	objects := kind + " " + quoted(w.Examples[0])
	if w.Objects > 1 {
		objects += fmt.Sprintf(" and %d more", w.Objects-1)
	}
	whose := quoted(w.Writer) + "'s"
	if w.Own {
		whose += " own"
	} else if w.Writer == model.Unknown {
		whose = "an unknown party's"
	}
	switch {
	case w.Type != model.DeliveredUpdate:
		return fmt.Sprintf("%s %s of %s", whose, w.Type, objects)
	case len(w.Paths) == 0:
		return fmt.Sprintf("%s writes to %s", whose, objects)
	}
	const maxPaths = 2
	paths := quoted(strings.Join(w.Paths[:min(len(w.Paths), maxPaths)], "`, `"))
	if len(w.Paths) > maxPaths {
		paths += " and other fields"
	}
	return fmt.Sprintf("%s writes to %s of %s", whose, paths, objects)
}

// describeOutcome returns a sentence on what the controller stored after the events.
func describeOutcome(w *model.Wake) string {
	switch {
	case w.MayBeOwn:
		return "They may be the controller's own."
	case w.Next.Stored > 0:
		return "They led to " + words.Count(w.Next.Stored, "stored write") + "."
	case w.Next.Events > 0:
		return "They led only to Events."
	}
	return "None led to a stored write."
}

func wakeSentence(w *model.Wake, tapped bool) string {
	text := fmt.Sprintf("%s a minute: %s.", words.Rate(w.EventsPerMinute), describeEvents(w))
	if !tapped {
		return text + " " + describeOutcome(w)
	}
	var next []string
	add := func(count int, noun string) {
		if count > 0 {
			next = append(next, words.Count(count, noun))
		}
	}
	add(w.Next.Stored, "stored write")
	add(w.Next.Dropped, "dropped write")
	add(w.Next.Refused, "refused write")
	add(w.Next.Reads, "uncached read")
	add(w.Next.Events, "Event")
	return text + " Followed by " + cmp.Or(strings.Join(next, ", "), "no request") + "."
}

// originPhrases continue a percentage of a queue's adds.
var originPhrases = map[model.Origin]string{
	model.FromStart:   "came as the controller started",
	model.FromTimer:   "come from a timer, such as RequeueAfter",
	model.FromRetries: "are retries",
	model.FromUnknown: "have no known cause",
}

func queueSentence(q *model.Queue) string {
	const (
		maxOrigins = 3
		minShare   = 0.1
	)
	text := fmt.Sprintf("queue %s: %s adds a minute.", quoted(q.Name), words.Rate(q.AddsPerMinute))
	for i, o := range q.Origins {
		isMinor := i > 0 && o.Share < minShare
		if i == maxOrigins || isMinor {
			break
		}
		text += fmt.Sprintf(" %.0f%% ", 100*o.Share)
		if o.Wake == nil {
			text += originPhrases[o.Origin] + "."
		} else {
			text += fmt.Sprintf("follow %s, %s each. %s Confidence: %s.", describeEvents(o.Wake), words.Rate(o.AddsPerEvent), describeOutcome(o.Wake), o.Confidence)
		}
	}
	return text
}
