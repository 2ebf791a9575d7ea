package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// managersLog has one client called manager for each account, which repeats an identical write on an object of its own.
func managersLog(accounts ...string) string {
	var log strings.Builder
	for second := range 120 {
		for i, account := range accounts {
			at := time.Date(2026, 3, 1, 10, 0, second, i*1e6, time.UTC).Format("2006-01-02T15:04:05.000000Z")
			fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"%d-%d","stage":"ResponseComplete","verb":"patch",`+
				`"requestURI":"/api/v1/namespaces/shop/configmaps/c%[2]d","user":{"username":"system:serviceaccount:%s"},"userAgent":"manager/v0.0.0",`+
				`"objectRef":{"resource":"configmaps","namespace":"shop","name":"c%[2]d","apiVersion":"v1"},"responseStatus":{"code":200},`+
				`"responseObject":{"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"c%[2]d","namespace":"shop","uid":"u%[2]d","resourceVersion":"%[2]d1"}},`+
				`"requestReceivedTimestamp":%[4]q,"stageTimestamp":%[4]q}`+"\n", second, i+1, account, at)
		}
	}
	return log.String()
}

func TestOperatorsOfOneNameAreToldApartByTheirAccounts(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(config, []byte("controllers: [{name: 'sa:db/operator', displayName: Postgres, team: data}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	two := managersLog("db:operator", "mq:operator")
	for _, c := range []struct{ log, query, want string }{
		{two, "findings.#.controllers", `[["manager"],["manager"]]`},
		{two, `findings.#(examples.0=="c1").identities.#.[account,team]`, `[["sa:db/operator","data"]]`},
		{two, `findings.#(examples.0=="c2").identities.#.[account,team]`, `[["sa:mq/operator"]]`},
		{two, "hotspots.#.[identity.account,findings.#]", `[["sa:db/operator",1],["sa:mq/operator",1]]`},
		// One account is one bug.
		{managersLog("db:operator", "db:operator"), "[findings.#.objects,hotspots.#]", `[[2],1]`},
	} {
		if got := gjson.Get(execute(t, c.log, "analyze", "-", "-o", "json", "--config", config).stdout, c.query+"|@ugly").Raw; got != c.want {
			t.Errorf("%s is %s, want %s", c.query, got, c.want)
		}
	}
	report := execute(t, two, "analyze", "-", "--config", config).stdout
	for _, name := range []string{"Postgres (manager, sa:db/operator; team data)", "manager (sa:mq/operator)"} {
		if strings.Count(report, name) != 3 {
			t.Errorf("%s should be in its finding, its hotspot and the totals:\n%s", name, report)
		}
	}
}

func TestMistakesInControllers(t *testing.T) {
	for text, want := range map[string]string{
		"[{team: a}]":                          "needs a name",
		"[{name: 'keda*'}]":                    "is a glob",
		"[{name: 'sa:keda'}]":                  "sa:NAMESPACE/NAME",
		"[{name: _unknown}]":                   "not one program",
		"[{name: a}, {name: b, aliases: [a]}]": "in controllers[0] too",
		"[{name: a, owner: b}]":                `unknown key "owner"`,
		"{keda: {team: a}}":                    "as a list of entries",
	} {
		config := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(config, []byte("controllers: "+text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := execute(t, "", "analyze", "-", "--config", config); got.code != exitError || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: exit %d, %s", text, got.code, got.stderr)
		}
	}
}
