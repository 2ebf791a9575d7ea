package workqueue

import (
	"cmp"
	"fmt"
	"strings"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

func quoted(name string) string { return "`" + name + "`" }

// events reads: `syncer`'s writes to `metadata.annotations.at` of ConfigMap `shop/settings`.
func events(w *model.Wake) string {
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
	const mostPaths = 2
	paths := quoted(strings.Join(w.Paths[:min(len(w.Paths), mostPaths)], "`, `"))
	if len(w.Paths) > mostPaths {
		paths += " and other fields"
	}
	return fmt.Sprintf("%s writes to %s of %s", whose, paths, objects)
}

func led(w *model.Wake) string {
	switch {
	case w.MayBeOwn:
		return "They may be the controller's own."
	case w.Next.Stored == 0:
		return "None led to a stored write."
	}
	return "They led to " + words.Count(w.Next.Stored, "stored write") + "."
}

func wakeSentence(w *model.Wake, tapped bool) string {
	text := fmt.Sprintf("%s a minute: %s.", words.Rate(w.EventsPerMinute), events(w))
	if !tapped {
		return text + " " + led(w)
	}
	var next []string
	for i, n := range []int{w.Next.Stored, w.Next.Dropped, w.Next.Refused, w.Next.Reads} {
		if n > 0 {
			next = append(next, words.Count(n, []string{"stored write", "dropped write", "refused write", "uncached read"}[i]))
		}
	}
	return text + " Followed by " + cmp.Or(strings.Join(next, ", "), "no request") + "."
}

var origins = map[model.Origin]string{
	model.FromStart:   "came as the controller started",
	model.FromTimer:   "come from a timer, such as RequeueAfter",
	model.FromRetries: "are retries",
	model.FromUnknown: "follow nothing known",
}

func queueSentence(q *model.Queue) string {
	const mostOrigins, leastShare = 3, 0.1
	text := fmt.Sprintf("queue %s: %s adds a minute.", quoted(q.Name), words.Rate(q.AddsPerMinute))
	for i, o := range q.Origins {
		if i == mostOrigins || i > 0 && o.Share < leastShare {
			break
		}
		if text += fmt.Sprintf(" %.0f%% ", 100*o.Share); o.Wake == nil {
			text += origins[o.Origin] + "."
		} else {
			text += fmt.Sprintf("follow %s, %s each. %s Confidence: %s.", events(o.Wake), words.Rate(o.AddsPerEvent), led(o.Wake), o.Confidence)
		}
	}
	return text
}
