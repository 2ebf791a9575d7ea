package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// auditedWrites logs patches to one ConfigMap at the given pace, without managedFields. data returns each version's.
func auditedWrites(count int, every time.Duration, data func(i int, at time.Time) string) (log string) {
	for i := range count {
		at := logStart.Add(time.Duration(i) * every)
		log += auditedWrite("a", i+1, at, data(i, at))
	}
	return log
}

func auditedWrite(name string, version int, at time.Time, data string) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%[1]s%[2]d","stage":"ResponseComplete","verb":"patch",`+
		`"requestURI":"/api/v1/namespaces/shop/configmaps/%[1]s","userAgent":"operator","user":{"username":"operator"},"responseStatus":{"code":200},`+
		`"objectRef":{"resource":"configmaps","namespace":"shop","name":%[1]q},"stageTimestamp":%[3]q,"responseObject":{"kind":"ConfigMap","apiVersion":"v1",`+
		`"metadata":{"name":%[1]q,"namespace":"shop","uid":%[1]q,"resourceVersion":"%[2]d"},"data":{"value":%[4]q}}}`+"\n",
		name, version, at.Format(time.RFC3339Nano), data)
}

func flips(i int, _ time.Time) string { return []string{"on", "off"}[i%2] }

func TestABurstInAShortPeriodGetsAWarning(t *testing.T) {
	for _, c := range []struct {
		why, log   string
		code       int
		hasWarning bool
	}{
		{"a loop that is seen for long enough", auditedWrites(40, 3*time.Second, flips), exitFindings, false},
		{"the same writes within four seconds", auditedWrites(40, time.Second/10, flips), 0, true},
		{"a few writes in as short a time", auditedWrites(4, time.Second, flips), 0, false},
	} {
		got := execute(t, c.log, "analyze", "-")
		if got.code != c.code || strings.Contains(got.stderr, "cannot tell a burst from a loop") != c.hasWarning {
			t.Errorf("%s: %+v", c.why, got)
		}
	}
}

func TestAnAuditEventWithAWrongClockSpoilsOnlyItself(t *testing.T) {
	log := auditedWrites(40, 3*time.Second, flips)
	want := execute(t, log, "analyze", "-", "--since=90s")
	for _, years := range []int{-50, 1, 50} {
		got := execute(t, log+auditedWrite("b", 1, logStart.AddDate(years, 0, 0), ""), "analyze", "-", "--since=90s")
		if got.code != exitFindings || got.stdout != want.stdout || !strings.Contains(got.stderr, "wrong clock") {
			t.Errorf("%d years off: %+v", years, got)
		}
	}
	sparse := execute(t, auditedWrites(40, 48*time.Hour, flips), "analyze", "-")
	if !strings.Contains(sparse.stdout, "39 of 40 updates") || strings.Contains(sparse.stderr, "wrong clock") {
		t.Errorf("a log with days between all its events: %+v", sparse)
	}
}

// Without managedFields, only the source knows how much time has passed since the write before.
func TestAnExpiryThatMovesWithTheClockIsARestamp(t *testing.T) {
	for want, expiry := range map[string]func(int, time.Time) string{
		"timestamp-only": func(_ int, at time.Time) string { return at.Add(time.Hour).Format(time.RFC3339) },
		"real":           func(i int, at time.Time) string { return at.AddDate(0, 0, i+1).Format(time.RFC3339) },
	} {
		log := auditedWrites(2, time.Minute, expiry)
		var recording string
		for line := range strings.Lines(log) {
			recording += gjson.Get(line, `{"type":!"MODIFIED","time":stageTimestamp,"object":responseObject}`).Raw
		}
		for _, input := range []string{log, recording} {
			got := execute(t, input, "analyze", "-", "--writes", "--output=json")
			if class := gjson.Get(got.stdout, "writes.0.class").Str; class != want {
				t.Errorf("got %q, want %s, of %s", class, want, input)
			}
		}
	}
}
