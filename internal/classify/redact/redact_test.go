package redact_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

func TestSecretValuesAreHashedWithAKey(t *testing.T) {
	const secret = `{"metadata":{"name":"db","annotations":{"copy":"hunter2"}},"data":{"password":"hunter2"},"stringData":"hunter2","type":"Opaque"}`
	hasher := redact.NewHasher()
	got := hasher.Secret(secret)
	if _, err := rawjson.Parse(got); err != nil || strings.Contains(got, "hunter2") || !strings.Contains(got, `"password":"hmac:`) || !strings.Contains(got, `"name":"db"`) {
		t.Errorf("got %s, %v", got, err)
	}
	if hasher.Secret(secret) != got || hasher.Secret(strings.ReplaceAll(secret, "hunter2", "hunter3")) == got {
		t.Error("hashes do not follow the values")
	}
	if redact.NewHasher().Secret(secret) == got {
		t.Error("two processes give one hash, so it can be guessed")
	}
}

// shown masks the differences between two objects.
func shown(t *testing.T, before, after string) string {
	t.Helper()
	a, errA := rawjson.Parse(before)
	b, errB := rawjson.Parse(after)
	if errA != nil || errB != nil {
		t.Fatalf("bad test JSON: %s", after)
	}
	var all strings.Builder
	changes := classify.Compare(model.Object{}, fieldpath.NewVersion(a), fieldpath.NewVersion(b)).Changes
	for i, v := range redact.Mask(a, b, changes) {
		path := redact.Path(a, b, changes[i].Path)
		all.WriteString(path.String() + "=" + v.Old + ">" + v.New + " ")
	}
	return all.String()
}

// expectMasked tries a value that changes in place, and one that comes or goes with all that is around it.
func expectMasked(t *testing.T, object string, want bool) {
	t.Helper()
	for _, other := range []string{strings.ReplaceAll(object, "VALUE", "earlier"), `{}`} {
		for _, got := range []string{shown(t, other, object), shown(t, object, other)} {
			if strings.Contains(got, "VALUE") == want {
				t.Errorf("between %s and %s: shows %s", other, object, got)
			}
		}
	}
}

func TestPlaces(t *testing.T) {
	for object, isMasked := range map[string]bool{
		`{"data":{"anything":"VALUE"}}`:                                                                     true,
		`{"spec":{"containers":[{"name":"c","env":[{"name":"A","value":"VALUE"}]}]}}`:                       true,
		`{"spec":{"extraEnv":{"name":"VALUE"}}}`:                                                            true,
		`{"spec":{"environment":{"A":"VALUE"}}}`:                                                            true,
		`{"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{\"a\":VALUE}"}}}`: true,
		`{"spec":{"manifests":[{"kind":"ConfigMap","data":{"a":"VALUE"}}]}}`:                                true,
		`{"spec":{"dbPassword":"VALUE"}}`:                                                                   true,
		`{"spec":{"dbpass":"VALUE"}}`:                                                                       true,
		`{"spec":{"API_KEY":["VALUE"]}}`:                                                                    true,
		`{"spec":{"auth":{"basic":"VALUE"}}}`:                                                               true,
		`{"spec":{"tls":{"key":"VALUE"}}}`:                                                                  true,
		`{"spec":{"users":[{"name":"a","key":"VALUE"}]}}`:                                                   true,
		`{"spec":{"params":[{"name":"token","value":"VALUE"}]}}`:                                            true,
		`{"spec":{"params":[{"name":"db-password","default":"VALUE"}]}}`:                                    true,
		`{"spec":{"params":[{"name":"db-password","was":{"a":"VALUE"}}]}}`:                                  true,
		`{"spec":{"params":[{"name":"db-password","kind":"string","default":"VALUE"}]}}`:                    true,
		`{"spec":{"patch":[{"op":"add","path":"/spec/password","value":"VALUE"}]}}`:                         true,
		`{"spec":{"header":{"id":"Authorization","stringValue":"VALUE"}}}`:                                  true,
		`{"spec":{"args":["--password","VALUE"]}}`:                                                          true,
		`{"spec":{"args":["curl","-u","app:VALUE"]}}`:                                                       true,
		`{"spec":{"args":["sshpass","-p","VALUE"]}}`:                                                        true,
		`{"spec":{"args":["curl","-fsSu","app:VALUE"]}}`:                                                    true,
		`{"spec":{"args":["redis-cli","-a","/VALUE"]}}`:                                                     true,
		`{"spec":{"args":["set","aws_secret_access_key","VALUE"]}}`:                                         true,
		`{"spec":{"args":["token","VALUE"]}}`:                                                               true,
		`{"spec":{"command":["app","--api-key"],"args":["VALUE"]}}`:                                         true,
		`{"spec":{"routes":[{"key":"VALUE"}]}}`:                                                             true,
		`{"spec":{"routes":[{"path":"/a","key":"VALUE"}]}}`:                                                 true,
		`{"spec":{"args":["requirepass","VALUE"]}}`:                                                         true,
		`{"spec":{"remotes":[{"name":"https://a:VALUE@git"}]}}`:                                             true,
		`{"spec":{"remotes":{"https://a:VALUE@git":{"on":true}}}}`:                                          true,
		`{"spec":{"l":[{"remotes":{"https://a:VALUE@git":1}}]}}`:                                            true,

		`{"metadata":{"labels":{"environment":"VALUE"}}}`:                      false,
		`{"metadata":{"name":"auth","labels":{"a":"VALUE"}}}`:                  false,
		`{"spec":{"containers":[{"name":"auth","image":"VALUE"}]}}`:            false,
		`{"spec":{"volumes":[{"name":"token","hostPath":{"path":"VALUE"}}]}}`:  false,
		`{"spec":{"params":[{"name":"region","default":"VALUE"}]}}`:            false,
		`{"spec":{"args":["--verbose","VALUE"]}}`:                              false,
		`{"spec":{"command":["app","--verbose"],"args":["VALUE"]}}`:            false,
		`{"spec":{"configMap":{"items":[{"key":"VALUE","path":"a"}]}}}`:        false,
		`{"spec":{"args":["-p","/VALUE"]}}`:                                    false,
		`{"rules":[{"resources":["secrets","VALUE"]}]}`:                        false,
		`{"spec":{"tolerations":[{"key":"VALUE"}]}}`:                           false,
		`{"spec":{"tolerations":[{"key":"a","value":"VALUE"}]}}`:               false,
		`{"spec":{"env":[{"name":"VALUE","value":"x"}]}}`:                      false,
		`{"status":{"conditions":[{"type":"SecretSynced","reason":"VALUE"}]}}`: false,
	} {
		expectMasked(t, object, isMasked)
	}
}

func TestTexts(t *testing.T) {
	for text, isMasked := range map[string]bool{
		"--password=VALUE":                                     true,
		"run --api-key VALUE":                                  true,
		"postgres://app:VALUE@db/shop":                         true,
		"postgres://app:a/VALUE@db/shop":                       true,
		"https://VALUE@git.example.com/a":                      true,
		"app:VALUE@tcp(db:3306)/shop":                          true,
		"next=https%3A//app%3AVALUE%40db":                      true,
		"db:\n  password: VALUE":                               true,
		"kind: Secret\ndata:\n  a: VALUE":                      true,
		"args:\n  - --api-key\n  - VALUE":                      true,
		`args: ["--api-key", "VALUE"]`:                         true,
		"args:\n- -u\n- app:VALUE":                             true,
		"- value: VALUE\n  path: /db/token":                    true,
		`{"a":"b:\npwd: VALUE"}`:                               true,
		"<password>VALUE</password>":                           true,
		`<token scope="a">VALUE</token>`:                       true,
		`{"a":"\u003csecret\u003eVALUE"}`:                      true,
		"<name>db.token</name><value>VALUE</value>":            true,
		`<add name="token" is="VALUE"/>`:                       true,
		"requirepass VALUE":                                    true,
		"port 6379\nmasterauth VALUE\nsave 1":                  true,
		"machine a login b password VALUE port 1":              true,
		"proxy_set_header X-Token VALUE; more":                 true,
		"define('DB_PASSWORD', 'VALUE');":                      true,
		"CREATE USER a IDENTIFIED BY 'VALUE'":                  true,
		"the password is VALUE, keep it":                       true,
		"curl -u app:VALUE https://a":                          true,
		"curl --user=app:VALUE https://a":                      true,
		"curl -uapp:VALUE https://a":                           true,
		"curl -su app:VALUE https://a":                         true,
		"mysql://app:VALUE'y@db":                               true,
		"app:VALUE y@tcp(db:3306)/shop":                        true,
		"aws configure set aws_secret_access_key VALUE && run": true,
		"hec_token VALUE # prod":                               true,
		"define('API_TOKEN', 'VALUE');":                        true,
		`set_headers "X-Token VALUE";`:                         true,
		"Basic VALUE":                                          true,
		"https://example.com/hook?code=VALUE":                  true,
		"https://api.telegram.org/bot1:VALUE/send":             true,
		"VALUE; mysql -plowercase":                             true,
		"VALUE; redis-cli -a 77123456":                         true,
		"mysql -pVALUE shop":                                   true,
		"redis-cli -a VALUE ping":                              true,
		"ghp_VALUE0123456789abcdef":                            true,
		"sent eyJVALUE0123456789abcdef.a.b to a":               true,
		"https://hooks.slack.com/services/VALUE":               true,

		"VALUE: 3 checks passed":                                     false,
		`secret "VALUE" not found`:                                   false,
		"cannot read secret VALUE":                                   false,
		"VALUE: Basic auth failed":                                   false,
		`{"url":"https://example.com/VALUE","mail":"a@example.com"}`: false,
		"VALUE: token expired":                                       false,
		"password authentication failed for VALUE":                   false,
		"example.com/a:VALUE@sha256:0f":                              false,
		"git@example.com:a/VALUE":                                    false,
		"https://example.com/VALUE@v1":                               false,
		"VALUE@example.com":                                          false,
		"run -u 1000:1000 -p 80:80 -port=1 -profile VALUE":           false,
	} {
		expectMasked(t, `{"spec":{"a":`+strconv.Quote(text)+`}}`, isMasked)
	}
}

func TestAValueSensitiveInEitherVersionIsMaskedInBoth(t *testing.T) {
	for _, c := range []struct{ why, before, after, stays string }{
		{"the flag goes with its value", `["--api-key","VALUE","-v"]`, `["-v"]`, "--api-key"},
		{"the flag moves with its value", `["--api-key","VALUE","-v"]`, `["-v","--api-key","VALUE"]`, "-v"},
		{"and the value changes", `["--api-key","VALUE","-v"]`, `["-v","--api-key","other"]`, "spec.a[2]"},
		{"the value is parted from its flag", `["--api-key","VALUE","a","b"]`, `["VALUE","b","--api-key","a"]`, `"b"`},
		{"the flag is replaced", `["--api-key","VALUE1"]`, `["--other","VALUE2"]`, "--other"},
		{"a value becomes a reference", `[{"name":"DB_PASSWORD","value":"VALUE"}]`, `[{"name":"DB_PASSWORD","valueFrom":{"a":"b"}}]`, "DB_PASSWORD"},
		{"a pair gets another key", `[{"key":"token","value":"VALUE1"}]`, `[{"key":"other","value":"VALUE2"}]`, "value"},
		{"a pair loses its value and its key", `[{"key":"token","value":"VALUE"}]`, `[{"key":"other"}]`, "value"},
		{"an item is renamed", `[{"name":"token","value":"VALUE"}]`, `[{"name":"other","value":"VALUE"}]`, "other"},
		{"a label is misspelled", `"password=VALUE"`, `"pasword=VALUE"`, "spec.a"},
		{"a text becomes an object", `"password=VALUE"`, `{"b":"VALUE"}`, `"b"`},
		{"a value moves to another field", `{"token":"VALUE1"}`, `{"note":"VALUE1"}`, "note"},
		{"or into a text", `{"token":"VALUE1"}`, `{"url":"db?t=VALUE1"}`, "url"},
		{"or out of one", `{"url":"a:VALUE1@db"}`, `{"t":"VALUE1"}`, "url"},
		{"a small env value says nothing of a number", `{"env":{"A":"2"},"replicas":2}`, `{"env":{"A":"3"},"replicas":3}`, "2>3"},
		{"a copy of the object says nothing of its fields", `{"original":"web:1.0.0","image":"1.0.0-a"}`, `{"original":"web:2.0.0-a","image":"2.0.0-a"}`, "2.0.0-a"},
	} {
		before, after := `{"spec":{"a":`+c.before+`}}`, `{"spec":{"a":`+c.after+`}}`
		for _, got := range []string{shown(t, before, after), shown(t, after, before)} {
			if strings.Contains(got, "VALUE") {
				t.Errorf("%s: shows %s", c.why, got)
			}
		}
		if got := shown(t, before, after); !strings.Contains(got, c.stays) {
			t.Errorf("%s: %s is missing from %s", c.why, c.stays, got)
		}
	}
}

func TestAListKeyedByACredential(t *testing.T) {
	keyedBy := func(key, value, role string) string {
		return fmt.Sprintf(`{"metadata":{"managedFields":[{"fieldsV1":{"f:users":{"k:{\"%s\":\"%s\"}":{}}}}]},"users":[{%[1]q:%[2]q,"value":%q}]}`, key, value, role)
	}
	for _, c := range []struct{ key, value, want string }{
		{"token", "VALUE", "users[0].value"},
		{"url", "https://a:VALUE@b", "users[0].value"},
		{"id", "a", "users[id=a].value"},
		{"key", "token", "users[key=token].value"},
	} {
		if got := shown(t, keyedBy(c.key, c.value, "a"), keyedBy(c.key, c.value, "b")); !strings.HasPrefix(got, c.want+"=") {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestInstantsStayVisible(t *testing.T) {
	got := shown(t, `{}`, `{"data":{"a":"2026-03-01T10:00:00Z","b":"hunter2 at 2026-03-02T10:00:00Z"}}`)
	if want := `data.a=>"2026-03-01T10:00:00Z" data.b=>"••• 2026-03-02T10:00:00Z •••" `; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
