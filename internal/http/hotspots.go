package http

import "churn-exporter/internal/model"

type hotspotList struct {
	*page
	Rows []hotspotRow
	More int
}

type hotspotRow struct {
	*model.Hotspot
	Bytes int
	// IsHeaviest marks the one of several that stores the most.
	IsHeaviest bool
}

func newHotspotList(p *page, ranked []model.Hotspot, limit int) hotspotList {
	// The API has the rest.
	const mostHotspots = 100
	shown := model.Busiest(ranked, min(limit, mostHotspots))
	l, heaviest := hotspotList{page: p, More: len(ranked) - len(shown)}, model.Heaviest(shown)
	for i := range shown {
		l.Rows = append(l.Rows, hotspotRow{&shown[i], int(shown[i].BytesPerMinute), i == heaviest && len(shown) > 1})
	}
	return l
}
