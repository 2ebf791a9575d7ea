package serve

import (
	"errors"
	"fmt"
	"net/url"
	"time"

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

func (o *Options) validate() error {
	var problems []error
	if _, err := listen.Authenticates(o.Web.ConfigFile); err != nil {
		problems = append(problems, fmt.Errorf("--web.config.file: %w", err))
	}
	if guarded, err := listen.Authenticates(o.UI.ConfigFile); err != nil {
		problems = append(problems, fmt.Errorf("--ui.config.file: %w", err))
	} else if o.UI.Address != "" && !listen.IsLoopback(o.UI.Address) && !guarded && !o.UI.AllowUnauthenticated {
		problems = append(problems, fmt.Errorf("--ui.listen-address %s would show object contents to the network: "+
			"give --ui.config.file with basic_auth_users or client certificates, or --ui.allow-unauthenticated", o.UI.Address))
	}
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
