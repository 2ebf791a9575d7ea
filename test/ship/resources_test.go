package ship

import (
	"strings"
	"testing"
)

func TestTheMemoryLimitIsNeverBelowTheRequest(t *testing.T) {
	sh := newShell(t, "")
	for values, limited := range map[string]bool{
		``:                                      true,
		`resources: {requests: {memory: 500M}}`: true,
		`resources: {requests: {memory: 1Gi}}`:  false,
		`resources: {requests: {memory: 600000000}}`: false,
		`resources: null`: false,
	} {
		if got := strings.Contains(sh.template(values), "memory: 512Mi"); got != limited {
			t.Errorf("with %q, the limit is set: %v", values, got)
		}
	}
}
