package ui

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func TestPagesFollowAPartialFix(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	config := filepath.Join(t.TempDir(), "config.yaml")
	fixture.Must(t, os.WriteFile(config, []byte(quickFindings), 0o600))
	s := newScene(t, "--config", config)
	b.open(s.UIURL)
	s.shuffleEnv()
	quiet := s.api.ConfigMap(s.namespace, "quiet")
	stuck := s.api.ConfigMap(s.namespace, "stuck")
	fixed := s.api.ConfigMap(s.namespace, "fixed")
	stamper := s.api.As("stamper")
	stamper.Patch(quiet, `{"metadata":{"labels":{"written":"once"}}}`)
	now := func() string { return time.Now().Format(time.RFC3339Nano) }
	stampAll := func(int) {
		for _, path := range []string{stuck, fixed} {
			stamper.Patch(path, `{"metadata":{"annotations":{"first":%q,"second":%[1]q}}}`, now())
		}
	}
	s.loopUntilFound("configmaps", stampAll)
	for round := range 10 {
		stampAll(round)
		time.Sleep(100 * time.Millisecond)
	}
	b.await("#open", "metadata.annotations.first and metadata.annotations.second on 2 configmaps")

	for end := time.Now().Add(quietTime); time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
		stamper.Patch(stuck, `{"metadata":{"annotations":{"second":%q}}}`, now())
	}
	b.await("#open", "1 open finding", "restamping metadata.annotations.second on ConfigMap "+s.namespace+"/stuck")
	b.await("#cleared", "shuffler", "✓ cleared", "while it ran")
	fixture.Equal(t, "alarms on a cleared finding", []string{}, b.texts("#cleared :is(.alarm, .open, .urgent)"))
	b.follow("#cleared .sentence")
	b.await("#finding-status", "This loop has stopped")

	b.open(s.UIURL + "/controller?id=stamper")
	fixture.Eventually(t, func() error {
		metrics, err := s.Metrics(t.Context())
		fixture.Must(t, err)
		count := func(labels daemon.Labels) string { return strconv.Itoa(int(metrics.Sum("churn_writes_total", labels))) }
		want := count(daemon.Labels{"controller": "stamper", "class": "timestamp-only"}) + " " + count(daemon.Labels{"controller": "stamper"})
		if got := strings.ReplaceAll(strings.Join(b.texts("#targets td.n"), " "), ",", ""); got != want {
			return fmt.Errorf("wasted and all writes are %s on the page, and %s in the metrics", got, want)
		}
		return nil
	})
	b.open(s.UIURL + "/object?id=cm/" + s.namespace + "/quiet")
	b.await(".writes", "metadata.labels.written")
}
