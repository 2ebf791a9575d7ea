package tap

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

// explained is a row, a write or a finding.
type explained struct {
	Name, DropReason string
	Sent             []struct {
		Path, Reason string
		Sent, Stored json.RawMessage
	}
}

func (e explained) String() string {
	text := e.DropReason
	for _, f := range e.Sent {
		text += fmt.Sprintf("; %s %s %s", f.Path, f.Sent, f.Stored)
	}
	return text
}

// encodeAs converts a request's JSON to the encoding that its content type names.
func encodeAs(t *testing.T, contentType, text string) string {
	t.Helper()
	data := []byte(text)
	var err error
	switch {
	case strings.HasSuffix(contentType, "yaml"):
		data, err = yaml.JSONToYAML(data)
	case strings.HasSuffix(contentType, "cbor"):
		var value map[string]any
		fixture.Must(t, utiljson.Unmarshal(data, &value))
		data, err = cbor.Marshal(value)
	case strings.HasSuffix(contentType, "protobuf"):
		var service corev1.Service
		fixture.Must(t, json.Unmarshal(data, &service))
		var body bytes.Buffer
		err = protobuf.NewSerializer(nil, nil).Encode(&service, &body)
		data = body.Bytes()
	}
	fixture.Must(t, err)
	return string(data)
}

func TestADroppedWriteIsExplained(t *testing.T) {
	t.Parallel()
	const (
		jsonPatch = "application/json-patch+json"
		strategic = "application/strategic-merge-patch+json"
		apply     = "application/apply-patch+yaml"

		service   = `{"apiVersion":"v1","kind":"Service","metadata":{"name":"NAME"},"spec":{"type":"ExternalName","externalName":"a.example","ports":[{"port":80,"targetPort":80}]}}`
		leftOut   = `defaulted; spec.ports[0].protocol null "TCP"; spec.sessionAffinity null "None"`
		quota     = `{"apiVersion":"v1","kind":"ResourceQuota","metadata":{"name":"NAME"},"spec":{"hard":{"cpu":"1000m"}}}`
		respelled = `respelled; spec.hard.cpu "1000m" "1"`
		secret    = `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"NAME"},"stringData":{"key":"sesame"},"strongData":{"key":"sesame"}}`
		settings  = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"NAME"},"data":{"a":"1"}}`
	)
	resources := map[string]string{service: "services", quota: "resourcequotas", secret: "secrets", settings: "configmaps"}
	tests := map[string]struct{ object, contentType, patch, want string }{
		"put-json":          {service, fixture.JSON, "", leftOut},
		"put-yaml":          {service, "application/yaml", "", leftOut},
		"put-cbor":          {service, "application/cbor", "", leftOut},
		"put-protobuf":      {service, runtime.ContentTypeProtobuf, "", leftOut},
		"put-quantity":      {quota, fixture.JSON, "", respelled},
		"put-same":          {settings, fixture.JSON, "", "same-as-stored"},
		"put-secret":        {secret, fixture.JSON, "", `defaulted; type null "Opaque"`},
		"merge-list":        {service, fixture.MergePatch, `{"spec":{"ports":[{"port":80,"targetPort":80}],"sessionAffinity":null}}`, leftOut},
		"merge-empty":       {service, fixture.MergePatch, `{}`, "empty-patch"},
		"merge-status":      {quota, fixture.MergePatch, `{"status":{"used":{"pods":"2"}}}`, `ignored; status.used.pods "2" null`},
		"merge-secret":      {secret, fixture.MergePatch, `{"stringData":{"key":"sesame"},"metadata":{"stringData":{"key":"sesame"}}}`, "same-as-stored"},
		"strategic-list":    {service, strategic, `{"spec":{"$setElementOrder/ports":[{"port":80}],"ports":[{"port":80}]}}`, "same-as-stored"},
		"strategic-default": {service, strategic, `{"spec":{"ports":[{"port":80,"protocol":null}],"sessionAffinity":null}}`, leftOut},
		"json-remove":       {service, jsonPatch, `[{"op":"remove","path":"/spec/sessionAffinity"},{"op":"remove","path":"/spec/ports/0/protocol"}]`, leftOut},
		"json-empty":        {service, jsonPatch, `[]`, "empty-patch"},
		"apply-same":        {service, apply, service, "same-as-stored"},
		"apply-cbor":        {quota, "application/apply-patch+cbor", quota, respelled},
	}

	// An audit log has a PUT with its defaults, and does not say which type a patch had.
	wantFromLog := map[string]string{
		"put-json":     "",
		"put-secret":   "",
		"merge-list":   `defaulted; spec.sessionAffinity null "None"`,
		"merge-empty":  "empty-patch",
		"merge-status": tests["merge-status"].want,
		"merge-secret": "same-as-stored",
		"json-remove":  leftOut,
	}

	auditLog := filepath.Join(t.TempDir(), "audit.log")
	policy := writeConfig(t, "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: RequestResponse, verbs: [update, patch]}]")
	cp := controlplane.New(t, controlplane.Options{APIServerFlags: []string{
		"--feature-gates=CBORServingAndStorage=true", "--audit-policy-file=" + policy, "--audit-log-path=" + auditLog,
	}})
	ns := fixture.NewAPI(t, cp.Config()).Namespace()
	r, config := holdOn(t, cp, "--strict", "--writes", "--show-values")
	tapped := fixture.NewAPI(t, config)
	want := map[string]string{}
	for name, test := range tests {
		path := "/api/v1/namespaces/" + ns + "/" + resources[test.object] + "/" + name
		send := func(method, contentType, body string) {
			body = encodeAs(t, contentType, strings.ReplaceAll(body, "NAME", name))
			status, response, err := tapped.Try(method, path+"?fieldManager=client", contentType, body)
			if status >= http.StatusMultipleChoices || err != nil {
				t.Fatalf("%s: %d %s %v", name, status, response, err)
			}
		}
		// The object is applied, so that a later apply adds nothing to managedFields. An apply cannot have the misspelled field.
		tapped.As("client").Apply(path, strings.NewReplacer("NAME", name, `,"strongData":{"key":"sesame"}`, "").Replace(test.object))
		if test.patch == "" {
			send(http.MethodPut, test.contentType, test.object)
		} else {
			send(http.MethodPatch, test.contentType, test.patch)
		}
		want[name] = test.want
	}

	tappedReport := r.wait(1).stdout
	fixture.Equal(t, "rows", want, explanations(t, tappedReport, "wasted"))
	fixture.Equal(t, "writes", want, explanations(t, tappedReport, "writes"))

	analyzed := startCommand(t, "analyze", "--writes", "--show-values", "--output=json", "--resources=services,resourcequotas,secrets", auditLog).wait(0).stdout
	fromLog := explanations(t, analyzed, "writes")
	maps.DeleteFunc(fromLog, func(name, _ string) bool {
		_, isChecked := wantFromLog[name]
		return !isChecked
	})
	fixture.Equal(t, "writes in the audit log", wantFromLog, fromLog)

	for _, value := range []string{"sesame", base64.StdEncoding.EncodeToString([]byte("sesame"))} {
		if strings.Contains(tappedReport+analyzed, value) {
			t.Errorf("a Secret's value is shown:\n%s\n%s", tappedReport, analyzed)
		}
	}
}

// explanations returns those under one key of a JSON report, by the name of their object.
func explanations(t *testing.T, report, key string) map[string]string {
	t.Helper()
	var list []explained
	fixture.Must(t, json.Unmarshal([]byte(gjson.Get(report, key).Raw), &list))
	byName := map[string]string{}
	for _, e := range list {
		byName[e.Name] = e.String()
	}
	return byName
}

func TestANoOpLoopIsExplained(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	ns := api.Namespace()
	const service = `{"metadata":{"name":"a"},"spec":{"type":"ExternalName","externalName":"a.example"}}`
	services := "/api/v1/namespaces/" + ns + "/services"
	api.Create(services, service)
	r, config := hold(t, "--config", writeConfig(t, "thresholds: {minSpan: 0s}"))
	tapped := fixture.NewAPI(t, config)
	for range 20 {
		tapped.Put(services+"/a", service)
	}
	got := r.wait(1)
	fixture.Equal(t, "findings", map[string]string{"": `defaulted; spec.sessionAffinity null "None"`}, explanations(t, got.stdout, "findings"))
	contains(t, got.report().Findings[0].Advice, "Keep the server's defaults")
}

// controller-runtime sends a Deployment as protobuf.
func TestTheDefaultedFieldsOfAnOperatorAreNamed(t *testing.T) {
	t.Parallel()
	command := newShop(t, 1, 1).command("--bug=defaults")
	command[0] = "--output=table"
	got := run(t, 1, append([]string{restartOnce}, command...)...)
	contains(t, got.stdout, "Why the update of deployments.apps", `spec.template.spec.dnsPolicy (absent) "ClusterFirst"`, "Keep the server's defaults")
}
