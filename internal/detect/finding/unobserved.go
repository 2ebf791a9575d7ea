package finding

import (
	"slices"
	"time"

	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// Cover tells the store which watches work now, and must be called every few seconds. Silence says
// nothing about a resource that is not watched, so for its findings time stands still until it is again.
func (s *Store) Cover(coverage []model.Coverage, now time.Time) {
	before := s.coverage
	s.coverage = make(map[[2]string]model.Coverage, len(coverage))
	for _, c := range coverage {
		s.coverage[[2]string{c.Group, c.Resource}] = c
	}
	for _, f := range s.open {
		resource := [2]string{f.Group, f.Resource}
		// A resource that is no longer listed has been uninstalled, and its loops with it.
		c, isListed := s.coverage[resource]
		// A finding that another source alone has shown loses nothing with a watch.
		f.wasWatched = f.wasWatched || sees(c, f.Namespace) || sees(before[resource], f.Namespace)
		isLost := isListed && f.wasWatched && !sees(c, f.Namespace)
		if isLost || f.Unobserved {
			f.restartQuiet(now)
		}
		if isLost == f.Unobserved {
			continue
		}
		f.Unobserved = isLost
		f.UnobservedSince = time.Time{}
		if isLost {
			f.UnobservedSince = now.UTC()
		}
		if f.Accepted == nil {
			news := f.current()
			news.ObservedAgain = !isLost
			s.options.Changed(news)
		}
	}
}

func sees(c model.Coverage, namespace string) bool {
	isDeniedElsewhere := c.State == model.Forbidden && len(c.DeniedIn) > 0 && namespace != model.Other && !slices.Contains(c.DeniedIn, namespace)
	return c.State == model.Watching || isDeniedElsewhere
}

// restartQuiet gives a finding and all its parts their full quiet time from now.
func (f *finding) restartQuiet(now time.Time) {
	f.until = now.Add(f.clearsAfter())
	f.unwatchedAt = now
	f.disputes.prolong(f.LastSeen, f.until)
	for t := range f.tracks {
		// Or the gap would pass for the loop's own pause, and break its rhythm.
		t.delay(max(0, now.Sub(time.Unix(0, t.last()))-t.judgement.pause))
		t.until = now.Add(t.judgement.quiet)
	}
}

func (f *finding) clearsAfter() time.Duration {
	return f.until.Sub(timestamp.Later(f.LastSeen, f.unwatchedAt))
}
