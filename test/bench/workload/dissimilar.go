package workload

import (
	"fmt"
	"math"
	"strings"
)

// DissimilarSetup is what Dissimilar objects need to exist.
const DissimilarSetup = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  names: {kind: Gadget, plural: gadgets}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// Object is a manifest and where it goes.
type Object struct {
	Collection, Name, Manifest string
}

// Path is where the object is once it has been created.
func (o Object) Path() string { return o.Collection + "/" + o.Name }

// ConfigMaps is the collection that the benchmarks' ConfigMaps go to.
const ConfigMaps = "/api/v1/namespaces/default/configmaps"

// Dissimilar returns object i of a mix in which no two share a name, a key or a value.
func Dissimilar(i int) Object {
	g := newGenerator(i)
	o := Object{Name: fmt.Sprintf("o%d-%s", i, g.noise(8, lowerCase))}
	var rest string
	switch share := i % 20; {
	case share < 8:
		keys := 1 + g.IntN(6)
		size := g.size(200, 50_000)
		o.Collection = ConfigMaps
		rest = `"data":{` + g.join(keys, func() string { return g.member(size / keys) }) + `}`
	case share < 15:
		rule := func() string { return `{` + g.member(20) + `,` + g.member(60) + `}` }
		o.Collection = "/apis/example.com/v1/namespaces/default/gadgets"
		rest = fmt.Sprintf(`"apiVersion":"example.com/v1","kind":"Gadget","spec":{%s,"rules":[%s]},"status":{%s}`,
			g.member(40), g.join(g.size(2, 200), rule), g.member(g.size(20, 3000)))
	case share < 18:
		variable := func() string {
			return fmt.Sprintf(`{"name":%q,"value":%q}`, g.noise(14, lowerCase), g.noise(30, alphanumeric))
		}
		o.Collection = "/apis/apps/v1/namespaces/default/deployments"
		rest = fmt.Sprintf(`"spec":{"selector":{"matchLabels":{"app":%[1]q}},"template":{"metadata":{"labels":{"app":%[1]q}},`+
			`"spec":{"containers":[{"name":"app","image":%q,"env":[%s]}]}}}`, o.Name, g.noise(40, lowerCase), g.join(g.size(2, 40), variable))
	default:
		o.Collection = "/api/v1/namespaces/default/services"
		rest = fmt.Sprintf(`"spec":{"clusterIP":"None","selector":{%s},"ports":[{"port":%d}]}`, g.member(12), 1+g.IntN(9999))
	}
	o.Manifest = fmt.Sprintf(`{"metadata":{"name":%q,"labels":{%s},"annotations":{%s}},%s}`, o.Name, g.member(12), g.member(g.size(20, 2000)), rest)
	return o
}

// Incompressible returns ConfigMap i, with so many bytes of noise.
func Incompressible(i, bytes int) Object {
	name := fmt.Sprintf("noise-%d", i)
	return Object{ConfigMaps, name, fmt.Sprintf(`{"metadata":{"name":%q},"data":{%s}}`, name, newGenerator(i).member(bytes))}
}

// Settings returns ConfigMap i, with about as many fields and bytes as a Deployment has.
func Settings(i int) Object {
	g := newGenerator(i)
	name := fmt.Sprintf("settings-%d", i)
	return Object{ConfigMaps, name, fmt.Sprintf(`{"metadata":{"name":%q},"data":{%s}}`, name, g.join(60, func() string { return g.member(24) }))}
}

// Document returns about so many bytes of "yaml" or "json". Two revisions differ in one line in the middle.
func Document(format string, bytes, revision int) string {
	entry := "%s:\n  image: %s\n  replicas: %d\n"
	if format == "json" {
		entry = "  %q: {\"image\": %q, \"replicas\": %d},\n"
	}
	var text strings.Builder
	g := newGenerator(bytes)
	marked := false
	for text.Len() < bytes {
		replicas := g.IntN(10)
		if !marked && text.Len() > bytes/2 {
			replicas = revision
			marked = true
		}
		fmt.Fprintf(&text, entry, g.noise(12, lowerCase), g.noise(24, lowerCase), replicas)
	}
	if format == "json" {
		return "{\n" + strings.TrimSuffix(text.String(), ",\n") + "\n}\n"
	}
	return text.String()
}

const (
	lowerCase    = "abcdefghijklmnopqrstuvwxyz"
	alphanumeric = lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

func (g generator) noise(length int, alphabet string) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(text)
}

func (g generator) member(length int) string {
	return `"` + g.noise(10, lowerCase) + `":"` + g.noise(length, alphanumeric) + `"`
}

// size is as likely to fall in one power of ten as in another.
func (g generator) size(least, most float64) int {
	return int(least * math.Pow(most/least, g.Float64()))
}

func (generator) join(count int, item func() string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, ",")
}
