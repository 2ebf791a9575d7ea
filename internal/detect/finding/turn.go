package finding

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/pattern"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// turn is a repeat, with what the rest of its operation says about it.
type turn struct {
	pattern.Repeat
	*context
	// spins is true for a follow-on whose subject is already in a loop that drives itself.
	spins bool
}

// context is what an operation's repeats share.
type context struct {
	// hasChange is true when a field took another value, and hasRewrite when one was reordered or restamped.
	hasChange, hasRewrite bool
	// hashOnly is true when the only new values are in labels or annotations, beside a reorder or a restamp in the spec.
	// Many operators keep a hash of the spec there.
	hashOnly bool
	newImage bool
	// lately is the writer's latest progress on the object.
	lately progress
}

func (s *Store) contextOf(op *operation.Operation, repeats []pattern.Repeat) *context {
	c := &context{}
	var inSpec, otherChange bool
	for i := range op.Fields {
		switch f := &op.Fields[i]; {
		case !f.IsRewrite():
			parent := f.Steps.Field(1)
			c.hasChange = true
			otherChange = otherChange || parent != "annotations" && parent != "labels" || f.Old == 0 || f.New == 0
		case f.Cause != model.Equivalent:
			c.hasRewrite = true
			inSpec = inSpec || !f.Steps.Under("metadata") && !f.InStatus()
		}
	}
	c.hashOnly = c.hasChange && inSpec && !otherChange
	for _, r := range repeats {
		c.newImage = c.newImage || r.Pattern == model.VolatileValue && r.Field.Steps.Field(0) == "image"
	}
	if c.hasChange {
		c.lately = s.progress.note(op, repeats)
	}
	return c
}

// progress is when a writer last reported a step toward an end, and when and where it last marked something as done.
type progress struct {
	stepAt, finishedAt time.Time
	finished           string
}

type progressLog struct {
	byWriter *simplelru.LRU[uint64, progress]
}

func newProgressLog() *progressLog {
	const maxWorking = 2000
	return &progressLog{bounded.NewLRU[uint64, progress](maxWorking, nil)}
}

func (log *progressLog) note(op *operation.Operation, repeats []pattern.Repeat) progress {
	key := bounded.Mix(op.ObjectKey, bounded.Hash(op.By.Controller()))
	known, _ := log.byWriter.Peek(key)
	p := known
	for _, r := range repeats {
		// Work that is reported comes with other news. A step that is asked for, in the spec, stands alone.
		if endsSoon(r) && !r.Field.Steps.Under("spec") {
			p.stepAt = op.Time
		}
		if r.Field != nil && r.Field.Finishes && r.Field.InStatus() {
			p.finishedAt, p.finished = op.Time, r.Field.Path
		}
	}
	if p != known {
		log.byWriter.Add(key, p)
	}
	return p
}

// endsSoon is false for a size that only creeps.
func endsSoon(r pattern.Repeat) bool { return r.Before.Ends && r.Before.EndsIn <= 24*time.Hour }

// isFirstValue holds for the first new value or time that a field is seen to take. Most fields never take
// a second, so it gets no loop until one does. A rollout is rare, and each one counts.
func (t turn) isFirstValue() bool {
	return t.Field != nil && t.Before.Previous.At.IsZero() && t.Pattern == t.firstPattern() && !t.Field.IsCollection() && !t.Write.Rollout
}

// followsFirstValue holds for a field's second write, if its first may have been passed over so.
func (t turn) followsFirstValue() bool {
	if t.Field == nil || t.Field.IsCollection() || t.Write.Rollout || isReorder(t) || isNoOp(t) {
		return false
	}
	return t.Before.Previous.IsFirst && !t.Before.Previous.FollowOn
}

func (t turn) firstPattern() model.Pattern {
	if t.Field.IsRewrite() {
		return model.TimestampLoop
	}
	return model.VolatileValue
}

// inMetadata reports whether the subject is a label, an annotation, a finalizer or the like.
func (t turn) inMetadata() bool { return t.Field.Steps.Under("metadata") }

// comesOrGoes reports whether the field, or an item of it, was set or removed rather than given another value.
func (t turn) comesOrGoes() bool {
	f := t.Field
	return f.Old == 0 || f.New == 0 || f.IsCollection() && (f.Joined == 0 || f.Left == 0)
}

// isReplicas is false for an autoscaler's bounds, which are its configuration.
func (t turn) isReplicas() bool {
	name := words.Split(t.Field.Steps.Field(0))
	return slices.Contains(name, "replicas") && !words.Any(name, []string{"min", "max"})
}

// replaces reports whether a new object takes the place of one that has ended.
func (t turn) replaces() bool { return t.Family != nil && !t.Family.Replaces.At.IsZero() }

func (t turn) recreation() model.Recreation {
	switch f := t.Family; {
	case f == nil:
		return 0
	case f.Replaces.Outcome == operation.Evicted:
		return model.AfterEviction
	case f.Replaces.Outcome == operation.Failed:
		return model.AfterFailure
	case f.SameName:
		return model.SameName
	case t.Object.IsEvent():
		return model.RepeatedEvent
	case t.Member.IsRevision:
		return model.Revision
	case t.replaces():
		return model.Replacement
	default:
		return model.Pile
	}
}

// remover is the party that takes away what the writer sets or creates, if that is another one.
func (t turn) remover() string {
	if t.Pattern == model.FlipFlop && t.Before.RemovedUntraced {
		return model.Unknown
	}
	if !t.replaces() || t.Family.Replaces.Outcome == operation.Failed || t.Member.IsRevision {
		return ""
	}
	switch deleter := t.Family.Replaces.By; {
	case deleter.Controller() == "" || deleter.IsUnknown() || deleter.IsControlPlane():
		// Kubernetes deletes on behalf of others, and only puts back what someone took away.
		if t.By.IsControlPlane() {
			return model.Unknown
		}
	case !deleter.SharesUser(t.By) && deleter.Controller() != t.By.Controller():
		return deleter.Controller()
	}
	return ""
}

// mayHaveMeaning holds for a new order, spelling or time that is not known to be harmless.
func mayHaveMeaning(t turn) bool {
	return t.Field != nil && t.Field.IsRewrite() &&
		slices.ContainsFunc(t.Write.Changes, func(c model.Change) bool { return c.Cause == t.Field.Cause && !c.Class.Wasted() })
}
