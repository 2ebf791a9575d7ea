package main

import (
	"errors"
	"net/url"
)

// webURL is a flag that holds an absolute HTTP URL.
type webURL struct{ url.URL }

func (u *webURL) Set(text string) error {
	parsed, err := url.Parse(text)
	if text != "" && (err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "") {
		return errors.New("not a URL such as https://tools.example.com/churn/")
	}
	u.URL = *parsed
	return nil
}

func (*webURL) Type() string { return "URL" }
