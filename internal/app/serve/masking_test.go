package serve

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"churn-exporter/internal/config"
	ui "churn-exporter/internal/http"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/view/metrics"
	"churn-exporter/internal/view/report"
)

// planter hides random tokens in custom resources, anywhere but in labels, images, finalizers and references.
type planter struct {
	*rand.Rand
	tokens []string
}

func (p *planter) pick(choices ...string) string { return choices[p.IntN(len(choices))] }

func (p *planter) token() string {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	alphabet := p.pick(digits+"abcdef", lower, upper, lower+upper, lower+digits, lower+upper+digits+"+/", lower+upper+digits+"-_", digits)
	token := make([]byte, 24+p.IntN(40))
	for i := range token {
		token[i] = alphabet[p.IntN(len(alphabet))]
	}
	p.tokens = append(p.tokens, string(token))
	return string(token)
}

// text is a JSON string with a $ for the token.
func (p *planter) text() string {
	return strconv.Quote(p.pick(
		"$", "$", "npm_$", "https://example.com/hook/$", "https://example.com/?at=5&q=$", "postgres://app:$@db/shop", "--x=$",
		"refused $ after 3 tries, at 2026-03-01T10:00:00Z", "a: 1\nb:\n  c: $\n", `{"a":[1,"$"]}`, `{"$":1}`,
		`[{"op":"add","path":"/a","value":"$"}]`, "a,$,b",
	))
}

// value is JSON with a $ for the token, nested to the given depth.
func (p *planter) value(depth int) string {
	if depth == 0 {
		return p.text()
	}
	inner := p.value(depth - 1)
	field := strconv.Quote(p.pick("note", "url", "value", "id", "type", "reason", "key", "apiKeys", "data", "args", "message", "version"))
	return p.pick(
		"{"+field+":"+inner+"}",
		"{"+field+":"+inner+"}",
		`["a",`+inner+`]`,
		"{"+p.text()+`:{"on":true}}`,
		`[{"name":`+p.text()+`,"on":true},{"name":"b"}]`,
		`[{"name":"a",`+field+":"+inner+"}]",
		`[{"op":"add","path":"/spec/a","value":`+inner+"}]",
	)
}

// versions returns the members of two versions of an object. The token changes, or goes, or stays beside a change.
func (p *planter) versions() [2]string {
	template := p.value(p.IntN(4))
	first := strings.ReplaceAll(template, "$", p.token())
	second := p.pick(
		strings.ReplaceAll(template, "$", p.token()),
		strings.NewReplacer("true", "false", " 3 ", " 4 ", "1", "2", `"a"`, `"c"`).Replace(strings.ReplaceAll(template, "$", "\x00")),
		"null",
	)
	second = strings.ReplaceAll(second, "\x00", p.tokens[len(p.tokens)-2])
	top := p.pick(`"spec":{"a":%s}`, `"status":{"a":%s}`, `"status":{"conditions":[{"type":"Ready","message":%s}]}`)
	return [2]string{fmt.Sprintf(top, first), fmt.Sprintf(top, second)}
}

var planted = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// fight has two managers take each object back and forth between its versions, so that the values also reach findings.
func fight(sink *pipeline.Pipeline, objects [][2]string) {
	version := func(object, turn int) string {
		return fmt.Sprintf(`{"metadata":{"namespace":"n%d","name":"w","managedFields":[{"manager":%q,"operation":"Update","time":%q}]},%s}`,
			object, []string{"argocd-controller", "operator"}[turn%2], planted.Add(time.Duration(turn)*3*time.Second).Format(time.RFC3339), objects[object][turn%2])
	}
	for turn := 1; turn <= 16; turn++ {
		for i := range objects {
			object := model.Object{Group: "a.example.com", Resource: "widgets", Kind: "Widget", Namespace: fmt.Sprint("n", i), Name: "w", UID: strconv.Itoa(i)}
			event := model.Event{Time: planted.Add(time.Duration(turn) * 3 * time.Second), Object: object, JSON: version(i, turn)}
			sink.Updated(model.Update{Event: event, OldJSON: version(i, turn-1)})
		}
	}
}

// outputs returns all that the exporter and its reports say about the objects.
func outputs(t *testing.T, objects [][2]string, showValues bool) map[string]string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	get := func(handler http.Handler, path string) string {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		// Highlighting could split a token with tags.
		return reply.Body.String() + htmlTag.ReplaceAllString(reply.Body.String(), "")
	}
	cfg, err := config.Load("")
	must(err)
	now := func() time.Time { return planted.Add(time.Minute) }

	var log strings.Builder
	state := pipeline.NewState(cfg, pipeline.StateOptions{Changed: func(f model.Finding) { newFindingLog(zerolog.New(&log), Options{}).changed(f) }})
	registry := prometheus.NewRegistry()
	counters, err := metrics.New(registry, metrics.Options{MaxSeries: 10000, IdleAfter: time.Hour, Now: now})
	must(err)
	registry.MustRegister(metrics.NewFindings(state))
	fight(pipeline.New(state, counters, showValues), objects)

	all := map[string]string{"the log": log.String(), "/metrics": get(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), "/metrics")}
	site := ui.New(ui.Options{State: state, Coverage: func() []model.Coverage { return nil }, Ready: func() bool { return true }, Now: now})
	for _, path := range []string{"/", "/writes", "/api/v1/writes", "/api/v1/findings"} {
		all[path] = get(site, path)
	}
	for _, format := range report.Formats() {
		var text strings.Builder
		printed := report.New(&text, format, true)
		fight(pipeline.New(pipeline.NewState(cfg, pipeline.StateOptions{}), printed, showValues), objects)
		must(printed.Finish(state.Raised(), nil, nil))
		all[string(format)] = text.String()
	}
	return all
}

var htmlTag = regexp.MustCompile(`<[^>]*>`)

// findToken looks for a part of each token, since long values are cut short.
func findToken(text string, tokens []string) (surroundings string, found bool) {
	for _, token := range tokens {
		if at := strings.Index(text, token[:12]); at >= 0 {
			return text[max(0, at-200):min(len(text), at+100)], true
		}
	}
	return "", false
}

func TestARandomTokenIsInNoOutput(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		p := &planter{Rand: rand.New(rand.NewPCG(seed, 0))}
		objects := make([][2]string, 40)
		for i := range objects {
			objects[i] = p.versions()
		}
		for where, text := range outputs(t, objects, false) {
			if surroundings, found := findToken(text, p.tokens); found {
				t.Errorf("seed %d: %s holds a token: %s", seed, where, surroundings)
			}
		}
		if seed > 0 {
			continue
		}
		// The control: unmasked, tokens do reach each output, and the search finds them there.
		for where, text := range outputs(t, objects, true) {
			if _, found := findToken(text, p.tokens); !found {
				t.Errorf("%s holds no token even with --show-values", where)
			}
		}
	}
}
