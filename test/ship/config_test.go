package ship

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/advice"
	"churn-exporter/internal/model"
	"churn-exporter/test/fixture"
)

// configFile renders the chart, and loads its ConfigMap as the exporter does.
func (s shell) configFile(values string) config.Config {
	s.t.Helper()
	var configMap corev1.ConfigMap
	fixture.Must(s.t, yaml.Unmarshal([]byte(s.template(values, "--show-only=templates/configmap.yaml")), &configMap))
	loaded, err := config.Load(writeFile(s.t, s.home, "config.yaml", configMap.Data["config.yaml"]))
	fixture.Must(s.t, err)
	return loaded
}

func TestTheSchemaHasExactlyTheKeysOfTheConfig(t *testing.T) {
	schema := gjson.Parse(readFile(t, chartDir+"/values.schema.json"))
	var compare func(path string, goType reflect.Type, node gjson.Result)
	compare = func(path string, goType reflect.Type, node gjson.Result) {
		if name, isReference := strings.CutPrefix(node.Get("$ref").String(), "#/definitions/"); isReference {
			node = schema.Get("definitions." + name)
		}
		if goType.Kind() == reflect.Slice {
			compare(path+"[]", goType.Elem(), node.Get("items"))
			return
		}
		if goType.Kind() != reflect.Struct || goType == reflect.TypeFor[config.Until]() {
			return
		}
		if node.Get("additionalProperties").Type != gjson.False {
			t.Errorf("%s: the schema lets unknown keys pass", path)
		}
		properties := node.Get("properties").Map()
		var keys []string
		for field := range goType.Fields() {
			key := field.Tag.Get("yaml")
			if key != "" && key != "-" {
				keys = append(keys, key)
				compare(path+"."+key, field.Type, properties[key])
			}
		}
		slices.Sort(keys)
		if diff := cmp.Diff(keys, slices.Sorted(maps.Keys(properties))); diff != "" {
			t.Errorf("%s: internal/config (-) and values.schema.json (+) differ:\n%s", path, diff)
		}
	}
	compare("config", reflect.TypeFor[config.Config](), schema.Get("properties.config"))
}

func TestTheChartTakesEveryDefaultAndPattern(t *testing.T) {
	sh := newShell(t, "")
	text := readFile(t, "../../internal/config/defaults.yaml")
	for _, pattern := range append(model.Patterns(), config.Runaway, "*-loop") {
		text += fmt.Sprintf("  - {resource: a, maxPerMinute: 0.5, pattern: %q, name: 7, until: 2027-01-31T18:00:00Z}\n", pattern)
	}
	want, err := config.Load(writeFile(t, sh.home, "direct.yaml", text))
	fixture.Must(t, err)
	got := sh.configFile("config:\n  " + strings.ReplaceAll(text, "\n", "\n  "))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the file (-) and the chart's value (+) load differently:\n%s", diff)
	}
}

func TestTheChartRefusesWhatWouldStopTheNextStart(t *testing.T) {
	sh := newShell(t, "")
	for text, named := range map[string]string{
		`{expectd: []}`:                        "expectd",
		`{thresholds: {fights: {count: 3}}}`:   "fights",
		`{thresholds: {fight: {cuont: 3}}}`:    "cuont",
		`{thresholds: {fight: {count: 1}}}`:    "count",
		`{thresholds: {fight: {within: 10}}}`:  "within",
		`{thresholds: {fight: {within: 1d}}}`:  "within",
		`{thresholds: {fight: {within: 25h}}}`: "fight.within must be from 1s to 24h",
		`{thresholds: {minQuiet: 500ms}}`:      "minQuiet must be from 1s to 24h",
		`{expected: [{resource: a}]}`:          "maxPerMinute",
		`{controllers: [{name: a, teams: b}]}`: "teams",
		`{controllers: [{name: "a*"}]}`:        "name",

		`{expected: [{resource: a, maxPerMinute: 1, controler: b}]}`:      "controler",
		`{expected: [{resource: a, maxPerMinute: 1, pattern: [fought]}]}`: "pattern",
		`{expected: [{resource: a, maxPerMinute: 1, path: []}]}`:          "path",
		`{expected: [{resource: a, maxPerMinute: 1, until: 2027-02-31}]}`: "until",
	} {
		if _, err := config.Load(writeFile(t, sh.home, "config.yaml", text)); err == nil {
			t.Errorf("the exporter takes %s, so the chart should too", text)
		}
		sh.refused(named, "config: "+text, "helm", templateArgs()...)
	}
	sh.configFile(`config: {thresholds: {minSpan: 0s, minQuiet: 1s, fight: {count: 2, within: 23h60m}}}`)
}

func TestOfferedEntriesCanBePastedInARowIntoTheValues(t *testing.T) {
	values := "config:\n  expected:\n"
	for _, controller := range []string{"first", "sa:shop/second"} {
		finding := model.Finding{Pattern: model.TimestampLoop, Controllers: []string{controller}, Paths: []string{`metadata.annotations["a.io/at"]`}}
		finding.Resource = "configmaps"
		values += advice.Entry(&finding, time.Now())
	}
	entries := newShell(t, "").configFile(values).Expected
	expect(t, "controllers", slices.Concat(entries[0].Controller, entries[1].Controller), "first", "sa:shop/second")
}
