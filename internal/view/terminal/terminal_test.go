package terminal

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"testing"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/client"
)

// exporter answers the API's routes with fixed values. It ends the watch once its batches have been read.
type exporter struct {
	status   model.Status
	findings []model.Finding
	hotspots []model.Hotspot
	batches  []model.Batch
	stop     func()
}

func (e *exporter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	encoder := json.NewEncoder(w)
	switch path.Base(r.URL.Path) {
	case "status":
		_ = encoder.Encode(e.status)
	case "findings":
		_ = encoder.Encode(map[string][]model.Finding{"items": e.findings})
	case "hotspots":
		_ = encoder.Encode(map[string][]model.Hotspot{"items": e.hotspots})
	case "feed":
		if len(e.batches) == 0 {
			e.stop()
			return
		}
		_ = encoder.Encode(e.batches[0])
		e.batches = e.batches[1:]
	}
}

// output returns all that a command printed, and then its error.
func (e *exporter) output(t *testing.T, filter model.Filter, command func(*View, context.Context) error) string {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	e.stop = stop
	var out strings.Builder
	err := command(&View{Client: client.Local("the exporter", e), Filter: filter, Out: &out, Messages: &out}, ctx)
	if err != nil {
		out.WriteString("error: " + err.Error())
	}
	return out.String()
}

func statusOf(states ...model.State) model.Status {
	status := model.Status{Ready: true, Admission: true, ReachSeconds: map[string]int{"pods": 3600}, Resources: []model.ResourceStatus{}}
	for i, state := range states {
		status.Resources = append(status.Resources, model.ResourceStatus{Name: []string{"pods", "services"}[i], Namespaced: true, State: state})
	}
	return status
}

func TestTopNeverPassesAnUnwatchedClusterForAQuietOne(t *testing.T) {
	young := statusOf(model.Watching)
	young.ReachSeconds["pods"] = 30
	excluded := statusOf(model.Watching)
	excluded.NamespaceExcluded = true
	refused := statusOf(model.Watching)
	refused.ConfigError = "line 7"
	accepted := model.Hotspot{Controller: "stamper", Accepted: true, NotRaised: "It is accepted."}
	finding := model.Finding{Summary: "It loops.", Advice: model.Advice{Steps: []string{"Stop."}}}
	hint := model.Hotspot{Controller: "counter", LooksLike: model.Growth, Advice: model.Advice{Steps: []string{"Trim it.", "Later."}}}
	for _, tc := range []struct {
		why         string
		exporter    exporter
		want, never string
	}{
		{"all is watched", exporter{status: statusOf(model.Watching)}, "FINDINGS: 0 open", "warning"},
		{"but not for long", exporter{status: young}, "warning: Only 30s have been seen", "error"},
		{"one watch fails", exporter{status: statusOf(model.Watching, model.Failing)}, "warning: Not watched: services (failing).", "error"},
		{"all are forbidden", exporter{status: statusOf(model.Forbidden)}, "name one with -n", "FINDINGS"},
		{"nothing is selected", exporter{status: statusOf()}, "error: the exporter watches nothing", "FINDINGS"},
		{"the namespace is left out", exporter{status: excluded}, "does not watch the namespace", "FINDINGS"},
		{"findings outlast the watches", exporter{status: statusOf(model.Failing), findings: []model.Finding{finding}}, "It loops.", "error"},
		{"the config was refused", exporter{status: refused}, "line 7", "error"},
		{"a loop is accepted", exporter{status: statusOf(model.Watching), hotspots: []model.Hotspot{accepted}}, "It is accepted.", "error"},
		{"a hint has the first step of its advice", exporter{status: statusOf(model.Watching), hotspots: []model.Hotspot{hint}}, "Trim it.", "Later."},
	} {
		got := tc.exporter.output(t, model.Filter{}, func(v *View, ctx context.Context) error { return v.TopOnce(ctx, 0) })
		if !strings.Contains(got, tc.want) || strings.Contains(got, tc.never) {
			t.Errorf("%s: want %q and never %q in:\n%s", tc.why, tc.want, tc.never, got)
		}
	}
}

func TestWatchSaysWhenWritesAreMissing(t *testing.T) {
	deletion := model.Entry{Verb: model.VerbDelete, Write: &model.Write{Object: model.Object{Kind: "Pod", Name: "web\x1b"}}}
	for _, tc := range []struct {
		why         string
		status      model.Status
		batch       model.Batch
		want, never string
	}{
		{"none is missing", statusOf(model.Watching), model.Batch{Items: []model.Entry{deletion}}, `Pod web\x1b`, "warning"},
		{"the reader fell behind", statusOf(model.Watching), model.Batch{Missed: 7}, "warning: 7 writes are missing", "error"},
		{"the exporter restarted", statusOf(model.Watching), model.Batch{Reset: true}, "warning: the exporter restarted", "error"},
		{"the name means nothing", statusOf(), model.Batch{}, `watches no resource called "po"`, "Watching"},
		{"the name means two", statusOf(model.Watching, model.Watching), model.Batch{}, "stands for pods, services", "Watching"},
	} {
		e := exporter{status: tc.status, batches: []model.Batch{{Cursor: "start"}, tc.batch}}
		got := e.output(t, model.Filter{Resource: "po"}, (*View).Watch)
		if !strings.Contains(got, tc.want) || strings.Contains(got, tc.never) {
			t.Errorf("%s: want %q and never %q in:\n%s", tc.why, tc.want, tc.never, got)
		}
	}
}
