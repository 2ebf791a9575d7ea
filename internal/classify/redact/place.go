package redact

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
)

// place is what a value's position in an object says about it. A lower place shows less.
type place uint8

const (
	// credential is all that lies under a name such as password.
	credential place = iota
	// bulk is ConfigMap data and env values, which hold credentials among much else.
	bulk
	// ordinary is any place about which nothing is known.
	ordinary
	// naming holds a name that a person chose: a list item's, a type, a reason.
	naming
	// reference holds the name of another object, an image or a label's value.
	reference
)

// shows reports whether a scalar may be shown in this place.
func (p place) shows(v rawjson.Value) bool {
	text := v.Text()
	switch {
	case text == "" || v.Kind() == rawjson.Bool:
		return true
	case p <= bulk:
		return text == "true" || text == "false" || timestamp.Whole(text)
	case p == reference && isReference(text), p >= naming && isName(text):
		return true
	default:
		return IsHarmless(text)
	}
}

// showsKey reports whether a member's name may be shown, given the place of its object.
func (p place) showsKey(key string) bool {
	return keyPlaces.of(key, placesShowing)&(1<<p) != 0
}

// placeSet has one bit for each place.
type placeSet uint8

var keyPlaces memo[placeSet]

// placesShowing returns the places in which a key may be shown.
func placesShowing(key string) (places placeSet) {
	// The keys of apiKeys may be the credentials themselves. This leaves room for "jwt" or "x509".
	const longestAcronym = 5
	if hasOpaqueUpTo(key, longestAcronym) {
		places |= 1 << credential
	}
	if isName(withoutDomain(key)) {
		places |= 1<<bulk | 1<<ordinary | 1<<naming
	}
	if isReference(key) {
		places |= 1 << reference
	}
	return places
}

// withoutDomain drops the prefix of a key such as "k8s.ovn.org/pod-networks".
func withoutDomain(key string) string {
	domain, name, found := strings.Cut(key, "/")
	if found && strings.Contains(domain, ".") && isName(domain) {
		return name
	}
	return key
}

// placeOf returns the place of value in root. An absent value restricts nothing.
func placeOf(root, value rawjson.Value) place {
	if !value.Exists() {
		return reference
	}
	if !root.Holds(value) {
		return credential
	}
	p := ordinary
	for parent := root; parent != value; {
		var previous rawjson.Value
		for child := range parent.Children() {
			if child.Holds(value) {
				p = p.ofChild(parent, previous, child)
				parent = child
				break
			}
			previous = child
		}
	}
	return p
}

// labelMaps hold labels, or select by them.
var labelMaps = []string{"labels", "matchLabels", "nodeSelector", "selector"}

// ofChild returns the place of a child of parent, whose own place is p. previous is the child before it.
func (p place) ofChild(parent, previous, child rawjson.Value) place {
	if parent.Kind() == rawjson.Array {
		return p.ofItem(previous, child)
	}
	key := child.Key()
	switch {
	case child.IsScalar() && identifies(parent, key):
		return naming
	case p <= bulk:
		return min(p, suggests(key))
	case p == reference && child.IsScalar():
		// A label called auth or cache-key is a label all the same.
		return reference
	case slices.Contains(valueKeys, key):
		return namedBySiblings(parent)
	case child.Kind() == rawjson.Object:
		return p.ofObject(key)
	default:
		return suggests(key)
	}
}

// ofObject returns the place of an object that stands under key in a parent whose place is p.
func (p place) ofObject(key string) place {
	if p > bulk && slices.Contains(labelMaps, key) {
		return reference
	}
	// What is in an object called image or policy is known by its own name.
	return min(p, ordinary, suggests(key))
}

func (p place) ofItem(previous, item rawjson.Value) place {
	if item.Kind() == rawjson.Object {
		return min(p, ordinary)
	}
	// On a command line, an argument is named by the one before it.
	argument := previous.Text()
	isBareFlag := strings.HasPrefix(argument, "-") && !strings.Contains(argument, "=")
	if isBareFlag && takesCredential(argument) && !strings.HasPrefix(item.Text(), "--") {
		return credential
	}
	if p == ordinary && isWords(argument) && !isBareFlag && suggests(argument) == credential {
		return credential
	}
	return p
}

// identifies reports whether a member says which thing its object is, or refers to.
// Such a member stays readable under env or secretKeyRef.
func identifies(object rawjson.Value, key string) bool {
	isItem := object.Key() == ""
	isRef := strings.HasSuffix(object.Key(), "Ref")
	switch key {
	case "name", "type":
		// An item with a kind refers to an object, whose name may be a hash.
		return isRef || isItem && !object.Get("kind").Exists()
	case "key":
		isPair := object.Get("operator").Exists() || object.Get("effect").Exists() || object.Get("value").Exists()
		return isRef || isItem && isPair
	default:
		return false
	}
}

// valueKeys say nothing of a value until a member beside them does.
var valueKeys = []string{"value", "values", "default", "content", "stringValue"}

// namedBySiblings reads {"name": "token", "value": ...} and the JSON patch {"path": "/data/a", "value": ...}.
func namedBySiblings(object rawjson.Value) place {
	const longestName = 256
	p := ordinary
	for sibling := range object.Children() {
		isName := sibling.Kind() == rawjson.String && len(sibling.Raw()) <= longestName
		if isName && !slices.Contains(valueKeys, sibling.Key()) {
			p = min(p, mentionedIn(sibling.Text()))
		}
	}
	return p
}

// mentionedIn returns the lowest place that any name in text suggests, and ordinary at most.
func mentionedIn(text string) place {
	p := ordinary
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return isNotAlphanumeric(r) && r != '_' && r != '-' }) {
		p = min(p, suggests(name))
	}
	return p
}
