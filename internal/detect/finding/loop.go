package finding

import (
	"math/bits"
	"slices"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/cause"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/pattern"
	"churn-exporter/internal/model"
)

// loop is the repeats of one subject.
type loop struct {
	cause.Series[kind]
	// writers is indexed by the marks.
	writers []operation.Party
	writes  int
	// rhythm is as of the latest mark.
	rhythm  cause.Rhythm
	remover string
	// rival is a fight's last write by another party than the one at hand, which a new finding shows.
	latest, rival *model.Write
	match         match
	share         share
	items         itemMoves
	// membership is set once the loop has been raised.
	*membership
}

// kind tells a loop's turns apart.
type kind struct {
	counts          thresholdSet
	writer, pattern uint8
}

const maxWriters = 16

// A loop is over after quietFactor times its longest recent pause.
const (
	quietFactor = 4
	minQuiet    = time.Minute
	maxQuiet    = 2 * time.Hour
)

func (l *loop) quiet() time.Duration { return min(maxQuiet, max(minQuiet, quietFactor*l.rhythm.Pause)) }

func (l *loop) add(t turn, counts thresholdSet, all *thresholds) {
	if l.membership != nil && t.Time.After(l.until) {
		// Otherwise one stray write would raise it again on the strength of the old ones.
		l.withdraw()
		*l = loop{}
	}
	if len(l.Marks) == 0 && t.followsFirstValue() {
		first := kind{writer: l.writer(t.Before.Previous.By), pattern: uint8(pattern.Rank(t.firstPattern()))}
		if t.Pattern == t.firstPattern() {
			first.counts = counts
		}
		l.Add(t.Before.Previous.At, t.Link.Prompted, first, all.maxMarks)
		l.writes++
	}
	l.writes++
	l.items.note(t)
	if l.Add(t.Time, t.Link.Prompted, kind{counts, l.writer(t.By), uint8(pattern.Rank(t.Pattern))}, all.maxMarks) || l.rhythm.Drive == "" {
		l.rhythm = l.Rhythm(all.minSpan)
	}
	if isFight(t) {
		l.latest, l.rival = t.Write, l.latest
	}
	if remover := t.remover(); remover != "" || t.Pattern == model.FlipFlop {
		l.remover = remover
	}
}

// spinsAt reports whether a loop, which may be nil, has been raised for driving itself, and is due to write.
func (l *loop) spinsAt(now time.Time) bool {
	return l != nil && l.membership != nil && l.rhythm.Drive == model.Self && time.Duration(now.UnixNano()-l.Last()) <= 2*l.rhythm.Pause
}

// withdraw takes a loop out of all that counts it.
func (l *loop) withdraw() {
	l.share.leave(l)
	if l.membership != nil {
		l.leave()
	}
}

func (l *loop) writer(p operation.Party) uint8 {
	at := slices.IndexFunc(l.writers, p.Is)
	switch {
	case at >= 0:
	case len(l.writers) < maxWriters:
		at, l.writers = len(l.writers), append(l.writers, p)
	default:
		// The writer of the oldest mark gives up its place, and its marks.
		at = int(l.Marks[0].Kind.writer)
		l.Marks = slices.DeleteFunc(l.Marks, func(m cause.Mark[kind]) bool { return int(m.Kind.writer) == at })
		l.writers[at] = p
	}
	return uint8(at)
}

// A burst and one straggler span any time, but are two moments.
const (
	momentGap  = 5 * time.Second
	minMoments = 3
)

// reaches reports whether the turns that count toward a threshold are enough, and more than a burst.
func (l *loop) reaches(set thresholdSet, limit config.Threshold, minSpan time.Duration) bool {
	// A loop that sleeps for the whole period, and then works, keeps its streak.
	longestPause := limit.Within + limit.Within/20
	now := l.Last()
	count, moments, began, moment := 0, 1, now, now
	for i := range slices.Backward(l.Marks) {
		m := &l.Marks[i]
		if m.Kind.counts&set == 0 {
			continue
		}
		if time.Duration(began-m.At) > longestPause {
			break
		}
		if time.Duration(now-m.At) <= limit.Within {
			count += int(m.Writes)
		}
		if time.Duration(moment-m.At) >= momentGap {
			moments, moment = moments+1, m.At
		}
		began = l.Began(i)
	}
	return count >= limit.Count && time.Duration(now-began) >= minSpan && (moments >= minMoments || minSpan < minMoments*momentGap)
}

// exceeds allows for the error in a rate, and for a minute's worth of writes in a burst.
func (l *loop) exceeds(perMinute float64) bool {
	return l.rhythm.PerSecond*60 > 1.05*perMinute && float64(l.writes) > perMinute
}

// streak returns the marks since the loop was last quiet, and when they began.
func (l *loop) streak() ([]cause.Mark[kind], time.Time) {
	first, quiet := len(l.Marks)-1, l.quiet()
	for first > 0 && time.Duration(l.Marks[first].At-l.Marks[first-1].At) <= quiet {
		first--
	}
	return l.Marks[first:], time.Unix(0, l.Began(first)).UTC()
}

// undoers counts the parties that have more than once undone another's write.
func (l *loop) undoers() int {
	var once, again uint
	for _, m := range l.Marks {
		if bit := uint(1) << m.Kind.writer; pattern.AtRank(int(m.Kind.pattern)) == model.Fight {
			if once&bit != 0 || m.Writes > 1 {
				again |= bit
			}
			once |= bit
		}
	}
	// Among many parties, each may have had only one turn so far.
	if n := bits.OnesCount(once); n > 2 {
		return n
	}
	return bits.OnesCount(again)
}

// mainPattern is the one that explains most, among those that are more than a stray turn.
func (l *loop) mainPattern() model.Pattern {
	const latest, enough = 8, 3
	marks := l.Marks[max(0, len(l.Marks)-latest):]
	var counts [16]int
	for _, m := range marks {
		counts[m.Kind.pattern]++
	}
	if rank := slices.IndexFunc(counts[:], func(n int) bool { return n >= enough }); rank >= 0 {
		return pattern.AtRank(rank)
	}
	return pattern.AtRank(int(marks[len(marks)-1].Kind.pattern))
}

// partiesTo returns who keeps the loop going, sorted. One write among many is a passer-by's. Beside known writers,
// an untraced one is a party only as a remover or with a fair part in a fight: otherwise it is one of them.
func (l *loop) partiesTo(p model.Pattern) []string {
	writes, total := l.writesByWriter(), 0
	for _, n := range writes {
		total += n
	}
	var names []string
	untraced := 0
	for i, w := range l.writers {
		switch {
		case w.IsUnknown():
			untraced = writes[i]
		case isParty(writes, i):
			names = append(names, w.Controller())
		}
	}
	switch {
	case len(names) == 0, p == model.Fight && untraced > 0 && (len(names) == 1 || 4*untraced >= total):
		names = append(names, model.Unknown)
	case p != model.Fight && l.remover != "":
		names = append(names, l.remover)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
