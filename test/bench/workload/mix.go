package workload

import (
	"fmt"
	"time"

	"churn-exporter/internal/model"
)

// Counts holds a number of updates for each class.
type Counts map[model.Class]int

// Total is the sum over all classes.
func (c Counts) Total() int {
	total := 0
	for _, n := range c {
		total += n
	}
	return total
}

// classOf gives the class of a Pod's round-th update. Templates are staggered, so
// that every stretch of updates has the whole mix.
func classOf(template, round int) model.Class {
	mix := [...]model.Class{
		model.Real, model.TimestampOnly, model.MetadataOnly, model.Real, model.TimestampOnly,
		model.Real, model.NoOp, model.TimestampOnly, model.Real, model.MetadataOnly,
	}
	return mix[(template+round)%len(mix)]
}

// change is a JSON patch that the API server is sure to store.
type change struct {
	manager, subresource, patch string
}

func changeOf(template, round int) change {
	// Only a stamp that keeps step with the clock is timestamp-only.
	now := time.Now().UTC().Format(time.RFC3339Nano)
	switch classOf(template, round) {
	case model.TimestampOnly:
		return change{"sync-operator", "", fmt.Sprintf(`[{"op":"replace","path":"/metadata/annotations/example.com~1last-sync","value":%q}]`, now)}
	case model.MetadataOnly:
		return change{"sharder", "", fmt.Sprintf(`[{"op":"replace","path":"/metadata/labels/example.com~1shard","value":"shard-%d"}]`, round)}
	case model.NoOp:
		return change{"kubelet", "/status", `[{"op":"move","from":"/status/conditions/0","path":"/status/conditions/-"}]`}
	default:
		// A restart. Each adds exactly one, so that the sum of restarts shows
		// whether a consumer that counts no updates has kept up.
		restarts := 0
		for r := range round + 1 {
			if classOf(template, r) == model.Real {
				restarts++
			}
		}
		return change{"kubelet", "/status", fmt.Sprintf(`[
			{"op":"replace","path":"/status/containerStatuses/0/restartCount","value":%d},
			{"op":"replace","path":"/status/containerStatuses/0/state","value":{"running":{"startedAt":%[2]q}}},
			{"op":"replace","path":"/status/containerStatuses/0/lastState","value":{"terminated":{"exitCode":137,"reason":"OOMKilled","finishedAt":%[2]q}}}
		]`, restarts, now)}
	}
}
