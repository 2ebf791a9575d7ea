package finding

import (
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// beginEpisode opens a finding. If it has been open before, that time becomes one of its Episodes.
func (f *finding) beginEpisode(at time.Time) {
	if !f.FirstSeen.IsZero() {
		if len(f.Episodes) == maxEpisodes {
			// The first stays, as it says when the bug began.
			f.Episodes = slices.Delete(f.Episodes, 1, 2)
		}
		f.Episodes = append(f.Episodes, model.Episode{FirstSeen: f.FirstSeen, LastSeen: f.LastSeen})
	}
	f.Open = true
	f.FirstSeen = at
}

// open begins an episode with the occurrences that its first track had on the way to the threshold.
func (f *finding) open(r raisedTrack) {
	t := r.track
	f.beginEpisode(r.op.Time)
	f.Severity = ""
	f.Untimed = r.op.Untimed
	f.tracks = map[*track]struct{}{}
	f.pace = t.rhythm().perSecond
	f.Timeline = nil
	// A bucket does not know its writer, but that is known if there is only one, or if each bucket holds one write.
	if len(r.culprits) == 1 || len(t.buckets) == t.count {
		f.Timeline = t.earlierTurns()
	}
	if t.rival != nil {
		f.sample(t.rival)
	}
}

// earlierTurns pairs a track's latest buckets with its latest writers, up to the occurrence at hand.
func (t *track) earlierTurns() (turns []model.Turn) {
	first, _ := t.run(t.judgement.quiet)
	offset := len(t.buckets) - len(t.writers)
	for i := max(first, offset); i < len(t.buckets)-1; i++ {
		turns = append(turns, model.Turn{Time: time.Unix(0, t.buckets[i].at).UTC(), Controller: t.writers[i-offset].Controller()})
	}
	return turns
}

// quietBetweenEpisodes keeps a loop that comes in bursts from clearing after each. Its tracks cannot
// learn so long a pause, as they start afresh when it clears. One relapse is no rhythm, so it takes two.
func (f *finding) quietBetweenEpisodes() time.Duration {
	if len(f.Episodes) < 2 {
		return 0
	}
	last := f.Episodes[len(f.Episodes)-1]
	before := f.Episodes[len(f.Episodes)-2]
	quiet := pausesToClear * min(f.FirstSeen.Sub(last.LastSeen), last.FirstSeen.Sub(before.LastSeen))
	if quiet > maxQuiet {
		return 0
	}
	return quiet
}

func (f *finding) close() {
	f.noteRemaining()
	for t := range f.tracks {
		t.leave()
	}
	f.Open = false
	f.tracks = nil
	f.Unobserved = false
	f.UnobservedSince = time.Time{}
	f.wasWatched = false
}
