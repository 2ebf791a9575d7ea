package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"churn-exporter/internal/lib/words"
)

// maxNamedFields is how many fields a sentence names, with their values.
const maxNamedFields = 3

// WhyDropped says why the API server dropped a write, in a sentence for each reason.
func (e DropExplanation) WhyDropped() string {
	switch e.DropReason {
	case "":
		return "The request changed nothing, so the API server dropped it."
	case EmptyPatch:
		return "The patch was empty."
	case SameAsStored:
		return "It sent just what is stored."
	}
	var sentences []string
	for _, reason := range FieldDropReasons() {
		if fields := e.fieldsWith(reason); len(fields) > 0 {
			sentences = append(sentences, describeSent(reason, fields))
		}
	}
	if e.SentOmitted > 0 {
		sentences = append(sentences, "Not listed: "+words.Count(e.SentOmitted, "more field")+".")
	}
	return strings.Join(sentences, " ")
}

// NamesAllFields reports whether WhyDropped names every field in Sent.
func (e DropExplanation) NamesAllFields() bool {
	return !slices.ContainsFunc(FieldDropReasons(), func(reason DropReason) bool { return len(e.fieldsWith(reason)) > maxNamedFields })
}

func (e DropExplanation) fieldsWith(reason DropReason) []SentField {
	return slices.DeleteFunc(slices.Clone(e.Sent), func(f SentField) bool { return f.Reason != reason })
}

func describeSent(reason DropReason, fields []SentField) string {
	if len(fields) > maxNamedFields {
		some := fields[0].Path + " and " + words.Count(len(fields)-1, "more field")
		return map[DropReason]string{
			Defaulted: "It left out " + some + ", which the server defaults.",
			Respelled: "It sent " + some + ", which the server stores in another spelling.",
			Ignored:   "It sent " + some + ", which the server ignores.",
		}[reason]
	}
	var paths, sent, stored []string
	for _, f := range fields {
		paths = append(paths, f.Path)
		sent = append(sent, f.Path+" as "+spellValue(f.Sent))
		stored = append(stored, spellValue(f.Stored))
	}
	return map[DropReason]string{
		Defaulted: "It left out " + joinWithAnd(paths) + ", which the server defaults to " + joinWithAnd(stored) + ".",
		Respelled: "It sent " + joinWithAnd(sent) + ", which the server stores as " + joinWithAnd(stored) + ".",
		Ignored:   "It sent " + joinWithAnd(sent) + ", but the server keeps " + joinWithAnd(stored) + " there.",
	}[reason]
}

// String describes the field in one line.
func (f SentField) String() string {
	return f.Path + ": sent " + spellValue(f.Sent) + ", stored " + spellValue(f.Stored)
}

func spellValue(value json.RawMessage) string { return cmp.Or(string(value), "nothing") }

func joinWithAnd(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// HowToStop gives a step of advice for each reason. It is empty if the request was not seen.
// It is here, and not with the advice on findings, because the rows of a run have it too.
func (e DropExplanation) HowToStop() (steps []string) {
	for _, reason := range append(FieldDropReasons(), EmptyPatch, SameAsStored) {
		if reason == e.DropReason || len(e.fieldsWith(reason)) > 0 {
			steps = append(steps, adviceByDropReason[reason])
		}
	}
	return steps
}

var adviceByDropReason = map[DropReason]string{
	Defaulted: "Keep the server's defaults, or the object that you build never equals the stored one. Set only your own fields on the live object, " +
		"without replacing the struct or list around them, and write only if that changed something.",
	Respelled: "Compare by value, as equality.Semantic.DeepEqual does for quantities and empty lists, or send what the server stores.",
	Ignored: "Find out why the server does not keep what is sent. A status is written only through /status, which writes nothing else. " +
		"A field that the CRD's schema lacks is pruned, and a mutating webhook may replace a value.",
	EmptyPatch:   "Skip the request when the patch is empty: compare the object before and after your changes, as controllerutil.CreateOrPatch does.",
	SameAsStored: "Skip the request when the cached object already has the values that you would send.",
}
