package ui

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	kubeproxy "k8s.io/apimachinery/pkg/util/proxy"

	"churn-exporter/test/fixture"
)

func TestBehindAProxy(t *testing.T) {
	b := newBrowser(t)
	s := newScene(t)
	s.shuffleEnv()
	target, err := url.Parse(s.UIURL)
	fixture.Must(t, err)

	// The API server will not proxy to a loopback address, so its rewriting of pages is run here.
	const kubectlPrefix = "/api/v1/namespaces/churn/services/churn-exporter:ui/proxy"
	for prefix, transport := range map[string]http.RoundTripper{
		"/tools/churn": http.DefaultTransport,
		kubectlPrefix:  &kubeproxy.Transport{PathPrepend: kubectlPrefix},
	} {
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.Transport = transport
		routes := http.NewServeMux()
		routes.Handle(prefix+"/", http.StripPrefix(prefix, proxy))
		routes.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s is outside %s", r.URL, prefix) })
		front := httptest.NewServer(routes)
		t.Cleanup(front.Close)

		b.open(front.URL + prefix + "/")
		b.follow(".findings .sentence")
		b.await("#advice", "Sort ")
		fixture.Equal(t, "styled, one level down", true, eval[bool](b, `document.styleSheets[0].cssRules.length > 0 && document.images[0].naturalWidth > 0`))
		b.awaitRefresh()
		b.follow("#evidence a[href*='/object']")
		b.follow("nav a[href*='/writes']")
		b.do(chromedp.SendKeys(chromedp.CSS("input[name=controller]"), "nobody"))
		b.follow(".filters button")
		b.await("main", "No recent write matches")
		b.follow("main .empty a")
		b.await(".writes", "shuffler")
		b.follow(".brand")
		fixture.Equal(t, "the overview's path", prefix+"/", eval[string](b, `location.pathname`))
	}
}
