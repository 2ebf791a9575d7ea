package config

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"churn-exporter/internal/model"
)

//go:embed defaults.yaml
var defaults []byte

const (
	maxFileBytes = 1 << 20
	// A store of findings remembers as many writes of a loop as its threshold asks for.
	maxCount = 10000
)

// Load returns the defaults, with the file at path laid over them unless path is empty.
func Load(path string) (Config, error) {
	if path == "" {
		return parse(nil)
	}
	text, err := readFile(path)
	return parseFile(path, text, err)
}

func parseFile(path string, text []byte, readErr error) (cfg Config, err error) {
	err = readErr
	if err == nil {
		cfg, err = parse(text)
	}
	if err != nil {
		return Config{}, fmt.Errorf("--config %s: %w", path, err)
	}
	return cfg, nil
}

func parse(text []byte) (cfg Config, err error) {
	if err := cfg.overlay(defaults); err != nil {
		return Config{}, fmt.Errorf("built-in config: %w", err)
	}
	for i := range cfg.Expected {
		cfg.Expected[i].BuiltIn = true
	}
	if err := cfg.overlay(text); err != nil {
		return Config{}, err
	}
	return cfg, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, errors.New("larger than 1 MiB")
	}
	return text, err
}

func (c *Config) overlay(text []byte) error {
	builtIn := c.Expected
	c.Expected = nil
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	decode := func() error { return decoder.Decode(c) }
	if isList(text) {
		decode = func() error { return decoder.Decode(&c.Expected) }
	}
	if err := decode(); err != nil && !errors.Is(err, io.EOF) {
		return inPlainWords(err)
	}
	for {
		var extra yaml.Node
		if err := decoder.Decode(&extra); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return inPlainWords(err)
		} else if extra.Content[0].ShortTag() != "!!null" {
			return fmt.Errorf("line %d: a second YAML document; put everything in one", extra.Line)
		}
	}
	err := c.validate()
	c.Expected = append(c.Expected, builtIn...)
	return err
}

// isList reports whether a file holds nothing but the items of `expected:`, as findings offer them.
func isList(text []byte) bool {
	var items []yaml.Node
	return yaml.Unmarshal(text, &items) == nil && len(items) > 0
}

var unknownKey = regexp.MustCompile(`field (.+) not found in type config\.\w+`)

// inPlainWords rewrites the parser's errors, which speak of Go types.
func inPlainWords(err error) error {
	var typeError *yaml.TypeError
	if !errors.As(err, &typeError) {
		return err
	}
	text := unknownKey.ReplaceAllString(strings.Join(typeError.Errors, "\n"), `unknown key "$1"`)
	return errors.New(strings.NewReplacer(
		"cannot unmarshal", "cannot read",
		"into time.Duration", "as a duration such as 90s or 10m",
		"into int", "as a whole number",
		"into float64", "as a number",
		"into []config.Expected", "as a list of entries",
		"into config.Expected", "as an entry with resource and maxPerMinute",
		"into []config.Controller", "as a list of entries",
		"into config.Controller", "as an entry with a name",
		"into config.Thresholds", "as thresholds by pattern",
		"into config.Threshold", "as a threshold with count and within",
		"into config.Config", "as a config with thresholds, expected and controllers",
		"into []string", "as a string or a list of strings",
	).Replace(text))
}

func (c *Config) validate() error {
	problems := []error{validateControllers(c.Controllers)}
	check := func(ok bool, format string, where string) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, where))
		}
	}
	for name, t := range c.Thresholds.All() {
		check(t.Count >= 2 && t.Count <= maxCount, "thresholds.%s.count must be from 2 to 10000", name)
		check(t.Within >= time.Second && t.Within <= 24*time.Hour, "thresholds.%s.within must be from 1s to 24h", name)
	}
	check(c.Thresholds.MinSpan >= 0 && c.Thresholds.MinSpan <= 24*time.Hour, "thresholds.%s must be from 0s to 24h", "minSpan")
	check(c.Thresholds.MinQuiet >= time.Second && c.Thresholds.MinQuiet <= 24*time.Hour, "thresholds.%s must be from 1s to 24h", "minQuiet")

	for i, e := range c.Expected {
		where := fmt.Sprintf("expected[%d]", i)
		check(len(e.Resource) > 0, `%s.resource is missing; "*" means all`, where)
		check(e.MaxPerMinute > 0 && e.MaxPerMinute <= maxCount, "%s.maxPerMinute must be above 0 and at most 10000", where)
		for _, globs := range []Globs{e.Namespace, e.Name, e.Path, e.Controller, e.Pattern} {
			check(globs == nil || len(globs) > 0, "%s has an empty list, which matches nothing; leave the key out to match all", where)
		}
		for _, glob := range e.Pattern {
			known := slices.ContainsFunc(append(model.Patterns(), Runaway), func(p model.Pattern) bool { return matches(glob, string(p)) })
			check(known, "%s is no pattern", fmt.Sprintf("%s.pattern: %q", where, glob))
		}
	}
	return errors.Join(problems...)
}
