package finding_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
)

// scene plays writes through the real pipeline on a clock of its own.
type scene struct {
	*pipeline.State
	sink     *pipeline.Pipeline
	now      time.Time
	resource string
	objects  map[string]string
	uids     map[string]string
	log      []string
	evicted  map[pipeline.Store]int
}

const (
	second = time.Second
	minute = time.Minute
	kcm    = "kube-controller-manager"
)

// pick gives a scene its one detail that differs.
func pick[T any](loud bool, ifQuiet, ifLoud T) T {
	if loud {
		return ifLoud
	}
	return ifQuiet
}

func newScene(tb testing.TB) *scene { return newSceneWith(tb, "", true) }

func load(tb testing.TB, yaml string) config.Config {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		tb.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		tb.Fatal(err)
	}
	return cfg
}

// newSceneWith takes the text of a --config file, and whether hotspots cover the whole scene.
func newSceneWith(tb testing.TB, yaml string, whole bool) *scene {
	tb.Helper()
	s := &scene{now: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC), resource: "things.example.com", objects: map[string]string{}, uids: map[string]string{}, evicted: map[pipeline.Store]int{}}
	s.State = pipeline.NewState(load(tb, yaml), pipeline.StateOptions{
		Whole:   whole,
		Changed: func(f model.Finding) { s.log = append(s.log, pick(f.Open, "cleared", "opened")) },
		Evicted: func(from pipeline.Store) { s.evicted[from]++ },
	})
	s.sink = pipeline.New(s.State, pipeline.Discard{}, false)
	return s
}

// event takes a name, or namespace/name. The name is the uid too, unless live has given it one.
func (s *scene) event(controller, name, json string) model.Event {
	resource, group, _ := strings.Cut(s.resource, ".")
	e := model.Event{Time: s.now, Object: model.Object{Group: group, Resource: resource, Kind: "Thing", Namespace: "shop", Name: name, UID: cmp.Or(s.uids[name], name)}, JSON: json}
	if resource == "leases" {
		e.Kind = "Lease"
	}
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		e.Namespace = namespace
		e.Name = name
	}
	if controller != model.Unknown {
		e.By = &model.Requester{Controller: controller, User: controller, NamedByUser: model.IsAccount(controller)}
	}
	return e
}

func (s *scene) write(controller, name, format string, args ...any) {
	before := s.objects[name]
	after := fmt.Sprintf(format, args...)
	s.objects[name] = after
	if before == "" {
		before = "{}"
	}
	s.sink.Updated(model.Update{Event: s.event(controller, name, after), OldJSON: before})
}

func (s *scene) writeAs(controller, user string, value int) {
	e := s.event(controller, "x", fmt.Sprintf(`{"spec":{"v":"v%d"}}`, value))
	e.By.User = user
	s.sink.Updated(model.Update{Event: e, OldJSON: cmp.Or(s.objects["x"], "{}")})
	s.objects["x"] = e.JSON
}

// installed is the managedFields of an object that another program has made, and so may write to again.
const installed = `"managedFields":[{"manager":"installer","operation":"Update","fieldsV1":{"f:spec":{}}}]`

// stripped has a controller write some metadata every five minutes, and an untraced writer remove it.
func (s *scene) stripped(controller, metadata string, after time.Duration) {
	s.repeat(7, 5*minute, func(int) {
		s.write(controller, "x", `{"metadata":{%s,%s}}`, metadata, installed)
		s.wait(after)
		s.write(model.Unknown, "x", `{"metadata":{%s}}`, installed)
	})
}

func (s *scene) query(controller, verb, name string, sender int) {
	e := s.event(controller, name, "")
	s.sink.Queried(model.Query{Time: e.Time, Object: e.Object, By: *e.By, Verb: verb, Sender: uint64(sender)})
}

func (s *scene) stamp(controller, name string) {
	s.write(controller, name, `{"status":{"at":%q}}`, s.now.Format(time.RFC3339Nano))
}

func (s *scene) create(controller, name, spec string) model.Event {
	s.uids[name] = "uid-" + name
	e := s.event(controller, name, "{"+owned+`,"spec":`+spec+`}`)
	s.sink.Created(e)
	return e
}

// live creates an object with a uid that was never used, lets during act on it, and deletes it.
func (s *scene) live(creator, deleter, name, json string, during func(uid string)) {
	s.uids[name] = fmt.Sprint(name, s.now.UnixNano())
	s.objects[name] = json
	s.sink.Created(s.event(creator, name, json))
	if during != nil {
		during(s.uids[name])
	}
	s.sink.Deleted(s.event(deleter, name, json))
}

func (s *scene) drop(controller, name string) { s.sink.Dropped(s.event(controller, name, "")) }

func (s *scene) refuse(controller, name, status string) {
	s.sink.Refused(model.Refusal{Event: s.event(controller, name, ""), Status: status})
}

// member creates an object that later writes can change.
func (s *scene) member(creator, name, format string, args ...any) {
	s.uids[name] = fmt.Sprint(name, s.now.UnixNano())
	s.objects[name] = fmt.Sprintf(format, args...)
	s.sink.Created(s.event(creator, name, s.objects[name]))
}

// report gives a member a status.
func (s *scene) report(controller, name, status string) {
	body, _, _ := strings.Cut(strings.TrimSuffix(s.objects[name], "}"), `,"status":`)
	s.write(controller, name, `%s,"status":%s}`, body, status)
}

func (s *scene) remove(deleter, name string) { s.sink.Deleted(s.event(deleter, name, s.objects[name])) }

// owned is the metadata of a dependent of the object "o".
const owned = `"metadata":{"ownerReferences":[{"controller":true,"kind":"Owner","name":"o","uid":"o"}]}`

// owner tells of "o" as a first list does.
func (s *scene) owner(spec string) {
	s.sink.Listed(model.Event{Object: model.Object{Group: "example.com", UID: "o"}, JSON: `{"spec":` + spec + `}`})
}

// template writes a workload whose pod template has one annotation.
func (s *scene) template(controller, image, note string) {
	s.write(controller, "x", `{"spec":{"template":{"metadata":{"annotations":{"a":%q}},"spec":{"containers":[{"name":"c","image":%q}]}}}}`, note, image)
}

// jitter is a pause from one to five times unit, in no steady order.
func jitter(i int, unit time.Duration) time.Duration {
	return unit / 2 * time.Duration([]int{2, 7, 3, 10, 5, 2, 8, 4, 3, 9, 6}[i%11])
}

func (s *scene) wait(d time.Duration) {
	s.now = s.now.Add(d)
	s.Advance(s.now)
}

func (s *scene) repeat(times int, every time.Duration, act func(i int)) {
	for i := range times {
		act(i)
		s.wait(every)
	}
}

// raised lists each finding as "pattern by controllers", with "(info)" after one that is no warning.
func (s *scene) raised() string {
	var all []string
	for _, f := range s.Raised() {
		all = append(all, fmt.Sprintf("%s by %s%s", f.Pattern, strings.Join(f.Controllers, "+"), pick(f.Severity == model.Info, "", " (info)")))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}
