package pipeline_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unsafe"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
)

type counter struct {
	last *model.Write
	shed int
}

func (c *counter) Write(w *model.Write)   { c.last = w }
func (c *counter) Created(model.Creation) {}
func (c *counter) Deleted(model.Object)   {}
func (c *counter) Shed(model.ShedReason)  { c.shed++ }

func update(t *testing.T, before, after string, by *model.Requester) *counter {
	t.Helper()
	return updateShowing(t, before, after, by, false)
}

func updateShowing(t *testing.T, before, after string, by *model.Requester, showValues bool) *counter {
	t.Helper()
	cfg, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	c := &counter{}
	pipeline.New(pipeline.NewState(cfg, pipeline.StateOptions{}), c, showValues).Updated(model.Update{Event: model.Event{JSON: after, By: by}, OldJSON: before})
	return c
}

func TestALongValueIsClippedAroundItsDifference(t *testing.T) {
	long := func(middle string) string {
		return `{"spec":{"a":"` + strings.Repeat("é", 4000) + middle + strings.Repeat("z", 4000) + `"}}`
	}
	c := updateShowing(t, long("OLD"), long("NEW"), nil, true).last.Changes[0]
	if !c.Clipped || len(c.New) > 2100 || !json.Valid(c.New) || !strings.Contains(string(c.Old), "éOLDz") || !strings.Contains(string(c.New), "éNEWz") {
		t.Errorf("got %+v", c)
	}
}

// longList is long, and harmless.
var longList = "[" + strings.Repeat("1,", 1500) + "1]"

func TestALongReorderIsShownByItsKeys(t *testing.T) {
	item := func(name string) string { return `{"name":"` + name + `","v":` + longList + `}` }
	c := update(t, `{"l":[`+item("a")+","+item("b")+`]}`, `{"l":[`+item("b")+","+item("a")+`]}`, nil).last.Changes[0]
	if string(c.Old) != `["name=a","name=b"]` || string(c.New) != `["name=b","name=a"]` {
		t.Errorf("got %s and %s", c.Old, c.New)
	}
}

func TestWhatIsKeptOfAHugeWriteIsSmall(t *testing.T) {
	huge := func(value string) string {
		members := make([]string, 200)
		for i := range members {
			members[i] = fmt.Sprintf(`"%s%d":%q`, strings.Repeat("k", 3000), i, strings.Repeat(value, 3000))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	w := update(t, huge("a"), huge("b"), &model.Requester{Controller: strings.Repeat("é", 5000) + "\xff"}).last
	if text, err := json.Marshal(w); err != nil || len(text) > 48<<10 || len(w.Changes)+w.ChangesOmitted != 200 || w.Changes[0].Path == w.Changes[1].Path {
		t.Errorf("%d bytes, %d changes, %d omitted, %v", len(text), len(w.Changes), w.ChangesOmitted, err)
	}
}

func TestTooDeepAnObjectIsShed(t *testing.T) {
	if c := update(t, `{}`, strings.Repeat("[", 300)+strings.Repeat("]", 300), nil); c.shed != 1 || c.last != nil {
		t.Errorf("got %+v", c)
	}
}

func TestAWriterKnownByItsRequestDoesNotOverwriteItself(t *testing.T) {
	labelled := func(value string) string {
		return `{"metadata":{"labels":{"a":"` + value + `"},"managedFields":[{"manager":"operator","fieldsV1":{"f:metadata":{"f:labels":{"f:a":{}}}}}]}}`
	}
	w := update(t, labelled("x"), labelled("y"), &model.Requester{Controller: "sa:shop/operator", User: "u"}).last
	if w.Controller != "sa:shop/operator" || w.Evidence != model.ByRequest || w.User != "u" || w.Overwrote != nil {
		t.Errorf("got %+v", w)
	}
}

// The informers reuse an update's memory as soon as the sink returns.
func TestNothingKeptSharesMemoryWithAnUpdate(t *testing.T) {
	version := func(n int) []byte {
		webhook := `{"name":"hook"}`
		manager := `{"manager":"creator"}`
		if n%2 == 1 {
			webhook = `{"name":"hook","ca":"x"}`
			manager += `,{"manager":"argocd-controller","fieldsV1":{"f:metadata":{"f:labels":{"f:a":{}}}}}`
		}
		return fmt.Appendf(nil, `{"metadata":{"labels":{"a":"%d"},"managedFields":[%s],"ownerReferences":[{"controller":true,"kind":"K","name":"owner"}]},"webhooks":[%s]}`,
			n%2, manager, webhook)
	}
	play := func(afterwards func([]byte)) string {
		cfg, err := config.Load("")
		if err != nil {
			t.Fatal(err)
		}
		state := pipeline.NewState(cfg, pipeline.StateOptions{})
		sink := pipeline.New(state, &counter{}, false)
		for n := range 10 {
			before := version(n)
			after := version(n + 1)
			sink.Updated(model.Update{
				Event:   model.Event{Time: time.Unix(int64(10*n+1), 0), JSON: unsafe.String(&after[0], len(after))},
				OldJSON: unsafe.String(&before[0], len(before)),
			})
			afterwards(before)
			afterwards(after)
		}
		kept, err := json.Marshal([]any{state.Raised(), state.Writes(model.Filter{}, 10)})
		if err != nil {
			t.Fatal(err)
		}
		return string(kept)
	}
	want := play(func([]byte) {})
	got := play(func(b []byte) { clear(b) })
	if got != want || !strings.Contains(want, "jqPathExpressions") || !strings.Contains(want, `"overwrote"`) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
