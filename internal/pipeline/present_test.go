package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

func TestTheChangeThatDecidedTheClassComesFirst(t *testing.T) {
	object := func(stamp, label, phase string) string {
		item := fmt.Sprintf(`{"t":"%s at 2026-03-01T10:00:%sZ"},`, strings.Repeat("x", 500), stamp)
		return fmt.Sprintf(`{"metadata":{"labels":{"a":%q}},"status":{"a":[%s{}],"phase":%q}}`, label, strings.Repeat(item, 200), phase)
	}
	long := strings.Repeat("y", 500)
	w := update(t, object("00", "a", long+"1"), object("01", "b", long+"2"), nil).last
	if first := w.Changes[0]; first.Path != "status.phase" || first.Class != w.Class || first.Clipped || w.Changes[1].Class != model.MetadataOnly {
		t.Errorf("a %s write begins with %+v and %+v", w.Class, first, w.Changes[1])
	}
	if len(w.Changes)+w.ChangesOmitted != 202 {
		t.Errorf("%d changes and %d omitted", len(w.Changes), w.ChangesOmitted)
	}
}

func TestTheKeysOfALongReorderAreMasked(t *testing.T) {
	item := func(name string) string { return `{"name":"` + name + `","v":` + longList + `}` }
	a := item("https://app:hunter2@git")
	b := item("b")
	c := update(t, `{"l":[`+a+","+b+`]}`, `{"l":[`+b+","+a+`]}`, nil).last.Changes[0]
	if want := `["name=b","name=\"•••#1\""]`; string(c.New) != want || !c.Masked {
		t.Errorf("got %s, want %s", c.New, want)
	}
}

func TestALongReorderWithoutKeysIsShownByWhatTellsItsItemsApart(t *testing.T) {
	item := func(path string) string { return `{"v":` + longList + `,"path":"` + path + `"}` }
	c := update(t, `{"l":[`+item("a")+","+item("b")+`]}`, `{"l":[`+item("b")+","+item("a")+`]}`, nil).last.Changes[0]
	if want := `["path=b","path=a"]`; string(c.New) != want || !c.Clipped {
		t.Errorf("got %s, want %s", c.New, want)
	}
}
