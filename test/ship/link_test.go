package ship

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"churn-exporter/test/demo"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// followLink opens an alert's ui_url, which must lead to the culprit's findings and to no others.
func followLink(p prometheus, d *demo.Demo, link, controller string) {
	p.t.Helper()
	query, isLocal := strings.CutPrefix(link, "http://127.0.0.1:9781/")
	if !isLocal {
		p.t.Fatalf("the link for %s is %q", controller, link)
	}
	fixture.Eventually(p.t, func() error {
		page, err := process.Get(p.t.Context(), http.DefaultClient, d.Exporter.UIURL+"/"+query)
		if err != nil {
			return err
		}
		// The page passes over a parameter that it does not know. The API refuses it.
		body, err := process.Get(p.t.Context(), http.DefaultClient, d.Exporter.UIURL+"/api/v1/findings"+query)
		if err != nil {
			return err
		}
		var findings struct {
			Items []struct {
				ID                    string
				Controllers, Suspects []string
			}
		}
		if err := json.Unmarshal(body, &findings); err != nil || len(findings.Items) == 0 {
			return fmt.Errorf("%s selects no finding: %s", link, body)
		}
		for _, f := range findings.Items {
			if !slices.Contains(slices.Concat(f.Controllers, f.Suspects), controller) {
				return fmt.Errorf("%s selects a finding about %v", link, f.Controllers)
			}
			if !strings.Contains(string(page), `href="./findings/`+f.ID) {
				return fmt.Errorf("%s does not lead to finding %s", link, f.ID)
			}
		}
		return nil
	})
}
