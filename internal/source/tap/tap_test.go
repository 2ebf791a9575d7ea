package tap

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"k8s.io/client-go/rest"
)

type warningCounter struct{ atomic.Int64 }

func (c *warningCounter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "no request") {
		c.Add(1)
	}
	return len(line), nil
}

func TestATapWarnsUntilItIsUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var warnings warningCounter
		tap, err := New(Options{Upstream: &rest.Config{Host: "https://127.0.0.1:1"}, Log: zerolog.New(&warnings)})
		if err != nil {
			t.Fatal(err)
		}
		go tap.WarnWhileUnused(t.Context())
		time.Sleep(5 * time.Minute)
		if warnings.Load() != 1 {
			t.Errorf("%d warnings in five minutes without a request, want 1", warnings.Load())
		}
		tap.record(httptest.NewRequest(http.MethodGet, "/api", nil))
		time.Sleep(24 * time.Hour)
		if warnings.Load() != 1 {
			t.Errorf("%d more warnings after a request", warnings.Load()-1)
		}
	})
}
