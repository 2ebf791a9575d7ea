package main

import (
	"errors"
	"net/url"
	"time"

	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/source/file"
)

// webURL is a flag that holds an absolute HTTP URL.
type webURL struct{ *url.URL }

func (u webURL) Set(text string) error {
	parsed, err := url.Parse(text)
	isWebURL := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != ""
	if text != "" && !isWebURL {
		return errors.New("not a URL such as https://tools.example.com/churn/")
	}
	*u.URL = *parsed
	return nil
}

func (webURL) Type() string { return "URL" }

// boundFlag is the value of --since or --until.
type boundFlag struct {
	file.Bound
	text string
}

func (f *boundFlag) String() string { return f.text }
func (f *boundFlag) Type() string   { return "time" }

func (f *boundFlag) Set(text string) error {
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		*f = boundFlag{file.Bound{Ago: ago}, text}
		return nil
	}
	// A time without a zone is in UTC, as the logs' are.
	for m := range timestamp.All(text) {
		if timestamp.Whole(text) {
			*f = boundFlag{file.Bound{Time: m.Time}, text}
			return nil
		}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04Z07:00", "2006-01-02T15:04", "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, text); err == nil {
			*f = boundFlag{file.Bound{Time: t}, text}
			return nil
		}
	}
	return errors.New("it is neither a time such as 2026-03-01T10:00:00Z nor a duration such as 30m")
}
