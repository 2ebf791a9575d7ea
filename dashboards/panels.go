package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// Widths on Grafana's grid.
const (
	quarter = 6
	third   = 8
	half    = 12
	full    = 24
)

// line is one query of a graph.
type line struct{ legend, expr string }

func query(refID, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Datasource(datasource()).RefId(refID).Expr(expr)
}

func graph(title, description, unit string, lines ...line) *timeseries.PanelBuilder {
	panel := timeseries.NewPanelBuilder().Title(title).Description(description).Unit(unit).
		Datasource(datasource()).Span(half).Height(8).Min(0).ShowPoints(common.VisibilityModeNever).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending)).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom))
	for i, l := range lines {
		panel.WithTarget(query(string(rune('A'+i)), l.expr).Range().LegendFormat(l.legend))
	}
	return panel
}

// byClass stacks a graph whose legends are classes, in colours that stay
// the same from panel to panel.
func byClass(panel *timeseries.PanelBuilder) *timeseries.PanelBuilder {
	for _, c := range []struct{ class, colour string }{
		{"no-op", "red"}, {"timestamp-only", "orange"}, {"metadata-only", "purple"}, {"real", "blue"},
	} {
		panel.OverrideByName(c.class, []dashboard.DynamicConfigValue{{
			Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &c.colour},
		}})
	}
	return stacked(panel)
}

func stacked(panel *timeseries.PanelBuilder) *timeseries.PanelBuilder {
	return panel.FillOpacity(30).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
}

// number shows the present value in a neutral colour. Grafana's default would
// turn any value above 80 red.
func number(title, description, unit, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Unit(unit).
		Datasource(datasource()).Span(quarter).Height(4).
		ColorMode(common.BigValueColorModeNone).GraphMode(common.BigValueGraphModeNone).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		WithTarget(query("A", expr).Instant())
}

// organize holds the options of Grafana's transformation of that name.
type organize struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Rename  map[string]string `json:"renameByName"`
}

// list is a table with a row for each series now, and empty in its place when there is none.
func list(title, description, valueTitle, empty, expr string) *table.PanelBuilder {
	return table.NewPanelBuilder().Title(title).Description(description).Unit(units.Short).
		Datasource(datasource()).Span(full).Height(7).
		NoValue(empty).
		// Without this, an absent label, such as the core group, would show the text meant for an empty table.
		OverrideByFieldType("string", []dashboard.DynamicConfigValue{{Id: "noValue", Value: "-"}}).
		WithTarget(query("A", expr).Instant().Format(prometheus.PromQueryFormatTable)).
		WithTransformation(dashboard.DataTransformerConfig{
			Id: "organize", Options: organize{Exclude: map[string]bool{"Time": true}, Rename: map[string]string{"Value": valueTitle}},
		})
}

// dataLink is a link that a click on a value follows.
type dataLink struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// toController links to one controller's dashboard. name is the Grafana
// variable that holds the clicked controller.
func toController(name string) dataLink {
	return dataLink{
		Title: "Open this controller",
		URL: "/d/" + controllerUID + "?var-controller=${" + name + ":percentencode}&${__url_time_range}" +
			"&${datasource:queryparam}&${cluster:queryparam}&${namespace:queryparam}&${resource:queryparam}",
	}
}

// builders gives the link in the form that a panel takes. An override takes it as it is.
func (l dataLink) builders() []cog.Builder[dashboard.DashboardLink] {
	return []cog.Builder[dashboard.DashboardLink]{
		dashboard.NewDashboardLinkBuilder(l.Title).Type(dashboard.DashboardLinkTypeLink).Url(l.URL),
	}
}
