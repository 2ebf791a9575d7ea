package tap

import (
	"encoding/pem"
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// stage is a namespace for one stand-in.
type stage struct {
	t                         *testing.T
	namespace, metricsAddress string
}

func newStage(t *testing.T) stage {
	t.Helper()
	_, api := cluster.Use(t)
	address, err := process.FreeAddress()
	fixture.Must(t, err)
	s := stage{t: t, namespace: api.Namespace(), metricsAddress: address}
	api.ConfigMap(s.namespace, "a")
	api.Create("/api/v1/namespaces/"+s.namespace+"/services", `{"metadata":{"name":"s"},"spec":{"ports":[{"port":80}]}}`)
	return s
}

// arguments returns those of a run of a stand-in, which is one of the programs that ignore $KUBECONFIG.
func (s stage) arguments(name string, flags ...string) []string {
	self, err := os.Executable()
	fixture.Must(s.t, err)
	return slices.Concat([]string{"--output=json"}, flags, []string{"--", self, standInArgument, name, "{kubeconfig}", s.namespace, s.metricsAddress})
}

func (s stage) metricsFlag() string { return "--workqueue.metrics-url=http://" + s.metricsAddress }

// run restarts a stand-in once, and ends the test unless the run exits with code.
func (s stage) run(code int, name string, flags ...string) result {
	s.t.Helper()
	return run(s.t, code, s.arguments(name, append([]string{restartOnce}, flags...)...)...)
}

func (r result) isInconclusive(reason string) {
	r.t.Helper()
	got := r.report()
	fixture.Equal(r.t, "verdict", "inconclusive", got.Verdict)
	contains(r.t, strings.Join(got.Reasons, " "), reason)
}

func TestAnOperatorMustHaveWorked(t *testing.T) {
	t.Parallel()
	for why, check := range map[string]func(*testing.T, stage){
		"its CRD is missing": func(_ *testing.T, s stage) {
			s.run(2, "no-crd").isInconclusive("discovery of example.test/v1 was answered 404")
		},
		"it probes an optional API once": func(t *testing.T, s stage) {
			got := s.run(0, "optional-api")
			fixture.Equal(t, "given", []given{{"services", 1}}, got.report().Given)
			fixture.Equal(t, "warned", false, strings.Contains(got.stderr, "warning"))
		},
		"it has no objects": func(t *testing.T, s stage) {
			got := s.run(0, "no-objects")
			fixture.Equal(t, "given", []given{{"podtemplates", 0}}, got.report().Given)
			contains(t, got.stderr, "was given no objects of podtemplates")
		},
		"every reconcile fails": func(_ *testing.T, s stage) {
			s.run(2, "erroring", s.metricsFlag()).isInconclusive(`every reconcile of controller "w"`)
		},
		"its reconcile is slower than --settle": func(t *testing.T, s stage) {
			got := s.run(1, "slow", s.metricsFlag(), "--for=14s").report()
			fixture.Equal(t, "the unsettled write", []string{"data.at"}, got.Unsettled[0].Paths)
		},
		"--ready succeeds, unseen": func(t *testing.T, s stage) {
			got := s.run(0, "no-crd", "--ready=kubectl -n "+s.namespace+" annotate --overwrite configmap a pid=$$").report()
			fixture.Equal(t, "requests", []request{}, got.Requests)
		},
		"--ready does not succeed": func(_ *testing.T, s stage) {
			s.run(2, "optional-api", "--ready=false", "--for=14s", "--settle=1s").isInconclusive("--ready command never succeeded")
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			check(t, newStage(t))
		})
	}
}

// A real API server cannot be made to answer so on demand.
func TestAnOperatorWhoseListsFailHasNotWorked(t *testing.T) {
	t.Parallel()
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	for reason, answerList := range map[string]http.HandlerFunc{
		"was answered 401": status(http.StatusUnauthorized),
		"was answered 404": status(http.StatusNotFound),
		"was answered 429": status(http.StatusTooManyRequests),
		"to the end, list": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"had stalled":      func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			mux := http.NewServeMux()
			mux.Handle("/version", status(http.StatusOK))
			mux.Handle("/api/", answerList)
			server := httptest.NewTLSServer(mux)
			defer server.Close()
			authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
			kubeconfig, err := controlplane.WriteKubeconfig(t.TempDir(), &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: authority}})
			fixture.Must(t, err)
			s := stage{t: t, namespace: "shop"}
			start(t, kubeconfig, s.arguments("relisting", restartOnce, "--for=14s", "--settle=1s")...).wait(2).isInconclusive(reason)
		})
	}
}

func TestRestartsCauseNoFalseFailure(t *testing.T) {
	t.Parallel()
	// Six starts are enough for any threshold on repetition.
	manyRestarts := []string{"--restarts=5", "--settle=1s"}
	for why, check := range map[string]func(*testing.T, stage){
		"four LISTs at each start": func(t *testing.T, s stage) {
			got := s.run(0, "startup-lists", manyRestarts...).report()
			fixture.Equal(t, "verdict", "pass", got.Verdict)
			fixture.Equal(t, "requests", map[string]int{"list configmaps 200 read": 24}, counted(got.Requests))
		},
		"a Normal Event at each start": func(t *testing.T, s stage) {
			got := s.run(0, "event", manyRestarts...).report()
			want := request{
				Verb: "create", Code: 201, Outcome: "stored", Resource: "events", Namespace: s.namespace, Name: "a.*", Count: 5,
				Class: "real", Cause: "change", Paths: []string{}, Type: "Normal", Reason: "Synced", AllowedBy: "normal-event",
			}
			fixture.Equal(t, "afterRestart", []request{want}, got.AfterRestart)
			fixture.Equal(t, "hotspots", 0, len(got.Hotspots))
		},
		"which fails under --strict": func(t *testing.T, s stage) {
			contains(t, s.run(1, "event", "--strict", "--output=table").stdout, "201 stored, Normal Synced")
		},
		"a write that is expected": func(t *testing.T, s stage) {
			config := writeConfig(t, "expected: [{resource: services, pattern: no-op-loop, maxPerMinute: 1}]")
			got := s.run(0, "listed", "--config", config).report()
			fixture.Equal(t, "allowedBy", "expected", got.AfterRestart[0].AllowedBy)
		},
		"a patch of an object that was listed is judged": func(t *testing.T, s stage) {
			got := s.run(1, "listed").report()
			fixture.Equal(t, "requests", map[string]int{"patch services 200 dropped": 2}, counted(got.Requests))
		},
		"a refusal has its reason, under the process's one name": func(t *testing.T, s stage) {
			got := s.run(1, "refused")
			fixture.Equal(t, "reason", "NotFound", got.report().AfterRestart[0].Reason)
			contains(t, got.stdout, `"controller": "mini"`)
			fixture.Equal(t, "has a second name", false, strings.Contains(got.stdout, "another-name"))
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			check(t, newStage(t))
		})
	}
}

func TestKnownWastePassesAgainstItsBaseline(t *testing.T) {
	t.Parallel()
	const quick = "--settle=1s"
	first := newStage(t).run(1, "default", quick)
	contains(t, first.stdout, `"path": "spec.sessionAffinity"`, `"path": "spec.ports[0].protocol"`)
	baseline := writeConfig(t, first.stdout)

	const known = "update services s"
	for name, c := range map[string]struct {
		code int
		want comparison
	}{
		"default": {0, comparison{New: []string{}, Gone: []string{}, Unchanged: []string{known}}},
		"listed":  {1, comparison{New: []string{"patch services s"}, Gone: []string{known}, Unchanged: []string{}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture.Equal(t, "baseline", c.want, newStage(t).run(c.code, name, quick, "--baseline", baseline).report().Baseline)
		})
	}
}

func TestTheVerdictComesFirst(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	namespace := api.Namespace()
	api.ConfigMap(namespace, "a")
	patch := []string{"--", "kubectl", "-n", namespace, "patch", "configmap", "a", "-p", "{}"}
	crash := []string{"--", "sh", "-c", "exit 3"}
	for _, c := range []struct {
		code    int
		format  string
		command []string
		want    string
	}{
		{1, "table", patch, "FAIL: 1 write after a restart.\n\nWrites after a restart:\n  COUNT"},
		{1, "markdown", patch, "## FAIL: 1 write after a restart.\n\n### Writes after a restart\n"},
		{0, "table", []string{"--", "kubectl", "get", "namespace", namespace}, "PASS\n"},
		{2, "table", crash, "INCONCLUSIVE: sh failed: exit status 3, before its first request;"},
	} {
		got := run(t, c.code, append([]string{restartOnce, "--output", c.format}, c.command...)...).stdout
		if !strings.HasPrefix(got, c.want) || strings.Contains(strings.ToLower(got), "hotspots") {
			t.Errorf("want a report without hotspots that begins with %q, got:\n%s", c.want, got)
		}
	}

	type suite struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	junit := func(code int, command []string) suite {
		var parsed struct {
			Suite suite `xml:"testsuite"`
		}
		fixture.Must(t, xml.Unmarshal([]byte(run(t, code, append([]string{restartOnce, "--output=junit"}, command...)...).stdout), &parsed))
		return parsed.Suite
	}
	fixture.Equal(t, "the suite of a failure", suite{Tests: 2, Failures: 2}, junit(1, patch))
	fixture.Equal(t, "the suite of a crash", suite{Tests: 1, Errors: 1}, junit(2, crash))
}

func TestABumpedEventDoesNotHideAWakeStorm(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	s := newStage(t)
	r := start(t, cp.Kubeconfig, s.arguments("woken-event", s.metricsFlag(), "--for=10m")...)
	r.awaitLine("watching")
	// A storm is 60 adds a minute for 20 s.
	for began := time.Now(); time.Since(began) < 23*time.Second; time.Sleep(400 * time.Millisecond) {
		api.As("syncer").Patch(fixture.ConfigMaps(s.namespace)+"/a", `{"metadata":{"annotations":{"at":%q}}}`, time.Now().Format(time.RFC3339Nano))
	}
	fixture.Must(t, r.Process.Signal(os.Interrupt))
	got := r.wait(1).report()
	i := slices.IndexFunc(got.Findings, func(f finding) bool { return f.Pattern == "wake-storm" })
	if i < 0 {
		t.Fatalf("no wake-storm in %+v\n%+v", got.Findings, got.Wakes)
	}
	contains(t, got.Findings[i].Summary, "mini is woken for nothing", "whenever syncer writes metadata.annotations.at", "adds to queue w")
}
