package ui

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// The credential's length is a multiple of three, so its base64 starts that of each rotation of it.
const credential = "Zq7xPlantedW4kv9Lm"

// plant rotates the credential in a Secret, a ConfigMap and an env value until each has a finding.
// Each write also copies it into the annotation that kubectl apply keeps.
func (s scene) plant() {
	s.t.Helper()
	secrets := "/api/v1/namespaces/" + s.namespace + "/secrets"
	s.api.Create(secrets, fmt.Sprintf(`{"metadata":{"name":"login"},"stringData":{"n":%q}}`, credential))
	for _, target := range []struct{ resource, path, fields string }{
		{"secrets", secrets + "/login", `"stringData":{"n":"%s"}`},
		{"configmaps", s.api.ConfigMap(s.namespace, "settings"), `"data":{"n":"%s"}`},
		{"deployments", s.deployment("rotator", "web"), `"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:1","env":[{"name":"A","value":"%s"}]}]}}}`},
	} {
		s.loopUntilFound(target.resource, func(round int) {
			fields := fmt.Sprintf(target.fields, fmt.Sprintf("%s-%d", credential, round%2))
			// One writer's loops in step would be one finding.
			s.api.As("rotator-"+target.resource).Patch(target.path, `{"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":%q}},%s}`, "{"+fields+"}", fields)
		})
	}
}

var (
	href = regexp.MustCompile(`href="\.\.?(/[^"]*)"`)
	tag  = regexp.MustCompile(`<[^>]*>`)
)

// output returns the log, the metrics, and all that links lead to from the overview.
// Tags are taken out of pages, as highlighting could split a credential.
func (s scene) output() map[string]string {
	s.t.Helper()
	get := func(url string) string {
		body, err := process.Get(s.t.Context(), http.DefaultClient, url)
		fixture.Must(s.t, err)
		return string(body)
	}
	all := map[string]string{"/metrics": get(s.WebURL + "/metrics")}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		if _, seen := all[queue[0]]; seen {
			continue
		}
		body := get(s.UIURL + queue[0])
		all[queue[0]] = body + tag.ReplaceAllString(body, "")
		for _, match := range href.FindAllStringSubmatch(body, -1) {
			queue = append(queue, html.UnescapeString(match[1]))
		}
	}
	all["the log"] = s.Logs()
	return all
}

func leaks(text string) bool {
	return strings.Contains(text, credential) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(credential)))
}

func TestPlantedCredentialIsNowhere(t *testing.T) {
	s := newScene(t, "--log.level=debug")
	s.plant()
	output := s.output()
	for where, text := range output {
		if leaks(text) {
			t.Errorf("the credential is in %s", where)
		}
	}

	// The control: each place that was searched does tell of the writes.
	metrics, err := s.Metrics(t.Context())
	fixture.Must(t, err)
	for _, seen := range []struct{ resource, object, field string }{
		{"secrets", "secrets%2F" + s.namespace + "%2Flogin", "data.n"},
		{"configmaps", "configmaps%2F" + s.namespace + "%2Fsettings", "data.n"},
		{"deployments", "deployments.apps%2F" + s.namespace + "%2Fweb", "env[name=A].value"},
	} {
		for where, want := range map[string]string{
			"/object?id=" + seen.object: seen.field, "/api/v1/writes": seen.field, "/api/v1/findings": seen.resource, "the log": seen.resource,
		} {
			if !strings.Contains(output[where], want) {
				t.Errorf("%s does not mention %s", where, want)
			}
		}
		if metrics.Sum("churn_writes_total", daemon.Labels{"resource": seen.resource, "controller": "rotator-" + seen.resource}) == 0 {
			t.Errorf("no write to %s was counted", seen.resource)
		}
	}
}

// This also shows that the search can find a credential.
func TestShowValuesRevealsAllButSecrets(t *testing.T) {
	s := newScene(t, "--log.level=debug", "--show-values")
	s.plant()
	output := s.output()
	for where, want := range map[string]bool{
		"/writes?resource=configmaps": true, "/writes?resource=deployments.apps": true, "/api/v1/writes?resource=configmaps": true,
		"/writes?resource=secrets": false, "/api/v1/writes?resource=secrets": false, "/metrics": false, "the log": false,
	} {
		if text, read := output[where]; !read || leaks(text) != want {
			t.Errorf("%s: read %t, holds the credential %t, want %t", where, read, leaks(text), want)
		}
	}
}
