package proof

import (
	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Clues only choose advice, and withhold hints. Unlike a proof, they may go by a field's name.

func creationClues(op *operation.Operation, owner owner) model.Clues {
	clues := model.Clues{
		OwnerIsDeleting: owner.isDeleting,
		HasTimeToLive:   op.After.Object.Get("spec").Get("ttlSecondsAfterFinished").Exists(),
	}
	// The garbage collector leaves a cluster-scoped object alone if its owner is namespaced.
	if op.Object.Namespace != "" && owner.namespace != op.Object.Namespace {
		clues.OwnerNamespace = owner.namespace
	}
	return clues
}

func valueClues(op *operation.Operation) (clues model.Clues) {
	ownVersion := op.Before.Metadata("resourceVersion").Text()
	for i := range op.Fields {
		f := &op.Fields[i]
		if !f.IsChange() {
			continue
		}
		clues.StoresOwnVersion = clues.StoresOwnVersion || ownVersion != "" && f.New.IsScalar() && f.New.Text() == ownVersion
		clues.IsProgress = clues.IsProgress || isProgress(op, f)
	}
	if clues.StoresOwnVersion {
		ownName := model.Namespaced(op.Object.Namespace, op.Object.Name)
		for annotation := range op.After.Metadata("annotations").Children() {
			clues.IsOwnSource = clues.IsOwnSource || annotation.Text() == ownName
		}
	}
	return clues
}

// isProgress guesses that a number is on its way to an end: it is a percentage, or stands beside a larger total.
func isProgress(op *operation.Operation, f *operation.Field) bool {
	if f.New.Kind() != rawjson.Number || wholeNumber(f.New) <= wholeNumber(f.Old) {
		return false
	}
	if words.Any(words.Split(f.Path.Name()), []string{"percent", "percentage"}) {
		return true
	}
	for sibling := range f.Path[:len(f.Path)-1].In(op.After.Object).Children() {
		if wholeNumber(sibling) > wholeNumber(f.New) && words.Any(words.Split(sibling.Key()), []string{"total"}) {
			return true
		}
	}
	return false
}

// shownReason returns a reason if it is a plain name, as the API by. Anything else may be a credential.
func shownReason(reason rawjson.Value) string {
	if text := reason.Text(); redact.IsPlainName(text) {
		return model.Sanitize(text)
	}
	return ""
}
