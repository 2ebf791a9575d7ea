package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
)

// cluster plays writes to Deployments in the namespace shop, a second apart.
type cluster struct {
	*pipeline.Pipeline
	state   *pipeline.State
	counter counter
	now     time.Time
}

func newCluster(t *testing.T, controllers ...config.Controller) *cluster {
	t.Helper()
	cfg, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	cfg.Controllers = controllers
	c := &cluster{state: pipeline.NewState(cfg, pipeline.StateOptions{}), now: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)}
	c.Pipeline = pipeline.New(c.state, &c.counter, false)
	return c
}

// deployment was made by manager, for a Widget of ownerGroup unless that is empty.
type deployment struct{ name, manager, ownerGroup string }

func (d deployment) at(now time.Time) string {
	owner := ""
	if d.ownerGroup != "" {
		owner = fmt.Sprintf(`{"controller":true,"apiVersion":"%s/v1","kind":"Widget","name":%q,"uid":"owner-%[2]s"}`, d.ownerGroup, d.name)
	}
	return fmt.Sprintf(`{"metadata":{"annotations":{"at":%[1]q},"ownerReferences":[%[2]s],"managedFields":[{"manager":%[3]q,"operation":"Update","time":%[1]q,`+
		`"fieldsV1":{"f:metadata":{"f:annotations":{"f:at":{}},"f:ownerReferences":{}}}}]}}`, now.Format(time.RFC3339), owner, d.manager)
}

func (c *cluster) event(d deployment, by *model.Requester) model.Event {
	c.now = c.now.Add(time.Second)
	object := model.Object{Group: "apps", Resource: "deployments", Kind: "Deployment", Namespace: "shop", Name: d.name, UID: d.name}
	return model.Event{Time: c.now, Object: object, JSON: d.at(c.now), By: by}
}

func (c *cluster) restamp(d deployment, by *model.Requester) string {
	old := d.at(c.now)
	c.Updated(model.Update{Event: c.event(d, by), OldJSON: old})
	return c.counter.last.Controller
}

func (c *cluster) resend(d deployment, by *model.Requester) string {
	c.Dropped(c.event(d, by))
	return c.counter.last.Controller
}

// admitted is a request without a field manager, as admission sees it. The account is NAMESPACE:NAME.
func admitted(account string) *model.Requester {
	user := "system:serviceaccount:" + account
	return &model.Requester{Controller: model.AccountOf(user), User: user, NamedByUser: true}
}

func TestALoopHasOneLabelAndOneIDFromEverySource(t *testing.T) {
	web := deployment{"web", "manager", "example.com"}
	seen := map[string][]string{}
	for source, by := range map[string]*model.Requester{
		"watch":                 nil,
		"admission":             admitted("payments:billing"),
		"admission, for a user": {Controller: model.Person, User: "ann", NamedByUser: true},
		"tap":                   {Controller: "manager"},
		"audit log":             {Controller: "manager", User: "system:serviceaccount:payments:billing"},
	} {
		c := newCluster(t)
		for range 60 {
			c.restamp(web, by)
		}
		for _, f := range c.state.Findings(model.Filter{}) {
			key := fmt.Sprint(f.Controllers, " ", f.ID)
			seen[key] = append(seen[key], source)
		}
	}
	for key, sources := range seen {
		if len(sources) != 5 || !strings.HasPrefix(key, "[manager] ") {
			t.Errorf("only %v give %s", sources, key)
		}
	}
	if len(seen) != 1 {
		t.Errorf("the findings are %v", seen)
	}
}

func TestWhoSentANoOpWithoutAFieldManager(t *testing.T) {
	for _, tc := range []struct{ why, manager, ownerGroup, account, want string }{
		{"the account is named after the manager", "keda", "", "keda:keda-operator", "keda"},
		{"or after the owner's kind", "manager", "example.com", "payments:widget-operator", "manager"},
		{"or after the owner's group", "thv-operator", "toolhive.stacklok.dev", "system:toolhive-operator", "thv-operator"},
		{"or its namespace is, if its name says nothing", "manager", "example.com", "widget-system:controller-manager", "manager"},
		{"Kubernetes' controllers are one program", "keda", "", "kube-system:job-controller", "kube-controller-manager"},
		{"a stranger is not taken for the only manager", "keda", "example.com", "qa:opa", "sa:qa/opa"},
		{"nor for a generic one", "manager", "example.com", "qa:opa", "sa:qa/opa"},
		{"nor is a neighbour in its namespace", "keda", "", "keda:backup", "sa:keda/backup"},
		{"nor a program with a longer name", "manager", "example.com", "payments:widget-backup", "sa:payments/widget-backup"},
		{"whoever installed the object is no operator", "kubectl-create", "example.com", "payments:widget-operator", "sa:payments/widget-operator"},
	} {
		if got := newCluster(t).resend(deployment{"web", tc.manager, tc.ownerGroup}, admitted(tc.account)); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.why, got, tc.want)
		}
	}
}

func TestStoredWritesShowAnAccountsManager(t *testing.T) {
	c := newCluster(t)
	foreign := deployment{"foreign", "installer", ""}
	c.restamp(deployment{"own", "gatekeeper", ""}, admitted("qa:opa"))
	if got := c.resend(foreign, admitted("qa:opa")); got != "gatekeeper" {
		t.Errorf("an account with one manager is %s", got)
	}
	c.restamp(deployment{"other", "reporter", ""}, admitted("qa:opa"))
	if got := c.resend(foreign, admitted("qa:opa")); got != "sa:qa/opa" {
		t.Errorf("an account that two programs share is %s", got)
	}
}

func TestAliasesAreOneLabel(t *testing.T) {
	c := newCluster(t,
		config.Controller{Name: "certs", Aliases: config.Globs{"certs-issuing", "sa:qa/opa"}, Team: "security"},
		config.Controller{Name: "sa:db/operator", DisplayName: "Postgres"},
	)
	labels := []string{
		c.restamp(deployment{"a", "certs-issuing", ""}, nil),
		c.resend(deployment{"b", "installer", ""}, admitted("qa:opa")),
		// A watch would not see this account, so it must not rename the write.
		c.restamp(deployment{"c", "manager", ""}, admitted("db:operator")),
	}
	if !slices.Equal(labels, []string{"certs", "certs", "manager"}) {
		t.Errorf("the labels are %v", labels)
	}
	if found := c.state.Writes(model.Filter{Controller: "certs-issuing"}, 10); len(found) != 2 {
		t.Errorf("an alias finds %d of the program's 2 writes", len(found))
	}
}

// programs lists who has writes, hotspots and findings under a filter, with how many writes.
func (c *cluster) programs(controller string) (activity, hotspots, findings []string) {
	filter := model.Filter{Controller: controller}
	for _, program := range c.state.Activity(filter, c.now, 10).Controllers {
		activity = append(activity, fmt.Sprint(program.Identity, " ", program.Total.Writes()))
	}
	for _, h := range c.state.Hotspots(filter) {
		hotspots = append(hotspots, h.Who().String())
	}
	for _, f := range c.state.Findings(filter) {
		findings = append(findings, fmt.Sprint(f.Identities))
	}
	slices.Sort(activity)
	slices.Sort(hotspots)
	slices.Sort(findings)
	return activity, hotspots, findings
}

func TestOperatorsOfOneNameAreToldApartByGroupAndThenByAccount(t *testing.T) {
	c := newCluster(t)
	db := deployment{"db", "manager", "db.example.com"}
	unowned := deployment{"unowned", "manager", ""}
	for range 40 {
		c.restamp(db, nil)
		c.restamp(deployment{"mq", "manager", "mq.example.com"}, nil)
	}
	expect := func(controller, want string) {
		t.Helper()
		if got := fmt.Sprintln(c.programs(controller)); got != want+"\n" {
			t.Errorf("under %q:\n got %swant %s", controller, got, want)
		}
	}
	const mq = "manager (mq.example.com)"
	expect("manager", "[manager (db.example.com) 40 "+mq+" 40] [manager (db.example.com) "+mq+"] [[manager (db.example.com)] ["+mq+"]]")
	expect("manager@mq.example.com", "["+mq+" 40] ["+mq+"] [["+mq+"]]")

	// Admission is sent one no-op, which shows whose the watch's writes are.
	c.resend(db, admitted("db:db-operator"))
	const account = "manager (sa:db/db-operator)"
	expect("sa:db/db-operator", "["+account+" 41] ["+account+"] [["+account+"]]")

	// Without a group, the next manager may be any.
	c.restamp(unowned, admitted("qa:opa"))
	c.restamp(unowned, nil)
	expect("sa:qa/opa", "[manager (sa:qa/opa) 1] [manager (sa:qa/opa)] []")
}

func TestAPartyWithoutATeamTakesItsNamespaces(t *testing.T) {
	c := newCluster(t)
	cfg, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	shop := func(team string) model.Event {
		return model.Event{Time: c.now, Object: model.Object{Resource: "namespaces", Name: "shop"}, JSON: `{"metadata":{"labels":{"example.com/team":"` + team + `"}}}`}
	}
	c.Listed(shop("checkout"))
	for range 40 {
		c.restamp(deployment{"a", "keda", ""}, nil)
		c.restamp(deployment{"b", "stamper", ""}, nil)
	}
	expect := func(when, want string) {
		t.Helper()
		if _, _, got := c.programs(""); fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", when, got, want)
		}
	}
	expect("without teamLabel", "[[] []]")

	cfg.TeamLabel = "example.com/team"
	cfg.Controllers = []config.Controller{{Name: "keda", Team: "scaling"}}
	c.state.Configure(cfg)
	expect("after a reload", "[[keda (team scaling)] [stamper (team checkout)]]")

	c.Updated(model.Update{Event: shop("payments"), OldJSON: shop("checkout").JSON})
	expect("after a handover", "[[keda (team scaling)] [stamper (team payments)]]")

	c.Deleted(shop("payments"))
	if teams := c.state.NamespaceTeams(); len(teams) != 0 {
		t.Errorf("a deleted namespace keeps its team: %v", teams)
	}
}

func TestAReorderKeepsAnInferredNameOnlyIfItBlamesNobodyInParticular(t *testing.T) {
	for manager, want := range map[string]string{"manager": "manager", "keda": "sa:qa/opa"} {
		list := func(first, second string) string {
			return fmt.Sprintf(`{"metadata":{"managedFields":[{"manager":%q,"operation":"Update","time":"2026-01-01T00:00:00Z",`+
				`"fieldsV1":{"f:spec":{"f:items":{"k:{\"name\":\"a\"}":{},"k:{\"name\":\"b\"}":{}}}}}]},"spec":{"items":[{"name":%q},{"name":%q}]}}`, manager, first, second)
		}
		if w := update(t, list("a", "b"), list("b", "a"), admitted("qa:opa")).last; w.Controller != want {
			t.Errorf("a reorder of %s's list is by %s, want %s", manager, w.Controller, want)
		}
	}
}

func TestAFightKeepsItsIDWhenItsRemoverGainsAName(t *testing.T) {
	labelled := func(labels, fields string) string {
		return `{"metadata":{"labels":{` + labels + `},"managedFields":[{"manager":"installer","operation":"Update","fieldsV1":{"f:spec":{}}}` + fields + `]}}`
	}
	with := labelled(`"tier":"gold"`, `,{"manager":"labeller","operation":"Update","fieldsV1":{"f:metadata":{"f:labels":{"f:tier":{}}}}}`)
	without := labelled("", "")
	fight := func(remover *model.Requester) model.Finding {
		c := newCluster(t)
		write := func(before, after string, by *model.Requester) {
			e := c.event(deployment{name: "web"}, by)
			e.JSON = after
			c.Updated(model.Update{Event: e, OldJSON: before})
		}
		for range 30 {
			write(without, with, nil)
			write(with, without, remover)
		}
		found := c.state.Findings(model.Filter{})
		if len(found) != 1 {
			t.Fatalf("%d findings", len(found))
		}
		return found[0]
	}
	watched := fight(nil)
	named := fight(admitted("qa:opa"))
	if parties := fmt.Sprint(watched.Controllers, named.Controllers); parties != "[_unknown labeller] [labeller sa:qa/opa]" || watched.ID != named.ID {
		t.Errorf("the parties are %s, and the ids %s and %s", parties, watched.ID, named.ID)
	}
}
