package file_test

import (
	"testing"

	"churn-exporter/internal/source/file"
)

func TestQueriesAreInTimeOrderWithWrites(t *testing.T) {
	watch := call{verb: "watch", who: "z", extra: `,"requestReceivedTimestamp":"2026-03-01T10:00:00.004Z"`}
	log := auditLog(call{verb: "list", who: "x"}, created, call{verb: "get", who: "y"}, patch("b", 2, 2), watch)
	const want = "list deployments by x, created by a, get deployments by y, deployments 1>2 by b, watch deployments by z"
	if said, _, err := read(&file.Filter{}, log); said != want || err != nil {
		t.Errorf("%q, %v", said, err)
	}
	if said, _, err := read(&file.Filter{Namespaces: []string{"other"}}, log); said != "" || err != nil {
		t.Errorf("in another namespace: %q, %v", said, err)
	}
}
