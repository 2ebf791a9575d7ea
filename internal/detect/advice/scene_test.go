package advice_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
)

// scene plays writes through the real pipeline, since advice is only as good as what reaches it.
type scene struct {
	*pipeline.State
	t       *testing.T
	sink    *pipeline.Pipeline
	group   string
	now     time.Time
	objects map[string]string
}

const argo = "argocd-controller"

func newScene(t *testing.T) *scene {
	t.Helper()
	cfg, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	s := &scene{State: pipeline.NewState(cfg, pipeline.StateOptions{}), t: t, group: "apps", now: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC), objects: map[string]string{}}
	s.sink = pipeline.New(s.State, pipeline.Discard{}, false)
	return s
}

func (s *scene) write(controller, name, json string) {
	if before := s.objects[name]; before != "" {
		object := model.Object{Group: s.group, Resource: "deployments", Kind: "Deployment", Namespace: "shop", Name: name, UID: name}
		s.sink.Updated(model.Update{Event: model.Event{Time: s.now, Object: object, JSON: json, By: &model.Requester{Controller: controller}}, OldJSON: before})
	}
	s.objects[name] = json
}

// fight has two parties take turns for two minutes. In a version, ROUND stands for the round's number and NOW for the time.
func (s *scene) fight(first, its, second, theirs string, names ...string) *scene {
	for round := range 30 {
		for _, turn := range [][2]string{{first, its}, {second, theirs}} {
			s.now = s.now.Add(2 * time.Second)
			for _, name := range names {
				s.write(turn[0], name, strings.NewReplacer("ROUND", fmt.Sprint(round), "NOW", s.now.Format(time.RFC3339)).Replace(turn[1]))
			}
		}
	}
	return s
}

// advice is that of the only finding, as it is now.
func (s *scene) advice() (steps string, snippets []model.Snippet) {
	s.t.Helper()
	found := s.Findings(model.Filter{})
	if len(found) != 1 {
		s.t.Fatalf("%d findings, want 1", len(found))
	}
	return strings.Join(found[0].Advice.Steps, "\n"), found[0].Advice.Snippets
}

func pod(spec string) string { return `{"spec":{"template":{"spec":{` + spec + `}}}}` }

// app is a workload whose first container has more members. The second has the same variables as many a first.
func app(members string) string {
	return pod(`"containers":[{"name":"app","image":"app:1"` + members + `},{"name":"log","image":"log:1","env":[{"name":"B","value":"2"}]}]`)
}

const varA, varB, varC = `{"name":"A","value":"1"}`, `{"name":"B","value":"2"}`, `{"name":"C","value":"3"}`

func env(variables ...string) string { return app(`,"env":[` + strings.Join(variables, ",") + `]`) }
