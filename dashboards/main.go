// Command dashboards writes the Grafana dashboards as JSON. Run it from this
// folder with `go run .`.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
)

// folders each get a copy, because Helm reads only files inside the chart.
var folders = []string{".", "../deploy/helm/churn-exporter/dashboards"}

func main() {
	if err := write(); err != nil {
		fmt.Fprintln(os.Stderr, "dashboards:", err)
		os.Exit(1)
	}
}

func write() error {
	files, err := render()
	if err != nil {
		return err
	}
	for _, folder := range folders {
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
				return fmt.Errorf("%w (run this from the dashboards folder)", err)
			}
		}
	}
	return nil
}

// render returns each dashboard's JSON by file name.
func render() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, builder := range []*boardBuilder{overview(), oneController(), health()} {
		built, err := builder.Build()
		if err != nil {
			return nil, err
		}
		// Links to one panel use its id, which the SDK leaves unset.
		var id uint32
		for _, item := range built.Panels {
			id++
			if item.Panel != nil {
				item.Panel.Id = cog.ToPtr(id)
			} else {
				item.RowPanel.Id = id
			}
		}
		content, err := json.MarshalIndent(built, "", "  ")
		if err != nil {
			return nil, err
		}
		files[*built.Uid+".json"] = append(content, '\n')
	}
	return files, nil
}
