package http

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

func TestNoLinkLeavesThePrefix(t *testing.T) {
	const prefix = "/tools/churn"
	for name, busy := range map[string]bool{"empty": false, "busy": true} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, Options{})
			s.coverage = []model.Coverage{{Resource: "pods", State: model.Forbidden}}
			if busy {
				s.restamp(widget("shop", "a"), "stamper")
			}
			s.handler = http.StripPrefix(prefix, s.handler)
			pages := s.crawlFrom(prefix+"/", prefix+"/?namespace=nothing")
			for _, lost := range []string{"/findings/gone", "/findings/a%2Fb", "/no/such/page/"} {
				pages[prefix+lost] = s.get(prefix+lost, http.StatusNotFound)
			}
			for at, page := range pages {
				for _, link := range links(page) {
					if strings.HasPrefix(link, "/") || !strings.HasPrefix(resolve(t, at, link), prefix+"/") {
						t.Errorf("%s links to %s: write {{.URL \"/path\"}} or {{.Link \"/path\"}}", at, link)
					}
				}
			}
			if busy && pages[prefix+s.onlyFinding()] == "" {
				t.Error("the crawl did not reach the finding")
			}
		})
	}
}

// The crawl cannot see the branches of a template that it does not set off.
func TestNoSourceHoldsALinkToTheRoot(t *testing.T) {
	for _, dir := range []string{"templates", "assets"} {
		entries, err := files.ReadDir(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries {
			text, err := files.ReadFile(dir + "/" + entry.Name())
			if err != nil {
				t.Fatal(err)
			}
			reject(t, string(text), `href="/`, `src="/`, `action="/`, `="{{.Path}}`, `fetch("/`, "fetch(`/", `url(/`, `from "/`)
		}
	}
}

func TestExternalURL(t *testing.T) {
	s := newSite(t, Options{Loopback: true, Pprof: true, ExternalURL: url.URL{Scheme: "https", Host: "Tools.example.com:8443", Path: "/tools/churn/"}})
	s.restamp(widget("shop", "a"), "stamper")
	for _, root := range []string{"", "/tools/churn"} {
		if s.crawlFrom(root + "/")[root+s.onlyFinding()] == "" {
			t.Errorf("no finding under %q", root)
		}
	}
	for host, want := range map[string]int{"tools.example.com": http.StatusOK, "tools.example.com:8443": http.StatusOK, "example.com": http.StatusForbidden} {
		if got := s.request(http.MethodGet, host, "/tools/churn/").Code; got != want {
			t.Errorf("as %s: status %d, want %d", host, got, want)
		}
	}
	for from, want := range map[string]string{
		"/tools/churn?namespace=shop": "/tools/churn/?namespace=shop",
		"/tools/churn/debug":          "/tools/churn/debug/pprof/",
		"/tools/churn/debug/":         "/tools/churn/debug/pprof/",
		"/tools/churn/debug/pprof":    "/tools/churn/debug/pprof/",
	} {
		to := s.request(http.MethodGet, "localhost", from).Header().Get("Location")
		if strings.HasPrefix(to, "/") || resolve(t, from, to) != want {
			t.Errorf("%s redirects to %q, want a relative way to %s", from, to, want)
		}
		s.get(want, http.StatusOK)
	}
}
