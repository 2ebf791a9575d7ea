package latest

import (
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

func event(name, json string) model.Event {
	return model.Event{Object: model.Object{Resource: "pods", Name: name}, JSON: json}
}

func TestStore(t *testing.T) {
	for _, test := range []struct {
		name string
		// steps are "put NAME", "get NAME" or "remove NAME", in a store with room for two objects.
		steps       []string
		want        string
		wantEvicted int
	}{
		{"two fit", []string{"put a", "put b"}, "ab", 0},
		{"a third evicts the least recently seen", []string{"put a", "put b", "put c"}, "bc", 1},
		{"a read counts as seen", []string{"put a", "put b", "get a", "put c"}, "ac", 1},
		{"a new version takes no more room", []string{"put a", "put b", "put b", "put b"}, "ab", 0},
		{"a removal makes room", []string{"put a", "put b", "remove b", "put c"}, "ac", 0},
	} {
		store := NewStore[struct{}](2*entryBytes + 100)
		for _, step := range test.steps {
			verb, name, _ := strings.Cut(step, " ")
			e := event(name, "{}")
			switch verb {
			case "put":
				store.Put(e)
			case "get":
				store.Get(e.Object)
			case "remove":
				store.Remove(e.Object)
			}
		}
		var got string
		for _, v := range store.All() {
			got += v.Name
		}
		if got != test.want || store.Evicted() != test.wantEvicted {
			t.Errorf("%s: holds %q and evicted %d, want %q and %d", test.name, got, store.Evicted(), test.want, test.wantEvicted)
		}
	}
}

func TestBodiesSurviveTheSharedBuffers(t *testing.T) {
	bodies := map[string]string{"none": "", "short": `{"a":1}`, "long": `{"a":"` + strings.Repeat("xyz", 50_000) + `"}`}
	store := NewStore[struct{}](1 << 20)
	for name, json := range bodies {
		store.Put(event(name, json))
	}
	for name, json := range bodies {
		v := store.Get(event(name, "").Object)
		if v.JSON() != json || v.HasBody() != (json != "") {
			t.Errorf("%s: got %.40q", name, v.JSON())
		}
	}
}
