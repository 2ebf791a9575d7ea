package http

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestALinkToAnUnknownFindingRetriesAndThenLeadsToItsWriter(t *testing.T) {
	s := newSite(t, Options{})
	follow := func(path string) *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		s.handler.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		return reply
	}
	const link = "/findings/0123?controller=sa:shop/operator"
	if reply := follow(link); reply.Code != http.StatusNotFound || reply.Header().Get("Refresh") == "" {
		t.Errorf("just after the start: %d, %v", reply.Code, reply.Header())
	}
	s.now = s.now.Add(findingsReturnWithin)
	if reply := follow(link); reply.Code != http.StatusFound || reply.Header().Get("Location") != "../controller?id=sa%3Ashop%2Foperator" {
		t.Errorf("later: %d, %v", reply.Code, reply.Header())
	}
	if reply := follow("/findings/0123"); reply.Code != http.StatusNotFound || reply.Header().Get("Refresh") != "" {
		t.Errorf("later, with no writer: %d, %v", reply.Code, reply.Header())
	}
}

func TestPagesSayHowFarBackTheySee(t *testing.T) {
	s := newSite(t, Options{})
	s.coverage = []model.Coverage{
		{Resource: "configmaps", State: model.Watching, Since: s.now.Add(-20 * time.Minute)},
		{Resource: "pods", State: model.Watching, Since: s.now.Add(-75 * time.Second)},
	}
	for _, path := range []string{"/", "/writes", "/coverage"} {
		expect(t, s.get(path, http.StatusOK), "Sees back 20m, but less far on pods (75s).")
	}
	expect(t, s.get("/?resource=pods", http.StatusOK), "Sees back 75s.")
	expect(t, s.get("/api/v1/status", http.StatusOK), `"reachSeconds":{"configmaps":1200,"pods":75}`)
}
