package metrics

import (
	"sync"

	"churn-exporter/internal/model"
)

// maxStoredResources bounds the counts between two scrapes, each of which drops those of resources that are gone.
const maxStoredResources = 10000

// storedWrites counts by resource alone. A series of churn_writes_total may be folded or expire, and appears
// only with its first write, none of which the estimate of dropped writes can allow for.
type storedWrites struct {
	mu     sync.Mutex
	counts map[[2]string]float64
}

func (s *storedWrites) add(o model.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{o.Group, o.Resource}
	if _, known := s.counts[key]; known || len(s.counts) < maxStoredResources {
		s.counts[key]++
	}
}

// of returns the count for each covered resource, and forgets all others.
func (s *storedWrites) of(coverage []model.Coverage) []float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := make([]float64, len(coverage))
	kept := make(map[[2]string]float64, len(coverage))
	for i, c := range coverage {
		key := [2]string{c.Group, c.Resource}
		counts[i] = s.counts[key]
		kept[key] = s.counts[key]
	}
	s.counts = kept
	return counts
}
