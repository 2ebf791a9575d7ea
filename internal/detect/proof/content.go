package proof

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/lib/words"
)

// identify returns a new object's family and its content, which is equal for copies and zero where no body was seen.
// A family is the objects of one resource under one owner; or else with one name, up to its generated parts;
// or the Events with one reason in a namespace.
func identify(op *operation.Operation) (family, content uint64) {
	object := op.After.Object
	stem := stemOf(op)
	family = bounded.Hash(op.Object.Namespace, stem)
	switch {
	case op.Owner != nil:
		family = op.OwnerKey
	case op.Object.IsEvent():
		family = bounded.Hash(op.Object.Namespace, object.Get("reason").Text())
	}
	family = bounded.Mix(op.ResourceKey, family)

	hasher := newContentHasher(op)
	switch {
	case !object.Exists():
		return family, 0
	case op.Object.IsEvent():
		about := cmp.Or(object.Get("involvedObject"), object.Get("regarding"))
		content = bounded.Hash(about.Get("kind").Text(), about.Get("name").Text(), about.Get("uid").Text())
		// A routine Event that reports something new is no copy. A warning is the same complaint, whatever ids and counts it quotes.
		if object.Get("type").Text() != "Warning" {
			content += hasher.text(cmp.Or(object.Get("message"), object.Get("note")).Text())
		}
		return family, content
	}
	// The part of the name that is not generated is content too, or all ServiceAccounts would be copies.
	content = bounded.Hash(stem)
	for member := range object.Children() {
		if key := member.Key(); key != "metadata" && key != "status" {
			content += hasher.value(key, member)
		}
	}
	content += hasher.value("labels", op.After.Metadata("labels"))
	for annotation := range op.After.Metadata("annotations").Children() {
		// Kubernetes numbers the ReplicaSets of a Deployment there.
		if !strings.HasPrefix(annotation.Key(), "deployment.kubernetes.io/") {
			content += hasher.value(annotation.Key(), annotation)
		}
	}
	return family, content
}

// stemOf returns an object's name without its generated parts. A small number is generated only under
// an owner, which says how many it wants. Elsewhere it tells objects apart, as in team-7.
func stemOf(op *operation.Operation) string {
	const longestOrdinal = 4
	if prefix := op.After.Metadata("generateName").Text(); prefix != "" {
		return prefix
	}
	var stem strings.Builder
	for part := range strings.FieldsFuncSeq(op.Object.Name, isSeparator) {
		isOrdinal := op.Owner == nil && len(part) <= longestOrdinal
		if isOrdinal || !isGenerated(part) {
			stem.WriteString(part + "-")
		}
	}
	if stem.Len() == 0 && op.Owner == nil {
		// A name that is all id says what the object is for.
		return op.Object.Name
	}
	return stem.String()
}

// isGenerated knows the API server's suffixes by their length and their lack of vowels.
func isGenerated(part string) bool {
	return strings.ContainsAny(part, "0123456789") || len(part) >= 5 && !strings.ContainsAny(part, "aeiouy")
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// contentHasher hashes what a creator asked for, in any order, without what differs between any two copies.
type contentHasher struct{ name, uid string }

func newContentHasher(op *operation.Operation) contentHasher {
	h := contentHasher{uid: op.Object.UID}
	// An object's own name is left out of its content, unless the name is only an id, which says what the object is for.
	if stemOf(op) != "" && !words.AllDigits(op.Object.Name) {
		h.name = op.Object.Name
	}
	return h
}

// assignedKeys are set for each copy by the API server, or by a rollout.
var assignedKeys = []string{"clusterIP", "clusterIPs", "nodePort", "replicas", "pod-template-hash"}

// tokenVolume is what admission adds to each Pod, under a random name.
const tokenVolume = "kube-api-access-"

func (h contentHasher) value(key string, value rawjson.Value) uint64 {
	var sum uint64
	switch {
	case !value.Exists(), slices.Contains(assignedKeys, key):
		return 0
	case value.IsScalar():
		sum = h.text(value.Text())
	default:
		for child := range value.Children() {
			sum += h.value(child.Key(), child)
		}
	}
	return operation.Scramble(bounded.Hash(key), sum)
}

func (h contentHasher) text(text string) (sum uint64) {
	if text == h.uid || strings.HasPrefix(text, tokenVolume) {
		return 0
	}
	if h.name != "" {
		text = strings.ReplaceAll(text, h.name, "")
	}
	text, _ = timestamp.Blank(text)
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		sum += bounded.Hash(word)
	}
	return sum
}
