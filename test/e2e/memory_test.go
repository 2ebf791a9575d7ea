package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// history waits for count writes to an object, and describes them, oldest first.
func (e exporter) history(name string, count int) (described []string) {
	e.t.Helper()
	fixture.Await(e.t, "writes to "+name, count, func() int {
		writes, err := daemon.Items[model.Write](e.t.Context(), e.Daemon, "writes?limit=1000")
		fixture.Must(e.t, err)
		described = nil
		for _, w := range slices.Backward(writes) {
			if w.Name != name {
				continue
			}
			text := fmt.Sprintf("%s %s", w.Controller, w.Class)
			for _, c := range w.Changes {
				text += " " + c.Path
			}
			described = append(described, text)
		}
		return len(described)
	})
	return described
}

func TestTheFirstWriteToALargeValueIsClassifiedLikeTheSecond(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	text := func(second int) string {
		return fmt.Sprintf(`%s# made %s`, strings.Repeat(`line\n`, 5000), stamp(second))
	}
	create := func(name string) {
		api.Create(fixture.ConfigMaps(ns), fmt.Sprintf(`{"metadata":{"name":%q},"data":{"file":"%s","at":%q}}`, name, text(0), stamp(0)))
	}
	create("listed")
	create("beside")
	e := serve(t, cp.Kubeconfig, "--namespaces="+ns, "--resources=configmaps")
	create("created")
	stamper := api.As("stamper")
	path := fixture.ConfigMaps(ns) + "/"

	for _, name := range []string{"listed", "created"} {
		stamper.Patch(path+name, `{"data":{"file":"%s"}}`, text(1))
		stamper.Patch(path+name, `{"data":{"file":"%s"}}`, text(2))
		fixture.Equal(t, name, []string{"stamper timestamp-only data.file", "stamper timestamp-only data.file"}, e.history(name, 2))
	}
	stamper.Patch(path+"beside", `{"data":{"at":%q}}`, stamp(1))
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
		api.Create(fixture.ConfigMaps(ns), fmt.Sprintf(`{"metadata":{"name":"m%d"},"data":{"at":%q}}`, i, stamp(0)))
	}
	// No cache fits in this, so every object that has not been written is evicted.
	e := exporter{daemon.New(t, daemon.Options{
		Kubeconfig: cp.Kubeconfig, Args: []string{"--namespaces=" + ns, "--resources=configmaps"}, Env: []string{"GOMEMLIMIT=1MiB"},
	}), t}
	e.awaitSum("churn_exporter_objects_given_up", nil, objects)
	page, err := process.Get(t.Context(), http.DefaultClient, e.UIURL+"/coverage")
	fixture.Must(t, err)
	if !strings.Contains(string(page), "Memory is short") {
		t.Error("Coverage does not say that memory is short")
	}

	for second := 1; second <= 3; second++ {
		for i := range objects {
			api.As("stamper").Patch(fmt.Sprintf("%s/m%d", fixture.ConfigMaps(ns), i), `{"data":{"at":%q}}`, stamp(second))
		}
	}
	e.awaitWrites(ns, counts{"configmaps _unknown real/uncompared": objects, "configmaps stamper timestamp-only/timestamp": 2 * objects})
	fixture.Equal(t, "the first write", "_unknown real .", e.history("m0", 3)[0])
}

// stamp is the present, moved on by some seconds so that two stamps differ.
func stamp(seconds int) string {
	return time.Now().Add(time.Duration(seconds) * time.Second).UTC().Format(time.RFC3339)
}

func TestShortOfMemoryATinyObjectOutlastsLargeBusyOnes(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	tiny := api.ConfigMap(ns, "tiny")
	e := exporter{daemon.New(t, daemon.Options{
		Kubeconfig: cp.Kubeconfig, Args: []string{"--namespaces=" + ns, "--resources=configmaps"}, Env: []string{"GOMEMLIMIT=1MiB"},
	}), t}
	api.As("left").Patch(tiny, `{"data":{"side":"left"}}`)
	e.history("tiny", 1)
	// Eviction tells times apart by the second.
	time.Sleep(time.Second)

	// Together they are twice the reserve, and each is written later than the tiny one.
	const large = 16
	for i := range large {
		noise := make([]byte, 384<<10)
		_, _ = rand.Read(noise)
		api.As(marker).Patch(api.ConfigMap(ns, fmt.Sprint("large", i)), `{"data":{"noise":%q}}`, base64.StdEncoding.EncodeToString(noise))
	}
	e.awaitSum("churn_writes_total", daemon.Labels{"namespace": ns}, 1+large)
	fixture.Await(t, "evictions", true, func() bool { return e.sum("churn_exporter_objects_given_up", nil) >= large/4 })

	api.As("right").Patch(tiny, `{"data":{"side":"right"}}`)
	fixture.Equal(t, "the answer to the first write", "right real data.side", e.history("tiny", 2)[1])
}
