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

func parse(t *testing.T, text string) rawjson.Value {
	t.Helper()
	value, err := rawjson.Parse(text)
	if err != nil {
		t.Fatalf("bad test JSON: %s", text)
	}
	return value
}

// shownBy masks the differences between two objects.
func shownBy(t *testing.T, masker *redact.Masker, before, after string) string {
	t.Helper()
	a := parse(t, before)
	b := parse(t, after)
	var lines []string
	for _, c := range classify.Compare(model.Object{}, fieldpath.NewVersion(a), fieldpath.NewVersion(b)).Changes {
		values := masker.Change(a, b, c)
		lines = append(lines, fmt.Sprintf("%s: %s > %s", masker.Path(a, b, c.Path), values.Old, values.New))
	}
	return strings.Join(lines, "; ")
}

func shown(t *testing.T, before, after string) string {
	t.Helper()
	return shownBy(t, redact.NewMasker(), before, after)
}

func TestIsHarmless(t *testing.T) {
	harmless := []string{
		"", "true", "-1.5", "1772359200000000000", "500m", "2Gi", "80%", "3/5", "1h30m0s", "2026-03-01T10:00:00Z",
		"10.0.0.1", "10.0.0.0/8", "[2001:db8::7]:443", "xfs", "Progressing", "SysctlForbidden", "-v", "--dry-run", "--port=80",
	}
	for _, text := range harmless {
		if !redact.IsHarmless(text) {
			t.Errorf("%q is harmless", text)
		}
	}
	others := []string{
		"hunter2", "two words", "qzkxjwvbnmfp", "correcthorsebattery", "12345678901234567890123", "fe80::1%hunter2",
		"https://example.com", "-pswordfish", "-p=swordfish", "--password=swordfish", "--db=hunter2",
	}
	for _, text := range others {
		if redact.IsHarmless(text) {
			t.Errorf("%q may be a credential", text)
		}
	}
}

// expectShown tries a value that changes in place, and one that comes or goes with all that is around it.
func expectShown(t *testing.T, template, value string, want bool) {
	t.Helper()
	object := strings.ReplaceAll(template, "$", value)
	for _, other := range []string{strings.ReplaceAll(template, "$", "earlier"), `{}`} {
		for _, got := range []string{shown(t, other, object), shown(t, object, other)} {
			if strings.Contains(got, value) != want {
				t.Errorf("between %s and %s: shows %s", other, object, got)
			}
		}
	}
}

func TestSomePlacesMaskEvenAShortWord(t *testing.T) {
	for template, isShown := range map[string]bool{
		`{"data":{"anything":"$"}}`: false,
		`{"spec":{"containers":[{"name":"c","env":[{"name":"A","value":"$"}]}]}}`: false,
		`{"spec":{"extraEnv":{"name":"$"}}}`:                                      false,
		`{"spec":{"manifests":[{"kind":"ConfigMap","data":{"a":"$"}}]}}`:          false,
		`{"spec":{"dbpass":"$"}}`:                                                 false,
		`{"spec":{"API_KEY":["$"]}}`:                                              false,
		`{"spec":{"auth":{"basic":"$"}}}`:                                         false,
		`{"spec":{"users":[{"name":"a","key":"$"}]}}`:                             false,
		`{"spec":{"params":[{"name":"db-password","default":"$"}]}}`:              false,
		`{"spec":{"pairs":[{"key":"token","value":"$"}]}}`:                        false,
		`{"spec":{"patch":[{"op":"add","path":"/data/a","value":"$"}]}}`:          false,
		`{"spec":{"args":["--password","$"]}}`:                                    false,
		`{"spec":{"args":["sshpass","-p","$"]}}`:                                  false,
		`{"spec":{"args":["requirepass","$"]}}`:                                   false,
		`{"spec":{"script":"sshpass -p $ ssh a"}}`:                                false,
		`{"spec":{"url":"postgres://app:$@db/shop"}}`:                             false,
		`{"spec":{"image":"app:$@db"}}`:                                           false,
		`{"status":{"message":"the password $ is wrong"}}`:                        false,

		`{"spec":{"anything":"$"}}`:                                                           true,
		`{"spec":{"params":[{"name":"region","default":"$"}]}}`:                               true,
		`{"spec":{"args":["--zone","$"]}}`:                                                    true,
		`{"rules":[{"resources":["secrets","$"]}]}`:                                           true,
		`{"spec":{"tolerations":[{"key":"$","effect":"NoExecute"}]}}`:                         true,
		`{"spec":{"env":[{"name":"A","valueFrom":{"secretKeyRef":{"name":"a","key":"$"}}}]}}`: true,
		`{"status":{"conditions":[{"type":"SecretSynced","reason":"$"}]}}`:                    true,
	} {
		expectShown(t, template, "swordfish", isShown)
	}
}

func TestReferencesAreShownWhateverTheyLookLike(t *testing.T) {
	for template, isShown := range map[string]bool{
		`{"metadata":{"labels":{"auth":"$"}}}`:                                  true,
		`{"metadata":{"labels":{"cache-key":"$"}}}`:                             true,
		`{"metadata":{"labels":{"$":"a"}}}`:                                     true,
		`{"metadata":{"finalizers":["a.io/$"]}}`:                                true,
		`{"metadata":{"ownerReferences":[{"kind":"A","name":"$","uid":"$"}]}}`:  true,
		`{"spec":{"selector":{"matchLabels":{"token":"$"}}}}`:                   true,
		`{"spec":{"containers":[{"name":"auth","image":"a.io/b:1@sha256:$"}]}}`: true,
		`{"spec":{"volumeName":"pvc-$"}}`:                                       true,

		`{"metadata":{"annotations":{"a":"$"}}}`:                     false,
		`{"metadata":{"annotations":{"$":"a"}}}`:                     false,
		`{"spec":{"image":{"pull":"$"}}}`:                            false,
		`{"spec":{"users":[{"name":"$","on":true}]}}`:                false,
		`{"status":{"conditions":[{"type":"Ready","message":"$"}]}}`: false,
	} {
		expectShown(t, template, "9eac35758340fa3b158c12c5bbea71ed", isShown)
	}
}

func TestKeys(t *testing.T) {
	for _, key := range []string{
		"requiredDuringSchedulingIgnoredDuringExecution", "persistentvolumeclaims", "downwardAPI", "setHostnameAsFQDN", "oauth2ClientID",
		"openAPIV3Schema", "run-1772359200000000000", "x509", "OTEL_EXPORTER_OTLP_ENDPOINT", "worker.yaml", "web-6c6f45d677-x2x7k", "k8s.ovn.org/pod-networks",
	} {
		expectShown(t, `{"spec":{"$":1}}`, key, true)
	}
	expectShown(t, `{"spec":{"hosts":{"$":1}}}`, "a1b2c3d4e5f6", true)
	expectShown(t, `{"spec":{"apiKeys":{"$":1}}}`, "a1b2c3d4e5f6", false)
	expectShown(t, `{"spec":{"l":[{"remotes":{"https://a:$@git":1}}]}}`, "swordfish", false)
}

func TestTextsShowTheSafePartsInWhichTheyDiffer(t *testing.T) {
	const t1, t2 = "2026-03-01T10:00:00Z", "2026-03-01T10:00:05Z"
	for _, c := range []struct{ why, field, before, after, want string }{
		{"a countdown", "status", "retry hunter2 in 29s, or later", "retry hunter2 in 28s, or later", `"…29s…" > "…28s…"`},
		{"a status is prose", "status", "Job is suspended", "Job was resumed", `"…is suspended" > "…was resumed"`},
		{"a spec is not", "spec", "login as root", "login as admin", `"•••#1" > "•••#2"`},
		{"but its order may be shown", "spec", "zone,tier,team", "tier,zone,team", `"zone,tier…" > "tier,zone…"`},
		{"what lies between differences may be unsafe", "spec", "1 hunter2 3", "2 hunter2 4", `"1…3" > "2…4"`},
		{"an unsafe part differs too", "status", "hunter2 in 29s", "hunter3 in 28s", `"•••#1" > "•••#2"`},
		{"an id is known by its label", "status", "denied for hunter2, request id: 7be04c", "denied for hunter2, request id: c41f7a", `"…request id… •••#1" > "…request id… •••#2"`},
		{"a number beside a credential's name", "status", "the pin is 1234", "the pin is 5678", `"•••#1" > "•••#2"`},
		{"a duration is none", "status", "token expires in 29s", "token expires in 28s", `"…29s" > "…28s"`},
		{"data shows timestamps", "data", "hunter2 at " + t1, "hunter2 at " + t2, `"…` + t1 + `" > "…` + t2 + `"`},
		{"and nothing else", "data", "port 80", "port 81", `"•••#1" > "•••#2"`},
	} {
		object := func(text string) string { return fmt.Sprintf(`{%q:{"a":%q}}`, c.field, text) }
		if got := shown(t, object(c.before), object(c.after)); got != c.field+".a: "+c.want {
			t.Errorf("%s: got %s", c.why, got)
		}
	}
}

func TestBothSidesGoByTheStricterPlace(t *testing.T) {
	got := shown(t, `{"args":["--api-key","swordfish"]}`, `{"args":["--other","letmein"]}`)
	if want := `args[0]: "--api-key" > "--other"; args[1]: "•••#1" > "•••#2"`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAListKeyedByACredentialGoesByPosition(t *testing.T) {
	keyedBy := func(key, value, role string) string {
		return fmt.Sprintf(`{"metadata":{"managedFields":[{"fieldsV1":{"f:users":{"k:{\"%s\":\"%s\"}":{}}}}]},"users":[{%[1]q:%[2]q,"value":%q}]}`, key, value, role)
	}
	for _, c := range []struct{ key, value, want string }{
		{"token", "swordfish", "users[0].value"},
		{"url", "https://a:b@c", "users[0].value"},
		{"id", "a", "users[id=a].value"},
		{"key", "token", "users[key=token].value"},
	} {
		if got := shown(t, keyedBy(c.key, c.value, "a"), keyedBy(c.key, c.value, "b")); !strings.HasPrefix(got, c.want+":") {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestMarksTellEqualValuesAndNothingElse(t *testing.T) {
	object := func(namespace, value string) string {
		return fmt.Sprintf(`{"metadata":{"namespace":%q},"data":{"a":%q}}`, namespace, value)
	}
	masker := redact.NewMasker()
	for _, c := range []struct{ why, namespace, before, after, want string }{
		{"marks count from one, whatever the values", "shop", "x", "y", `"•••#1" > "•••#2"`},
		{"a value that comes back has its mark", "shop", "y", "x", `"•••#2" > "•••#1"`},
		{"a guess in another namespace matches nothing", "guesser", "x", "y", `"•••#3" > "•••#4"`},
	} {
		if got := shownBy(t, masker, object(c.namespace, c.before), object(c.namespace, c.after)); got != "data.a: "+c.want {
			t.Errorf("%s: got %s", c.why, got)
		}
	}
}

func TestAStormOfValuesLeavesAPathAsItIs(t *testing.T) {
	masker := redact.NewMasker()
	const keyed = `{"tokens":{"a1b2c3d4e5f6":true}}`
	first := shownBy(t, masker, `{}`, keyed)
	for i := range 20000 {
		shownBy(t, masker, `{}`, `{"data":{"a":"`+strconv.Itoa(i)+`"}}`)
	}
	if again := shownBy(t, masker, `{}`, keyed); again != first || first != `tokens["•••#1"]:  > true` {
		t.Errorf("%s became %s", first, again)
	}
}

func TestValue(t *testing.T) {
	object := parse(t, `{"spec":{"env":[{"name":"A","value":"b"}],"replicas":2}}`)
	for field, want := range map[string]string{"env": `[{"name":"A","value":"•••#1"}]`, "replicas": "2", "absent": ""} {
		got, masked := redact.NewMasker().Value(object, fieldpath.Path{{Field: "spec"}, {Field: field}})
		if got != want || masked != (field == "env") {
			t.Errorf("%s: got %s, masked %t", field, got, masked)
		}
	}
}
