package operation

import (
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Outcome is how far an object says that it has come.
type Outcome uint8

// The outcomes. Those from Succeeded on are ends.
const (
	Pending Outcome = iota
	// Ready is for what serves without running, such as a pool's member.
	Ready
	Running
	Succeeded
	Failed
	Evicted
	Deleted
)

var successWords = []string{"succeeded", "successful", "success", "completed", "complete", "finished", "done"}

func saysSuccess(v rawjson.Value) bool {
	return v.Kind() == rawjson.String && slices.ContainsFunc(successWords, func(word string) bool { return strings.EqualFold(word, v.Text()) })
}

func outcomeOf(v fieldpath.Version) Outcome {
	status := v.Object.Get("status")
	phase := status.Get("phase")
	if !phase.Exists() {
		phase = status.Get("state")
	}
	succeeded, ready := saysSuccess(phase), phase.Raw() == `"Ready"`
	for condition := range status.Get("conditions").Children() {
		if kind := condition.Get("type"); condition.Get("status").Raw() == `"True"` {
			// An evicted Pod whose containers exit with 0 has the phase Succeeded.
			if kind.Raw() == `"DisruptionTarget"` {
				return Evicted
			}
			succeeded, ready = succeeded || saysSuccess(kind), ready || kind.Raw() == `"Ready"`
		}
	}
	switch {
	case status.Get("reason").Raw() == `"Evicted"`:
		return Evicted
	case phase.Raw() == `"Failed"`:
		return Failed
	case succeeded:
		return Succeeded
	case v.Metadata("deletionTimestamp").Exists():
		return Deleted
	case phase.Raw() == `"Running"`:
		return Running
	case ready:
		return Ready
	default:
		return Pending
	}
}

// Demand is what an object asks of its controller in the way of dependents.
type Demand struct {
	// Replicas sums the numbers in its spec that count things.
	Replicas int
	// Every is the shortest time between two runs of its schedule, or zero if it has none.
	Every time.Duration
}

var countWords = []string{"replicas", "instances", "size", "count", "members", "nodes", "workers", "runners", "shards", "parallelism", "completions"}

// uncountedWords head the parts of a spec that describe one dependent, or its disk.
var uncountedWords = []string{"template", "storage", "volume", "disk", "persistence"}

// shortestInterval reads as much of a cron expression as tells a daily schedule from a busy one.
func shortestInterval(schedule string) time.Duration {
	fields := strings.Fields(schedule)
	if len(fields) == 2 && fields[0] == "@every" {
		if every, err := time.ParseDuration(fields[1]); err == nil {
			return every
		}
	}
	const withSeconds = 6
	switch {
	case len(fields) == 1 && strings.HasPrefix(schedule, "@"), len(fields) == 5 && words.AllDigits(fields[0]):
		return time.Hour
	case len(fields) >= withSeconds && !words.AllDigits(fields[0]):
		return time.Second
	default:
		return time.Minute
	}
}

// DemandOf reads an object's spec.
func DemandOf(object *model.Object, v fieldpath.Version) (d Demand) {
	if model.MayOwn(object.Group) {
		// Deep enough for spec.nodeSets[].count.
		const depth = 3
		d.read(v.Object.Get("spec"), depth)
	}
	return d
}

func (d *Demand) read(parent rawjson.Value, depth int) {
	// A size above this is in bytes.
	const mostReplicas = 10000
	for member := range parent.Children() {
		switch key, kind := member.Key(), member.Kind(); {
		case kind == rawjson.Number && words.Any(words.Split(key), countWords):
			if n, _ := number(member); 0 < n && n <= mostReplicas {
				d.Replicas += int(n)
			}
		case kind == rawjson.String && (key == "schedule" || key == "cron"):
			d.Every = shortestInterval(member.Text())
		case !member.IsScalar() && depth > 1 && !words.Any(words.Split(key), uncountedWords):
			d.read(member, depth-1)
		}
	}
}
