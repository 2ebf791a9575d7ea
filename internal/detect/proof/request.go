package proof

import (
	"strings"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

func (p *Prover) proveRefusal(op *operation.Operation) {
	request := &op.Request
	isConflict := strings.HasSuffix(request.Status, "Conflict")
	// Kubernetes' controllers work from caches, and so meet objects that have just changed, come or gone.
	if op.By.IsControlPlane() && (strings.HasPrefix(request.Status, "409") || strings.HasPrefix(request.Status, "404")) {
		return
	}
	o := Occurrence{
		Kind: Refused, Pattern: model.RejectedLoop, Certain: true,
		Subject: bounded.Mix(op.NameKey, bounded.Hash(op.By.Controller(), op.By.Account())),
		Clues:   model.Clues{RefusalCause: request.Cause, RefusedField: request.Field},
	}
	if request.Subresource == "eviction" && strings.HasPrefix(request.Status, "429") {
		o.Kind = BlockedEviction
	}
	// A conflict that a retry gets past is how two writers share an object.
	if own := p.objects.Peek(op.ObjectKey); own != nil && isConflict {
		o.Certain = own.isContended || !own.lastBy.Is(op.By)
		own.isContended = true
	}
	p.add(o)
}

func (p *Prover) proveQuery(op *operation.Operation) {
	o := Occurrence{Kind: Reviewed, Pattern: model.ReadLoop, Certain: true}
	o.Subject = bounded.Mix(op.NameKey, op.Request.Key)
	o.Topic = bounded.Hash(op.Request.Verb)
	switch op.Request.Verb {
	case "list", "watch":
		o.Kind = Listed
	case "get":
		o.Kind = Fetched
	}
	// Kubernetes reads in answer to others: a kubelet for each Pod that it starts, the namespace controller for each namespace that goes.
	o.Certain = !op.By.IsControlPlane()
	p.add(o)
}
