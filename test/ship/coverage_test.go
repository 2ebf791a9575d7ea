package ship

import (
	"html"
	"regexp"

	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// uiPort is no container port while the UI stays on loopback.
const uiPort = "9781"

// offered returns the text that the Coverage page offers to be copied under an id.
func (p *pod) offered(id string) string {
	p.t.Helper()
	page, err := process.Get(p.t.Context(), p.anonymous, "http://"+p.addresses[uiPort]+"/coverage")
	fixture.Must(p.t, err)
	match := regexp.MustCompile(`(?s)<pre id="` + id + `"[^>]*>(.*?)</pre>`).FindSubmatch(page)
	if match == nil {
		p.t.Fatalf("Coverage offers no %s:\n%s", id, page)
	}
	return html.UnescapeString(string(match[1]))
}

// testOfferedGrants renders the chart offline, where Helm finds no CRDs, and follows what Coverage says.
func testOfferedGrants(c cluster) {
	const (
		namespace = "offline"
		watched   = "watch: {namespaces: [offline], resources: [configmaps, '*.offered.example.com']}\nextraArgs: [--resources=secrets, --resources=events]\n"
	)
	c.namespaces(namespace)
	c.define("Kite", "a.offered.example.com")
	c.define("Boat", "b.offered.example.com")
	deploy := func(values string, flags ...string) *pod {
		c.pipe(c.template(values, append(flags, "--namespace="+namespace)...), "kubectl", "apply", "--namespace", namespace, "--filename=-")
		return c.runPod(namespace, release)
	}
	own := watched + "rbac: {extraGroups: [a.offered.example.com]}"
	p := deploy(own)
	expect(c.t, "forbidden at first", p.resourcesIn("forbidden"), "boats.b.offered.example.com", "events", "secrets")
	values := p.offered("values")
	manifest := p.offered("manifest")

	// Helm replaces a list, so the offered one must not take away the group that was granted before.
	p = deploy(own, "--values="+writeFile(c.t, c.home, "offered.yaml", values))
	expect(c.t, "forbidden with "+values, p.resourcesIn("forbidden"))

	c.apply("%s", manifest)
	expect(c.t, "forbidden with "+manifest, deploy(own).resourcesIn("forbidden"))
	c.pipe(c.template(own, "--namespace="+namespace), "kubectl", "delete", "--namespace", namespace, "--filename=-")
}
