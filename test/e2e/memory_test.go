package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"churn-exporter/internal/model"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// history waits for count writes to an object, and spells them oldest first.
func (e exporter) history(name string, count int) (spelled []string) {
	e.t.Helper()
	fixture.Await(e.t, "writes to "+name, count, func() int {
		writes, err := daemon.Items[model.Write](e.t.Context(), e.Daemon, "writes?limit=1000")
		fixture.Must(e.t, err)
		spelled = nil
		for _, w := range slices.Backward(writes) {
			if w.Name != name {
				continue
			}
			text := fmt.Sprintf("%s %s", w.Controller, w.Class)
			for _, c := range w.Changes {
				if text += " " + c.Path; c.OldNotKept {
					text += " was " + string(c.Old)
				}
			}
			spelled = append(spelled, text)
		}
		return len(spelled)
	})
	return spelled
}

const notKept = ` was "(the old value was not kept)"`

func TestALargeValueIsKeptFromItsFirstWriteOn(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	text := func(second int) string {
		return fmt.Sprintf(`%s# made 2026-03-01T10:00:%02dZ`, strings.Repeat(`line\n`, 5000), second)
	}
	create := func(name string) {
		api.Create(fixture.ConfigMaps(ns), fmt.Sprintf(`{"metadata":{"name":%q},"data":{"file":"%s","at":"2026-03-01T10:00:00Z"}}`, name, text(0)))
	}
	create("listed")
	create("beside")
	e := serve(t, cp.Kubeconfig, "--namespaces="+ns, "--resources=configmaps")
	create("created")
	stamper, path := api.As("stamper"), fixture.ConfigMaps(ns)+"/"

	for _, name := range []string{"listed", "created"} {
		stamper.Patch(path+name, `{"data":{"file":"%s"}}`, text(1))
		stamper.Patch(path+name, `{"data":{"file":"%s"}}`, text(2))
		fixture.Equal(t, name, []string{"stamper real data.file" + notKept, "stamper timestamp-only data.file"}, e.history(name, 2))
	}
	stamper.Patch(path+"beside", `{"data":{"at":"2026-03-01T10:00:01Z"}}`)
	stamper.Patch(path+"beside", `{"data":{"file":"%s"}}`, text(1))
	fixture.Equal(t, "a first write that leaves the large value alone",
		[]string{"stamper timestamp-only data.at", "stamper timestamp-only data.file"}, e.history("beside", 2))
}

func TestShortOfMemoryEveryWriteStillCounts(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	const objects = 20
	for i := range objects {
		api.Create(fixture.ConfigMaps(ns), fmt.Sprintf(`{"metadata":{"name":"m%d"},"data":{"at":"2026-03-01T10:00:00Z"}}`, i))
	}
	// No cache fits in this, so all that may be given up is.
	e := exporter{daemon.New(t, daemon.Options{
		Kubeconfig: cp.Kubeconfig, Args: []string{"--namespaces=" + ns, "--resources=configmaps"}, Env: []string{"GOMEMLIMIT=1MiB"},
	}), t}
	e.awaitSum("churn_exporter_objects_given_up", nil, objects)
	page, err := process.Get(t.Context(), http.DefaultClient, e.UIURL+"/coverage")
	if fixture.Must(t, err); !strings.Contains(string(page), "Memory is short") {
		t.Error("Coverage does not say that memory is short")
	}

	for second := 1; second <= 3; second++ {
		for i := range objects {
			api.As("stamper").Patch(fmt.Sprintf("%s/m%d", fixture.ConfigMaps(ns), i), `{"data":{"at":"2026-03-01T10:00:0%dZ"}}`, second)
		}
	}
	e.awaitWrites(ns, counts{"configmaps _unknown real/change": objects, "configmaps stamper timestamp-only/timestamp": 2 * objects})
	fixture.Equal(t, "the first write", "_unknown real ."+notKept, e.history("m0", 3)[0])
}
