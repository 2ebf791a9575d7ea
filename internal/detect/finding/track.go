package finding

import (
	"math/bits"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// track is the occurrences of one kind on one subject, such as the restamps of one field of one object.
type track struct {
	series
	kind proof.Kind
	// count is of all its occurrences, and writers holds the parties of the latest.
	count   int
	writers []operation.Party
	// certain and prompted hold those properties of the latest occurrences.
	certain, prompted lastFour
	remover           string
	// rival is a fight's last write before the one at hand, which a new finding shows.
	latest, rival *model.Write
	// judgement is as of the latest occurrence.
	judgement judgement
	// membership is set once the track has been raised.
	*membership
}

// lastFour has a bit for each of the last four occurrences.
type lastFour uint8

func (f lastFour) with(bit bool) lastFour {
	f = f << 1 & 0b1111
	if bit {
		f |= 1
	}
	return f
}

func (f lastFour) mostly() bool { return bits.OnesCount8(uint8(f)) >= 3 }

const maxWriters = 16

// add counts an occurrence.
func (t *track) add(op *operation.Operation, o *proof.Occurrence, isPrompted bool, buckets int) {
	if t.membership != nil && op.Time.After(t.until) {
		// Otherwise one stray write would raise it again on the strength of the old ones.
		t.leave()
		*t = track{}
	}
	// The first write of a fight undoes nothing, and the first of a cycle, a name or a list repeats nothing.
	if o.Kind == proof.Undone || o.Kind == proof.Reverted || o.Kind == proof.SameName || o.Kind == proof.Grown {
		t.uncounted = 1
	}
	t.kind = o.Kind
	t.count++
	t.certain = t.certain.with(o.Certain)
	t.prompted = t.prompted.with(isPrompted)
	t.remover = o.Remover
	t.writers = bounded.Append(t.writers, op.By, maxWriters)
	if o.Kind == proof.Undone {
		t.rival = t.latest
		t.latest = op.Write
	}
	t.series.add(op.Time, 1, buckets)
}

func (t *track) meets(needs condition, kind proof.Kind) bool {
	// A cycle in which a value is changed and changed back takes two occurrences.
	isSteady := func() bool { return t.isSteady(1) || (kind == proof.Undone || kind == proof.Reverted) && t.isSteady(2) }
	switch needs {
	case certain:
		return t.certain.mostly()
	case steady:
		return isSteady()
	case certainOrSteady:
		return t.certain.mostly() || isSteady()
	default:
		return true
	}
}

// exceeds allows for the error in a rate, and for a minute's worth of writes in a burst.
func (t *track) exceeds(perMinute float64) bool {
	return float64(t.count) > perMinute && margin*t.rhythm().perSecond*60 > perMinute
}

// setJudgement keeps a raised track's times and rules while it dips below its thresholds, so that it goes on if it recovers in time.
func (t *track) setJudgement(j judgement) {
	if t.isRaised() && j.severity == "" {
		j.pause = t.judgement.pause
		j.quiet = t.judgement.quiet
		j.reached = t.judgement.reached
	}
	t.judgement = j
}
