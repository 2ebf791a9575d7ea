package history

import (
	"math"
	"time"

	"churn-exporter/internal/model"
)

// AddDeletion counts a deleted object's last version, which etcd keeps until compaction.
// It goes to the creator, since a watch does not show who deletes. A whole input has no use for it.
func (r *Rates) AddDeletion(deleted model.Creation, at time.Time) {
	if r.whole {
		return
	}
	key := seriesKey{writer: model.Identity{Controller: deleted.Controller}, group: deleted.Group, resource: deleted.Resource, namespace: deleted.Namespace}
	stepsOf(r.byNamespace, key).add(at.Unix()/r.stepSeconds, model.Tally{Superseded: model.Amount{Count: 1, Bytes: deleted.Bytes}})
}

// Revisions returns the versions that were superseded in the compaction period up to now, the largest holding first.
func (r *Rates) Revisions(filter model.Filter, now time.Time) []model.Holding {
	start := now.Add(-model.CompactionPeriod).Unix()
	sums := map[model.Holding]model.Amount{}
	for key, part := range r.series(filter) {
		holding := model.Holding{Controller: key.writer.Controller, Group: key.group, Resource: key.resource, Namespace: key.namespace}
		sums[holding] = sums[holding].Plus(part.supersededSince(start, r.stepSeconds))
	}
	holdings := []model.Holding{}
	for holding, sum := range sums {
		if sum.Count > 0 {
			holding.Amount = sum
			holdings = append(holdings, holding)
		}
	}
	model.SortHoldings(holdings)
	return holdings
}

// supersededSince takes a share of the step in which start falls.
func (s *steps) supersededSince(start, stepSeconds int64) (sum model.Amount) {
	for _, step := range *s {
		if step.number < start/stepSeconds {
			continue
		}
		end := (step.number + 1) * stepSeconds
		share := min(1, float64(end-start)/float64(stepSeconds))
		sum.Count += int(math.Round(share * float64(step.Superseded.Count)))
		sum.Bytes += int(math.Round(share * float64(step.Superseded.Bytes)))
	}
	return sum
}
