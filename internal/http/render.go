package http

import (
	"embed"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

//go:embed templates assets
var files embed.FS

func parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"join": strings.Join, "namespaced": model.Namespaced, "qualified": model.Qualified, "classes": model.Classes,
		"number": report.Number, "count": report.Count, "rate": report.Rate, "size": words.Size, "share": share, "duration": duration,
		"printable": report.Printable, "pathParts": pathParts,
		"explainClass": explainClass, "explainEvidence": explainEvidence,
		"responses": report.Responses, "hasRate": report.HasRate, "perMinute": report.PerMinute, "unit": report.Unit, "harm": report.Harm, "trigger": report.Trigger, "cost": report.Cost, "acceptance": report.Acceptance,
		"caveat": report.Caveat, "remaining": report.Remaining, "noDiff": report.NoDiff, "overwriteVerb": report.OverwriteVerb,
		"load": report.Load, "place": report.Place, "objects": report.Objects, "growth": report.Growth,
		"percent":   func(v float64) string { return strconv.FormatFloat(v, 'f', 2, 64) + "%" },
		"clock":     func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
		"timestamp": func(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" },
	}).ParseFS(files, "templates/*.html"))
}

// view is a page's data and the name of its template.
type view interface{ template() string }

// problem is the page for a request that cannot be answered.
type problem struct {
	*page
	status  int
	Message string
	// header is added to the reply.
	header http.Header
}

func (problem) template() string { return "problem.html" }

func (p *page) problem(status int, title, format string, args ...any) view {
	p.Title = title
	return problem{page: p, status: status, Message: fmt.Sprintf(format, args...)}
}

func (s *server) page(build func(*page, *http.Request) view) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q, err := s.parseQuery(r.URL.RawQuery, false)
		p := &page{
			query: q, Path: r.URL.Path, root: toRoot(r.URL), id: r.URL.Query().Get("id"),
			Now: s.Now(), Health: s.watchHealth(), Saved: s.Saved, directory: s.State,
			Version: s.Version, Admission: s.Admission, Tap: s.Tap, ShowValues: s.ShowValues, HasStorage: s.Census != nil,
		}
		if s.Saved == nil {
			p.Reach = report.ReachOf(s.coverageOf(q.Resource), p.Now)
			p.IsLookingBack = s.isLookingBack()
		}
		var v view
		if err != nil {
			v = p.problem(http.StatusBadRequest, "Bad request", "%v", err)
		} else {
			v = build(p, r)
		}
		status := http.StatusOK
		if failed, ok := v.(problem); ok {
			status = failed.status
			maps.Copy(w.Header(), failed.header)
		}
		var html strings.Builder
		if err := s.templates.ExecuteTemplate(&html, v.template(), v); err != nil {
			s.fail(w, err)
			return
		}
		send(w, status, "text/html; charset=utf-8", escapeInvisible(html.String()))
	}
}

// escapeInvisible escapes control, bidirectional and invisible characters. It takes the
// whole page, so that no template can forget it; templates indent with spaces.
func escapeInvisible(html string) []byte {
	out := make([]byte, 0, len(html))
	for text := range strings.SplitSeq(html, "\n") {
		if text != "" && strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
			text = report.Printable(text)
		}
		out = append(append(out, text...), '\n')
	}
	return out
}
