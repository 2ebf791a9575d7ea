package operation

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/lib/words"
)

// Member is a new object as one of a family.
type Member struct {
	// Family is shared by the objects of one resource under one owner, or with one name up to its generated
	// and numbered parts; by Events with one reason about one object; and failing those, within a namespace.
	Family uint64
	// Content is equal for copies, and zero where no body was seen.
	Content uint64
	// Scheduled is true when a label or the owner's kind says that a schedule asked for the object.
	Scheduled bool
	// IsRevision is true for a numbered revision, and for an object named by the hash of its template.
	IsRevision bool
}

func memberOf(op *Operation, v fieldpath.Version) Member {
	stem, suffix := splitName(op.Object.Name)
	if prefix := v.Metadata("generateName").Text(); prefix != "" {
		stem, _ = splitName(prefix + "0")
	}
	family, m := bounded.Hash(op.Object.Namespace, stem), Member{}
	if stem == op.Object.Name {
		family = bounded.Hash(op.Object.Namespace)
	}
	c := content{uid: op.Object.UID}
	if stem != "" {
		// A name that is all id says what the object is for, and so does content that repeats it.
		c.name = op.Object.Name
	}
	revision := revisionIn(suffix)
	for label := range v.Metadata("labels").Children() {
		key := label.Key()
		m.Scheduled = m.Scheduled || namesSchedule(key)
		if suffix == "" || label.Text() != suffix {
			continue
		}
		if strings.HasSuffix(key, "-hash") {
			c.hash = suffix
		}
		if words.Any(words.Split(key), revisionWords) {
			revision = suffix
		}
	}
	switch {
	case op.Object.IsEvent() && v.Object.Exists():
		about := cmp.Or(v.Object.Get("involvedObject"), v.Object.Get("regarding"))
		family = bounded.Hash(op.Object.Namespace, about.Get("kind").Text(), about.Get("name").Text(), v.Object.Get("reason").Text())
		// A routine Event that reports something new is no copy. A warning is the same complaint, whatever ids and counts it quotes.
		if m.Content = 1; v.Object.Get("type").Text() != "Warning" {
			m.Content += c.ofText(cmp.Or(v.Object.Get("message"), v.Object.Get("note")).Text())
		}
	case revision != "" && words.AllDigits(revision):
		// A revision's record holds its number and its time, and is often compressed. Only its pace tells whether it was needed.
		m.Content, m.IsRevision = bounded.Hash("revision", stem), true
	case v.Object.Exists():
		// What was chosen of the name is content too, or all ServiceAccounts would be copies.
		m.Content, m.IsRevision = bounded.Hash(stem)+c.ofObject(v), c.hash != "" && !op.Object.IsPod()
	}
	requester := ""
	if op.Object.Resource == "certificatesigningrequests" {
		// All kubelets have one manager name, but a signing request says whose it is.
		requester = v.Object.Get("spec").Get("username").Text()
	}
	if op.Owner != nil {
		family, m.Scheduled = op.OwnerKey, m.Scheduled || namesSchedule(op.Owner.Kind)
	}
	m.Family = bounded.Mix(bounded.Mix(op.ResourceKey, family), bounded.Hash(requester))
	return m
}

var revisionWords = []string{"revision", "rev", "version", "generation"}

func namesSchedule(key string) bool {
	return words.Any(words.Split(key), []string{"schedule", "scheduled", "cron", "cronjob"})
}

// splitName returns the parts of a name that are neither generated nor numbered, and the last that is.
// A name that has no such part is its own stem.
func splitName(name string) (stem, suffix string) {
	for part := range strings.FieldsFuncSeq(name, isSeparator) {
		if isGenerated(part) {
			suffix = part
		} else {
			stem += part + "-"
		}
	}
	if suffix == "" {
		return name, ""
	}
	return stem, suffix
}

// isGenerated knows the API server's suffixes by their length and their lack of vowels.
func isGenerated(part string) bool {
	return strings.ContainsAny(part, "0123456789") || len(part) >= 5 && !strings.ContainsAny(part, "aeiouy")
}

func revisionIn(suffix string) string {
	for _, prefix := range []string{"v", "rev"} {
		if n, ok := strings.CutPrefix(suffix, prefix); ok {
			return n
		}
	}
	return ""
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// content hashes what a creator asked for, in any order, without what differs between any two copies.
type content struct {
	name, uid string
	// hash is the template hash that ends the name, if one does.
	hash string
}

// assignedKeys are set for each copy by the API server, or by a rollout.
var assignedKeys = []string{"clusterIP", "clusterIPs", "nodePort", "replicas"}

// tokenVolume is what admission adds to each Pod, under a random name.
const tokenVolume = "kube-api-access-"

func (c content) ofObject(v fieldpath.Version) (sum uint64) {
	for member := range v.Object.Children() {
		if key := member.Key(); key != "metadata" && key != "status" {
			sum += c.of(key, member)
		}
	}
	for note := range v.Metadata("annotations").Children() {
		// A bare number there is a revision or a time.
		if !words.AllDigits(note.Text()) {
			sum += c.of(note.Key(), note)
		}
	}
	return sum + c.of("labels", v.Metadata("labels"))
}

func (c content) of(key string, v rawjson.Value) (sum uint64) {
	switch {
	case !v.Exists(), slices.Contains(assignedKeys, key):
		return 0
	case v.IsScalar():
		sum = c.ofText(v.Text())
	default:
		for child := range v.Children() {
			sum += c.of(child.Key(), child)
		}
	}
	return bounded.Mix(bounded.Mix(sum, bounded.Hash(key)), 0)
}

func (c content) ofText(text string) (sum uint64) {
	if text == c.uid || text == c.hash || strings.HasPrefix(text, tokenVolume) {
		return 0
	}
	if c.name != "" {
		text = strings.ReplaceAll(text, c.name, "")
	}
	text, _ = timestamp.Blank(text)
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		sum += bounded.Hash(word)
	}
	return sum
}
