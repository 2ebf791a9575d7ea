package http

import (
	"net/http"
	"net/url"
	"testing"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
)

func TestPagesTellOperatorsOfOneNameApart(t *testing.T) {
	s := newSite(t, Options{})
	cfg, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	cfg.Controllers = []config.Controller{{Name: "sa:db/operator", DisplayName: "<b>Postgres", Team: "data"}}
	s.state.Configure(cfg)
	s.repeat(func(n int) {
		for _, namespace := range []string{"db", "mq"} {
			e := s.event(widget("shop", namespace), "manager", stamped(n+1))
			e.By.User = "system:serviceaccount:" + namespace + ":operator"
			s.pipeline.Updated(model.Update{Event: e, OldJSON: stamped(n)})
		}
	})
	const db = "<b>Postgres (manager, sa:db/operator; team data)"
	const mq = "manager (sa:mq/operator)"
	for _, page := range []string{"/", "/writes", "/controller?id=manager"} {
		expect(t, s.text(page), db, mq)
		reject(t, s.text(page), "manager "+mq)
	}
	expect(t, s.text("/controller?id=manager"), "48 of 48 writes were wasted")
	expect(t, s.text("/controller?id=system:serviceaccount:mq:operator"), "24 of 24 writes were wasted")
	found := s.state.Findings(model.Filter{Controller: "sa:db/operator"})
	if len(found) != 1 {
		t.Fatalf("the account has %d findings", len(found))
	}
	for _, page := range []string{"/findings/" + found[0].ID, "/controller?id=" + url.QueryEscape("sa:db/operator")} {
		expect(t, s.text(page), db, "status.checked")
		reject(t, s.text(page), mq)
	}
}

func TestBadFeedRequests(t *testing.T) {
	s := newSite(t, Options{})
	expect(t, s.get("/api/v1/feed?cursor=x", http.StatusBadRequest), "cursor")
	expect(t, s.get("/api/v1/feed?controller=a", http.StatusBadRequest), "takes only")
	expect(t, s.get("/api/v1/feed?cursor=GONE-3", http.StatusOK), `"reset":true`)
}
