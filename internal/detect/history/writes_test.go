package history

import (
	"fmt"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestAQuietObjectsLastWritesOutliveAStorm(t *testing.T) {
	for name, storm := range map[string]func(i int) (controller, object string){
		"by its own writer":            func(int) (string, string) { return "a", "busy" },
		"by its own writer, very wide": func(i int) (string, string) { return "a", fmt.Sprint("busy", i%5000) },
		"by another, very wide":        func(i int) (string, string) { return "b", fmt.Sprint("busy", i) },
		"by many writers":              func(i int) (string, string) { return fmt.Sprint("b", i%200), fmt.Sprint("busy", i%200) },
	} {
		h := NewWrites(func() {})
		now := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
		write := func(controller, object, version string) {
			now = now.Add(50 * time.Millisecond)
			h.Add(&model.Write{Time: now, Object: model.Object{Resource: "configmaps", Name: object}, Controller: controller, ResourceVersion: version})
		}
		versions := func() (all string) {
			for _, w := range h.Recent(model.Filter{Name: "quiet"}, 100) {
				all += w.ResourceVersion
			}
			return all
		}
		for i := range 7 {
			write("a", "quiet", fmt.Sprint(i))
		}
		if got := versions(); got != "6543210" {
			t.Errorf("%s: before it, the writes are %q", name, got)
		}
		for i := range 20000 {
			controller, object := storm(i)
			write(controller, object, "")
		}
		if got := versions(); len(got) < writesPerObject || got[:writesPerObject] != "65432" || h.latest.objects.Len() > maxObjects {
			t.Errorf("%s: after it, the writes are %q, among %d objects", name, got, h.latest.objects.Len())
		}
	}
}

func TestAnObjectKeepsFewerWritesIfTheyAreLarge(t *testing.T) {
	h := NewWrites(func() {})
	for range 10 {
		h.Add(&model.Write{Changes: []model.Change{{New: make([]byte, bytesPerObject/2)}}})
	}
	if kept, _ := h.latest.objects.Get(objectKey(&model.Write{})); len(*kept) != 2 {
		t.Errorf("%d writes are kept", len(*kept))
	}
}
