package proof

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/model"
)

const (
	// A controller that a write has woken has answered by then.
	answerTime = 5 * time.Second
	// Kubernetes' own controllers go on until the Pods have been replaced.
	rolloutTime = 30 * time.Second
	// One write excuses this many answers in its status, so that a controller which loops by itself still shows.
	maxAnswers = 4
)

// trigger is the write that an object's next writes may follow from.
type trigger struct {
	origin uint64
	at     time.Time
	by     operation.Party
	// needsAnswer is true for a write that others must answer: a new generation, or a wasted write outside status.
	needsAnswer bool
	// isCreation is true for an object that a loop has made. What Kubernetes does with it, up to its deletion, follows from that.
	isCreation bool
	// answers counts the writes to the status that it has excused.
	answers int
}

// dependentChanges are the changes to an object's dependents that its status has not yet reported.
type dependentChanges struct {
	origin     uint64
	at         time.Time
	by         operation.Party
	unreported int
}

// within takes both directions: two resources are two streams, so a follow-on may be read a moment before its cause.
func within(limit time.Duration, a, b time.Time) bool { return a.Sub(b).Abs() <= limit }

// trace says whether an operation only answers another, and which. own may be nil.
func (p *Prover) trace(op *operation.Operation, own *object) Result {
	var nothing object
	if own == nil {
		own = &nothing
	}
	owner := p.objects.Peek(op.OwnerKey)
	if owner == nil {
		owner = &nothing
	}
	isOthers := !own.lastBy.Is(op.By) && !own.lastBy.IsUnknown()
	result := Result{
		FollowOn: isKubernetesAnswering(op, own) || answersOperator(op, own, owner),
		Prompted: isOthers && within(answerTime, op.Time, own.lastAt),
	}
	switch {
	case own.trigger.isCreation, within(rolloutTime, op.Time, own.trigger.at):
		result.Origin = own.trigger.origin
	case within(rolloutTime, op.Time, owner.trigger.at):
		result.Origin = owner.trigger.origin
	case within(rolloutTime, op.Time, own.dependents.at):
		result.Origin = own.dependents.origin
	}
	return result
}

// isKubernetesAnswering holds for what Kubernetes' own controllers and kubelets write in answer to others.
func isKubernetesAnswering(op *operation.Operation, own *object) bool {
	if op.By.IsUnknown() {
		// Kubernetes leaves many of its writes untraced: bindings, deletions and removals of a field.
		isWhereKubernetesWorks := !model.IsCustomGroup(op.Object.Group) && (op.StatusOnly || isEndpoints(op.Object) || hasBuiltInOwner(op))
		return isWhereKubernetesWorks && !own.writes.hasOperatorsField(op)
	}
	if !op.By.IsControlPlane() {
		return false
	}
	switch {
	case op.Write != nil && op.Write.Cause == model.Heartbeat:
		return false
	case !hasBuiltInOwner(op) && slices.ContainsFunc(op.Fields, isReplicas):
		// An autoscaler decides for itself, and two of them may disagree.
		return false
	case op.StatusOnly, op.Owner != nil:
		return true
	case isAPIServer(op.By):
		// It watches nothing. It keeps its own Endpoints, on a timer.
		return false
	default:
		return isEndpoints(op.Object) || op.Write == nil || !op.Write.Class.Wasted()
	}
}

func isAPIServer(by operation.Party) bool {
	return by.Controller() == "kube-apiserver" || by.Controller() == "apiserver"
}

func isEndpoints(o *model.Object) bool {
	return o.Group == "" && o.Resource == "endpoints" || o.Group == "discovery.k8s.io"
}

func hasBuiltInOwner(op *operation.Operation) bool {
	return op.Owner != nil && !model.IsCustomGroup(op.Owner.Group())
}

// answersOperator holds where the API gives the direction: a status follows from the rest of its
// object and from its dependents, and a dependent from its owner. It uses up one of the answers that are due.
func answersOperator(op *operation.Operation, own, owner *object) bool {
	// Whatever woke its writer, a no-op or a new order was not asked for.
	if op.Verb != operation.Update || op.Write.Class == model.NoOp || op.Write.Cause == model.Reorder {
		return false
	}
	switch {
	case acknowledgesGeneration(op):
		return true
	case op.StatusOnly && own.trigger.answers < maxAnswers && own.trigger.isAnsweredBy(op):
		own.trigger.answers++
		return true
	case owner.trigger.isAnsweredBy(op):
		return true
	case op.StatusOnly && op.ChangesState() && own.dependents.isReportedBy(op):
		own.dependents.unreported--
		return true
	}
	return false
}

// acknowledgesGeneration does not hold where the acknowledgement itself makes the next generation.
func acknowledgesGeneration(op *operation.Operation) bool {
	return !op.GenerationMoved && slices.ContainsFunc(op.Fields, func(f operation.Field) bool {
		return f.Cause == model.GenerationAck && !f.Comes() && f.New.Raw() == op.After.Metadata("generation").Raw()
	})
}

func (t *trigger) isAnsweredBy(op *operation.Operation) bool {
	return t.needsAnswer && !t.by.Is(op.By) && within(answerTime, op.Time, t.at)
}

func (d *dependentChanges) isReportedBy(op *operation.Operation) bool {
	return d.unreported > 0 && !d.by.Is(op.By) && within(answerTime, op.Time, d.at)
}

// remember notes an operation as the possible cause of others, and settles its Origin.
// Most writes in a cluster are follow-ons of nothing that is known, and those take no memory.
func (p *Prover) remember(op *operation.Operation, result *Result) {
	isCreatedByLoop := op.Verb == operation.Create && isRemade(result.Occurrences)
	own := p.objects.Peek(op.ObjectKey)
	if !op.IsStored() {
		result.Origin = 0
		return
	}
	isUnprovoked := !result.FollowOn && op.Verb == operation.Update
	result.IsInherited = true
	switch {
	case op.Verb == operation.Delete:
		if own != nil {
			p.objects.Forget(op.ObjectKey, op.Time)
		}
	case isCreatedByLoop:
		result.Origin = result.Occurrences[0].Subject
		result.IsInherited = false
		own = p.row(op)
		own.setTrigger(trigger{origin: result.Origin, at: op.Time, by: op.By, isCreation: true})
	case own != nil && own.trigger.isCreation && (!isUnprovoked || within(rolloutTime, op.Time, own.trigger.at)):
		// It keeps the origin of its creation. An object that has settled may go on to have a loop of its own.
	case isUnprovoked:
		result.Origin = op.NameKey
		result.IsInherited = false
		own.noteOwnWrite(op, result)
	case result.FollowOn && result.Origin != 0:
		own = p.row(op)
		own.inherit(result.Origin, p.objects.Peek(op.OwnerKey))
	default:
		result.Origin = 0
	}
	if own != nil {
		own.lastBy = op.By
		own.lastAt = op.Time
		own.isContended = false
	}
	p.noteDependentChange(op, result.Origin)
}

func (o *object) setTrigger(t trigger) {
	if o != nil {
		o.trigger = t
	}
}

func (o *object) noteOwnWrite(op *operation.Operation, result *Result) {
	if o == nil {
		return
	}
	isWasted := slices.ContainsFunc(result.Occurrences, func(o Occurrence) bool { return o.Kind < NewValue && o.Kind != Heartbeat })
	this := trigger{origin: op.NameKey, at: op.Time, by: op.By, needsAnswer: !op.StatusOnly && (op.GenerationMoved || isWasted)}
	switch {
	case this.needsAnswer && o.unprovoked > maxAnswers:
		// Its status was being written all along, so this write excuses none of those to come.
		this.answers = maxAnswers
		o.unprovoked = 0
	case this.needsAnswer:
		o.unprovoked = 0
	default:
		o.unprovoked++
		// A status that is written meanwhile leaves the answers to the write before it still due.
		if o.trigger.needsAnswer && within(answerTime, op.Time, o.trigger.at) {
			return
		}
	}
	o.trigger = this
}

// inherit passes an owner's trigger on to a dependent, with its time, so that a chain cannot keep itself alive.
func (o *object) inherit(origin uint64, owner *object) {
	if o != nil && owner != nil && owner.trigger.origin == origin && owner.trigger.at.After(o.trigger.at) {
		o.trigger = owner.trigger
		o.trigger.isCreation = false
	}
}

func (p *Prover) noteDependentChange(op *operation.Operation, origin uint64) {
	// A controller that works through a backlog reports many changes at once. And watches are read in batches,
	// so the changes of 400 ms may all be handled before the first status that reports one.
	const mostUnreported = 64
	changesNothing := op.Verb == operation.Update && !op.ChangesState()
	// Kubernetes' own statuses are follow-ons in any case, and need memory only to be put down to a loop.
	if op.Owner == nil || changesNothing || origin == 0 && hasBuiltInOwner(op) {
		return
	}
	owner := p.objects.Row(op.ResourceKey, op.OwnerKey, op.OwnerKey, op.Time)
	if owner == nil {
		// What an owner knows of its dependents only excuses writes, so no proof is lost.
		p.evicted(Eviction{At: op.Time})
		return
	}
	unreported := 1
	if within(answerTime, op.Time, owner.dependents.at) {
		unreported = min(owner.dependents.unreported+1, mostUnreported)
	}
	owner.dependents = dependentChanges{origin: origin, at: op.Time, by: op.By, unreported: unreported}
}
