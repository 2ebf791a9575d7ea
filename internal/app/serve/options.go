package serve

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/rs/zerolog"

	"churn-exporter/internal/lib/listen"
	"churn-exporter/internal/view/metrics"
)

// Options are the daemon's settings.
type Options struct {
	Sources SourceOptions
	// FallbackNamespaces are watched if watching all namespaces is forbidden.
	FallbackNamespaces []string
	ConfigFile         string
	ShowValues         bool
	Metrics            metrics.Options
	Web                Listener
	UI                 UI
}

// Listener is an address, and the exporter-toolkit file that guards it.
type Listener struct {
	Address, ConfigFile string
}

// UI says how the pages and the API are served. Without an address, they are not.
type UI struct {
	Listener
	ExternalURL                 url.URL
	AllowUnauthenticated, Pprof bool
}

// security holds what guards each listener.
type security struct {
	web, ui *listen.Security
}

// loadSecurity refuses to serve the UI to the network without authentication.
func (o *Options) loadSecurity(log zerolog.Logger) (security, error) {
	web, webErr := listen.FromWebConfig(o.Web.ConfigFile, log)
	if webErr != nil {
		webErr = fmt.Errorf("--web.config.file: %w", webErr)
	}
	ui, uiErr := listen.FromWebConfig(o.UI.ConfigFile, log)
	isExposed := o.UI.Address != "" && !listen.IsLoopback(o.UI.Address)
	if uiErr != nil {
		uiErr = fmt.Errorf("--ui.config.file: %w", uiErr)
	} else if isExposed && !ui.Authenticates() && !o.UI.AllowUnauthenticated {
		uiErr = fmt.Errorf("--ui.listen-address %s would show object contents to the network: "+
			"give --ui.config.file with basic_auth_users or client certificates, or --ui.allow-unauthenticated", o.UI.Address)
	}
	return security{web: web, ui: ui}, errors.Join(webErr, uiErr)
}

func (o *Options) validate() error {
	var problems []error
	if o.Web.Address == "" {
		problems = append(problems, errors.New("--web.listen-address must not be empty"))
	}
	if o.Metrics.MaxSeries < metrics.MinSeries {
		problems = append(problems, fmt.Errorf("--metrics.max-series must be at least %d", metrics.MinSeries))
	}
	if o.Metrics.IdleAfter < time.Second {
		problems = append(problems, errors.New("--metrics.series-ttl must be at least 1s"))
	}
	return errors.Join(problems...)
}
