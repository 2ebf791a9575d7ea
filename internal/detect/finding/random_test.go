package finding_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

// credential is planted in keys and values, and must be in no view.
const credential = "hT9xQ2mZ7kLp4vR8sW1yB6nC3dF5gJ0a"

// dice plays operations of every verb on a few objects.
type dice struct {
	*scene
	*rand.Rand
}

func (d dice) oneOf(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) value() string {
	stamp := fmt.Sprintf("%q", d.now.Format(time.RFC3339))
	return d.oneOf(
		`"a"`, `"b"`, `1`, `null`, `[]`, `{}`, `["a","b"]`, `["b","a"]`, `[[1],[2]]`, stamp, fmt.Sprint(d.IntN(1000)), `"`+credential+`"`,
		`["a","`+credential+`"]`, `{"`+credential+`":1}`, `[{"name":"`+credential+`"},{"name":"a"}]`, `[{"name":"a","v":1}]`,
	)
}

// shape returns an object with a place for a value.
func (d dice) shape() string {
	metadata := d.oneOf(`"metadata":{}`, owned, `"metadata":{"generateName":"x-"}`, `"metadata":{`+installed+`}`)
	return d.oneOf(
		`{`+metadata+`,"spec":VALUE}`, `{`+metadata+`,"spec":{"replicas":VALUE}}`, `{`+metadata+`,"status":{"conditions":VALUE}}`,
		`{`+metadata+`,"status":{"phase":"Failed","reason":VALUE}}`, `{"metadata":{"annotations":VALUE}}`,
		`{"spec":{"template":{"spec":{"containers":[{"name":"c","env":VALUE}]}}}}`,
	)
}

// step returns one operation, which can be played again and again.
func (d dice) step(name, shape string) func() {
	writer := d.oneOf("a", "b", kcm, model.Unknown)
	client := d.oneOf("a", "b", kcm)
	body := strings.Replace(shape, "VALUE", d.value(), 1)
	verb := d.oneOf("get", "list", "watch", "create")
	status := d.oneOf("409 Conflict", "404 NotFound", "422 Invalid", "429 TooManyRequests")
	update := func() { d.write(writer, name, "%s", body) }
	steps := []func(){
		update, update, update,
		func() { d.write(writer, name, "%s", strings.Replace(shape, "VALUE", d.value(), 1)) },
		func() { d.drop(client, name) },
		func() { d.member(writer, name, "%s", body) },
		func() { d.member(writer, fmt.Sprint(name, "-", 10000+d.IntN(90000)), "%s", body) },
		func() { d.live(writer, client, fmt.Sprint(name, "-", 10000+d.IntN(90000)), body, nil) },
		func() { d.remove(writer, name) },
		func() { d.refuse(client, name, status) },
		func() { d.query(client, verb, pick(verb == "get", "", name), d.IntN(2)) },
		func() { d.sink.Unclassified(d.event(writer, name, "")) },
	}
	return steps[d.IntN(len(steps))]
}

// loop repeats a few steps, as operations at random would seldom make a finding.
func (d dice) loop() {
	d.resource = d.oneOf("things.example.com", "pods", "deployments.apps", "events", "leases.coordination.k8s.io")
	name := d.oneOf("x", "y", "other/x", "/x")
	shape := d.shape()
	steps := []func(){d.step(name, shape), d.step(name, shape), d.step(name, shape)}[:1+d.IntN(3)]
	pause := []time.Duration{0, second / 5, second, 4 * second, minute}[d.IntN(5)]
	for i := range d.IntN(80) {
		steps[i%len(steps)]()
		d.now = d.now.Add(pause)
		if d.IntN(40) == 0 {
			d.now = d.now.Add(-time.Duration(d.Int64N(int64(10 * minute))))
		}
	}
}

func (d dice) disturb(t *testing.T) {
	switch d.IntN(8) {
	case 0:
		d.Configure(load(t, d.oneOf(
			"",
			"thresholds: {minSpan: 0s, minQuiet: 1s, load: {count: 2, within: 1s}, fight: {count: 2, within: 1s}, manyObjects: {count: 2, within: 1s}, runaway: {count: 2}}",
			"thresholds: {minSpan: 0s, minQuiet: 24h, load: {count: 10000, within: 24h}, volatile-value: {count: 2, within: 24h}, pile: {count: 2}, gets: {count: 2}}",
			"expected: [{resource: '*', controller: a, maxPerMinute: 20}]",
		)))
	case 1:
		d.Cover([]model.Coverage{{Resource: "pods", State: pick(d.IntN(2) == 0, model.Watching, model.Forbidden)}}, d.now)
	case 2:
		d.wait(time.Duration(d.Int64N(int64(3 * time.Hour))))
	}
}

// check reads every view, and returns the patterns of the findings.
func (d dice) check(t *testing.T) (patterns []model.Pattern) {
	all := model.Filter{}
	findings := slices.Concat(d.Findings(all), d.Cleared(all), d.Raised(), d.Accepted(all))
	for _, f := range findings {
		patterns = append(patterns, f.Pattern)
		byID, isFound := d.Finding(f.ID)
		isComplete := f.Severity != "" && len(f.Controllers) > 0 && len(f.Advice.Steps) > 0 && !slices.Contains(f.Examples, "")
		if !isFound || byID.Resource != f.Resource || !isComplete || f.WritesPerMinute < 0 || f.LastSeen.Before(f.FirstSeen) {
			t.Fatalf("a finding makes no sense: %+v", f)
		}
		if text := fmt.Sprintf("%+v", byID); strings.Contains(text, credential) {
			t.Fatalf("a finding holds the credential: %s", text)
		}
	}
	hotspots := slices.Concat(d.Hotspots(all), d.Hotspots(model.Filter{Namespace: "shop"}))
	for _, h := range hotspots {
		if h.PerMinute() < 0 {
			t.Fatalf("a hotspot has a negative rate: %+v", h)
		}
	}
	// JSON has no NaN and no infinity.
	text, err := json.Marshal([]any{findings, hotspots, d.ExpectedShares(), d.Activity(all, d.now, 10), d.Targets(all, d.now), d.Writes(all, 10)})
	if err != nil || strings.Contains(string(text), credential) {
		t.Fatalf("%v: %s", err, text)
	}
	return patterns
}

func TestOperationsAtRandomLeaveEveryViewSound(t *testing.T) {
	seen := map[model.Pattern]bool{}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d := dice{newSceneWith(t, "", seed%2 == 0), rand.New(rand.NewPCG(seed, 3))}
			for range 20 {
				d.loop()
				for _, pattern := range d.check(t) {
					seen[pattern] = true
				}
				d.disturb(t)
			}
			d.Conclude()
			d.check(t)
		})
	}
	if len(seen) < 7 {
		t.Errorf("the operations raised too few patterns to show much: %v", seen)
	}
}
