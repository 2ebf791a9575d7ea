package proof

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

const (
	maxOwners = 16384
	// specDepth reaches the replicas of each group in a list, as in spec.workerGroups[].replicas.
	specDepth = 3
	// defaultBackoffLimit is a Job's.
	defaultBackoffLimit = 6
)

// owner is what an object asks of its controller in the way of dependents.
type owner struct {
	isKnown bool
	// replicas is how many may exist at once, and retries how often one that fails may be replaced.
	replicas, retries int
	// every is the shortest time between two runs of its schedule, or zero if it has none.
	every time.Duration
	// specChanges counts the changes of its spec. After one, it asks for its dependents anew.
	specChanges int
	namespace   string
	isDeleting  bool
}

// owners remembers the objects that may have dependents.
type owners struct{ byUID *bounded.Fair[owner] }

func newOwners() *owners { return &owners{bounded.NewFair[owner](maxOwners)} }

func (all *owners) note(op *operation.Operation) {
	group := op.Object.Group
	mayOwn := group == "apps" || group == "batch" || model.IsCustomGroup(group)
	if !mayOwn || !op.After.Object.Exists() {
		return
	}
	if op.Verb == operation.Delete {
		all.byUID.Remove(op.ObjectKey)
		return
	}
	known, isKnown := all.byUID.Get(op.ObjectKey)
	if isKnown && op.StatusOnly {
		return
	}
	spec := op.After.Object.Get("spec")
	this := owner{
		isKnown: true, replicas: replicasIn(spec, specDepth), retries: wholeNumber(spec.Get("backoffLimit")), every: scheduleIn(spec),
		specChanges: known.specChanges, namespace: op.Object.Namespace, isDeleting: op.After.Metadata("deletionTimestamp").Exists(),
	}
	if slices.ContainsFunc(op.Fields, func(f operation.Field) bool { return f.Path.Under("spec") }) {
		this.specChanges++
	}
	all.byUID.Add(op.ResourceKey, op.ObjectKey, this)
}

// of describes an object's owner. For a Job or a CronJob that has not been seen, it assumes the API's defaults and limits.
func (all *owners) of(op *operation.Operation) owner {
	known, isKnown := all.byUID.Get(op.OwnerKey)
	switch {
	case isKnown, op.Owner == nil, op.Owner.Group() != "batch":
		return known
	case op.Owner.Kind == "CronJob":
		return owner{every: time.Minute}
	default:
		return owner{retries: defaultBackoffLimit}
	}
}

func wholeNumber(value rawjson.Value) int {
	n, _ := strconv.Atoi(value.Raw())
	return n
}

// replicasIn sums the fields by which the API asks for a number of dependents.
func replicasIn(parent rawjson.Value, depth int) (sum int) {
	for member := range parent.Children() {
		key := member.Key()
		switch {
		case key == "replicas", key == "completions", key == "parallelism":
			sum += wholeNumber(member)
		case depth > 1 && key != "template":
			sum += replicasIn(member, depth-1)
		}
	}
	return sum
}

// scheduleIn finds a cron expression by its shape, and reads as much of it as tells a daily schedule from a busy one.
func scheduleIn(spec rawjson.Value) time.Duration {
	for member := range spec.Children() {
		const longest = 64
		if member.Kind() != rawjson.String || len(member.Raw()) > longest {
			continue
		}
		fields := strings.Fields(member.Text())
		if len(fields) == 2 && fields[0] == "@every" {
			every, _ := time.ParseDuration(fields[1])
			return every
		}
		isCron := (len(fields) == 5 || len(fields) == 6) && strings.Trim(fields[0]+fields[1], "0123456789*/,-") == ""
		switch {
		case len(fields) == 1 && strings.HasPrefix(fields[0], "@"), isCron && len(fields) == 5 && words.AllDigits(fields[0]):
			return time.Hour
		case isCron && len(fields) == 6 && !words.AllDigits(fields[0]):
			return time.Second
		case isCron:
			return time.Minute
		}
	}
	return 0
}
