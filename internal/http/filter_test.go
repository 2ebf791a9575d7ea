package http

import (
	"net/http"
	"testing"

	"churn-exporter/internal/model"
	"churn-exporter/internal/model/scope"
)

// discovery is a Scope that watches these resources everywhere.
type discovery []scope.Resource

func (discovery) Selects(string) bool { return true }

func (d discovery) Resolve(pattern string) (names []string) {
	indexes, _ := scope.Select(pattern, d)
	for _, i := range indexes {
		names = append(names, model.Qualified(d[i].Group, d[i].Plural))
	}
	return names
}

func TestFiltersTakeWhatPeopleType(t *testing.T) {
	site := newSite(t, Options{})
	site.restamp(widget("shop", "web"), "stamper")
	site.restamp(widget("deploy", "runner"), "stamper")
	site.restamp(widget("shop", "system:Node"), "Stamper-Two")
	s := &server{Options: Options{State: site.state, Scope: discovery{
		{Version: "v1", Plural: "services", Aliases: []string{"service", "svc"}, Categories: []string{"all"}},
		{Group: "apps", Version: "v1", Plural: "deployments", Aliases: []string{"deployment", "deploy"}, Categories: []string{"all", "mine"}},
		{Group: "serving.example.com", Version: "v1", Plural: "services", Aliases: []string{"service", "ksvc"}, Categories: []string{"mine"}},
	}}}
	const deployments = "deployments.apps"
	for raw, want := range map[string]model.Filter{
		"resource=deploy":                           {Resource: deployments},
		"resource=Deployment+":                      {Resource: deployments},
		"resource=Deployment.v1.apps":               {Resource: deployments},
		"resource=Deployments":                      {Resource: deployments},
		"resource=all":                              {Resource: "all"},
		"resource=mine":                             {Resource: deployments + ",services.serving.example.com"},
		"resource=services&name=deploy/api":         {Resource: deployments, Name: "api"}, // typed over an earlier filter
		"name=WEB":                                  {Name: "web"},
		"controller=STAMPER":                        {Controller: "stamper"},
		"controller=stamper-two":                    {Controller: "Stamper-Two"},
		"controller=system:serviceaccount:shop:op":  {Controller: "sa:shop/op"},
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
	expect(t, site.get("/api/v1/writes?resource=Widget&name=shop/web", http.StatusOK), `"name":"web"`)
	expect(t, site.text("/object?id=Widget/shop/web"), "Last written")
}

func (discovery) NarrowsResources() bool { return false }
