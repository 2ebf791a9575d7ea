package http

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// page is what every template has: the request, the daemon's settings, and links that keep the filters.
type page struct {
	query
	Title, Path, Version       string
	Now                        time.Time
	Admission, Tap, ShowValues bool
	Saved                      *Saved
	Health                     watchHealth
	Reach                      report.Reach
	// IsLookingBack is true while the past is being read.
	IsLookingBack bool
	// HasStorage is true when the live objects are known.
	HasStorage bool
	// Filterable is true on the pages that the filters narrow.
	Filterable bool
	// root leads from this page to the overview.
	root      string
	directory model.Directory
	// id names the controller or the object that the page is about.
	id string
	// subject selects the writes of that controller or object.
	subject model.Filter
}

// Link leads to a path, without the filters. Like URL, it is relative to the page.
func (p *page) Link(path string) string { return p.root + strings.TrimPrefix(path, "/") }

// URL links to a path under the present filters, with the given names and values set.
func (p *page) URL(path string, pairs ...string) string {
	values := url.Values{}
	pairs = append([]string{"namespace", p.Namespace, "resource", p.Resource, "name", p.Name, "controller", p.Controller}, pairs...)
	for i := 0; i+1 < len(pairs); i += 2 {
		values.Del(pairs[i])
		if pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	return (&url.URL{Path: p.Link(path), RawQuery: values.Encode()}).String()
}

// ControllerURL links to a controller's page. The name is a parameter, as a field manager may be called "a/b" or "..".
func (p *page) ControllerURL(name string) string { return p.URL("/controller", "id", name) }

// ProgramURL links to the page of one program, and not of all that have its name.
func (p *page) ProgramURL(id model.Identity) string { return p.ControllerURL(id.ID()) }

// WritesURL links to the writes under the present filters, narrowed to what the page is about.
func (p *page) WritesURL() string {
	return p.URL("/writes",
		"namespace", cmp.Or(p.subject.Namespace, p.Namespace),
		"resource", cmp.Or(p.subject.Resource, p.Resource),
		"name", cmp.Or(p.subject.Name, p.Name),
		"controller", cmp.Or(p.subject.Controller, p.Controller),
	)
}

func (p *page) ObjectURL(group, resource, namespace, name string) string {
	if namespace == model.Other {
		// A folded finding's examples come with their namespaces.
		namespace = ""
	}
	return p.URL("/object", "id", model.Qualified(group, resource)+"/"+model.Namespaced(namespace, name))
}

// LongestURL links to this page with its lists at their longest, or is empty if they are.
func (p *page) LongestURL() string {
	if p.limit >= maxRows {
		return ""
	}
	return p.URL(p.Path, "id", p.id, "limit", strconv.Itoa(maxRows))
}

func (p *page) Filtered() bool { return p.Filter != model.Filter{} }

// Who describes the program that made a write.
func (p *page) Who(w *model.Write) model.Identity { return p.directory.Identify(w.Writer()) }

func (p *page) Folded() []string { return p.folded }

// Ago says when something happened. On saved input it gives the date, as "ago" would be read from the reader's clock.
func (p *page) Ago(at time.Time) string {
	switch {
	case at.IsZero():
		return "at an unknown time"
	case p.Saved != nil:
		return "on " + at.UTC().Format("2006-01-02 at 15:04:05")
	case p.Now.Sub(at) < 2*time.Second:
		return "just now"
	default:
		return duration(p.Now.Sub(at)) + " ago"
	}
}

// moment is a time of day, with its date unless that is today.
type moment struct{ Day, Clock string }

func (p *page) When(at time.Time) moment {
	if at.IsZero() {
		return moment{Clock: "unknown"}
	}
	m := moment{Day: at.UTC().Format(time.DateOnly), Clock: at.UTC().Format(time.TimeOnly)}
	if p.Saved == nil && m.Day == p.Now.UTC().Format(time.DateOnly) {
		m.Day = ""
	}
	return m
}

// maxRows bounds a list on a page whatever the limit, since a page is sent again at each refresh.
const maxRows = 1000

// rows is how long a list may be.
func (p *page) rows(byDefault int) int { return min(cmp.Or(p.limit, byDefault), maxRows) }
