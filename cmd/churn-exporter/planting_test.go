package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// planted begins every credential. It says nothing by itself, so only its place can give it away.
const planted = "zq7x"

// hidingPlaces are where people keep credentials, each with a $ for one.
var hidingPlaces = []string{
	`{"args":["serve","--api-key","$","-v"]}`,
	`{"command":["curl","-u","app:$","https://shop"]}`,
	`{"args":["--token=$","--port","80"]}`,
	`{"env":[{"name":"A","value":"$"},{"name":"B","value":"b"}]}`,
	`{"vars":[{"name":"DB_PASSWORD","value":"$"},{"name":"HOST","value":"db"}]}`,
	`{"pairs":[{"key":"token","value":"$"},{"key":"region","value":"eu"}]}`,
	`{"params":[{"name":"db-password","default":"$"},{"name":"size","default":"1"}]}`,
	`{"patch":[{"op":"add","path":"/spec/password","value":"$"},{"op":"remove","path":"/a"}]}`,
	`{"steps":[{"run":["login","--password","$"]},{"run":["build","-v"]}]}`,
	`{"auth":{"basic":{"user":"app","word":"$"}}}`,
	`{"manifests":[{"kind":"Secret","stringData":{"a":"$"}},{"kind":"Service"}]}`,
	`{"dsn":"$","source":"app:$@tcp(db:3306)/shop"}`,
	`{"xml":"<server><password>$</password></server>"}`,
	`{"conf":"port 6379\nrequirepass $\nsave 60 1"}`,
	`{"script":"curl -u app:$ https://shop"}`,
	`{"chart":"image: web\nargs:\n  - --api-key\n  - $\n"}`,
	`{"json":"{\"db\":{\"password\":\"$\"},\"port\":1}"}`,
	`{"remotes":[{"name":"https://app:$@git/a","on":"a"},{"name":"b","on":"b"}]}`,
	`{"mirrors":{"https://app:$@git/a":{"on":"a"},"b":{"on":"b"}}}`,
}

// node is decoded JSON, which random edits need.
type node = any

type planter struct {
	*rand.Rand
	t *testing.T
}

func (p planter) encode(n node) string {
	text, err := json.Marshal(n)
	if err != nil {
		p.t.Fatal(err)
	}
	return string(text)
}

func (p planter) decode(text string) (n node) {
	if err := json.Unmarshal([]byte(text), &n); err != nil {
		p.t.Fatal(err)
	}
	return n
}

// spec holds a few credentials, at times in a list, and at times beside enough text to be clipped.
func (p planter) spec() node {
	var parts []node
	for range 1 + p.IntN(3) {
		part := strings.ReplaceAll(hidingPlaces[p.IntN(len(hidingPlaces))], "$", fmt.Sprint(planted, 1000+p.IntN(9000)))
		if p.IntN(4) == 0 {
			part = strings.ReplaceAll(part, `"}`, `","pad":"`+strings.Repeat("a ", 1200)+`"}`)
		}
		if !json.Valid([]byte(part)) {
			continue // The padding went into a string.
		}
		parts = append(parts, p.decode(part))
	}
	if p.IntN(2) == 0 {
		return map[string]node{"parts": parts}
	}
	spec := map[string]node{}
	for i, part := range parts {
		spec[fmt.Sprint("part", i)] = part
	}
	return spec
}

// edit changes one place in n, with no regard to what makes a value sensitive.
func (p planter) edit(n node) node {
	switch n := n.(type) {
	case map[string]node:
		if len(n) == 0 {
			break
		}
		key := slices.Sorted(maps.Keys(n))[p.IntN(len(n))]
		switch p.IntN(8) {
		case 0:
			delete(n, key)
		case 1:
			n[fmt.Sprint("moved", p.IntN(9))] = n[key]
			delete(n, key)
		default:
			n[key] = p.edit(n[key])
		}
		return n
	case []node:
		if len(n) == 0 {
			break
		}
		switch at := p.IntN(len(n)); p.IntN(6) {
		case 0:
			return slices.Delete(n, at, at+1)
		case 1:
			return slices.Insert(n, at, node("extra"))
		case 2, 3:
			p.Shuffle(len(n), func(i, j int) { n[i], n[j] = n[j], n[i] })
		default:
			n[at] = p.edit(n[at])
		}
		return n
	case string:
		if p.IntN(2) == 0 {
			return n + " more"
		}
	}
	return []node{"other", nil, 7, map[string]node{"from": "elsewhere"}}[p.IntN(4)]
}

// versions returns two specs: one has edits, or new credentials in the same places.
func (p planter) versions() [2]string {
	before := p.encode(p.spec())
	if p.IntN(6) == 0 {
		return [2]string{before, strings.ReplaceAll(before, planted, planted+"0")}
	}
	after := p.decode(before)
	for range 1 + p.IntN(3) {
		after = p.edit(after)
	}
	return [2]string{before, p.encode(after)}
}

// plantedRecording has one object for each seed, which two managers take back and forth
// between its versions, so that its values also reach findings and their advice.
func plantedRecording(t *testing.T, firstSeed, seeds, writes int) string {
	t.Helper()
	var specs [][2]string
	for seed := range seeds {
		specs = append(specs, planter{rand.New(rand.NewPCG(uint64(firstSeed+seed), 0)), t}.versions())
	}
	var events strings.Builder
	for n := range writes + 1 {
		now := time.Date(2026, 3, 1, 10, 0, 2*n, 0, time.UTC).Format(time.RFC3339)
		for seed, versions := range specs {
			spec := versions[n%2]
			fmt.Fprintf(&events, `{"apiVersion":"a.example.com/v1","kind":"Widget","metadata":{"namespace":"n%d","name":"seed-%d","uid":"%[2]d","resourceVersion":"%d",`+
				`"annotations":{"kubectl.kubernetes.io/last-applied-configuration":%q},"managedFields":[{"manager":%q,"time":%q}]},"spec":%s}`+"\n",
				seed%8, firstSeed+seed, n*seeds+seed+1, spec, []string{"argocd-controller", "operator"}[n%2], now, spec)
		}
	}
	return events.String()
}
