package http

import (
	"net/http"
	"testing"

	"churn-exporter/internal/model"
)

func TestFiltersTakeWhatPeopleType(t *testing.T) {
	site := newSite(t, Options{})
	site.restamp(widget("shop", "web"), "stamper")
	site.restamp(widget("deploy", "runner"), "stamper")
	coverage := []model.Coverage{
		{Version: "v1", Resource: "services", Aliases: []string{"service", "svc"}},
		{Group: "apps", Version: "v1", Resource: "deployments", Aliases: []string{"deployment", "deploy"}},
		{Group: "serving.example.com", Version: "v1", Resource: "services", Aliases: []string{"service", "ksvc"}},
	}
	s := &server{Options: Options{State: site.state, Coverage: func() []model.Coverage { return coverage }}}
	const deployments = "deployments.apps"
	for raw, want := range map[string]model.Filter{
		"resource=deploy":                           {Resource: deployments},
		"resource=Deployment+":                      {Resource: deployments},
		"resource=Deployment.v1.apps":               {Resource: deployments},
		"resource=Deployments":                      {Resource: "deployments"},
		"resource=Service":                          {Resource: "services"},
		"resource=ksvc":                             {Resource: "services.serving.example.com"},
		"resource=deploy.other":                     {Resource: "deploy.other"},
		"resource=Widget":                           {Resource: "widgets.a.example.com"}, // written, though not watched
		"resource=deploy/web":                       {Resource: deployments, Name: "web"},
		"resource=Deployment+shop/web":              {Resource: deployments, Namespace: "shop", Name: "web"},
		"name=+shop/web%0A":                         {Namespace: "shop", Name: "web"},
		"name=deployment.apps/web":                  {Resource: deployments, Name: "web"},
		"name=deploy/runner":                        {Namespace: "deploy", Name: "runner"},
		"name=Deployment+shop/web":                  {Resource: deployments, Namespace: "shop", Name: "web"},
		"name=system:Node":                          {Name: "system:Node"},
		"namespace=Shop/web":                        {Namespace: "shop", Name: "web"},
		"controller=sa:shop/operator+&namespace=++": {Controller: "sa:shop/operator"},
	} {
		if q, err := s.parseQuery(raw, true); err != nil || q.Filter != want {
			t.Errorf("%s: %+v, %v; want %+v", raw, q.Filter, err, want)
		}
	}
	expect(t, site.get("/api/v1/writes?resource=wd&name=shop/web", http.StatusOK), `"name":"web"`)
	expect(t, site.text("/object?id=Widget/shop/web"), "Last written")
}
