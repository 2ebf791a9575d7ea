// Package logging sets up the log, and keeps it from blocking.
package logging

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-logr/zerologr"
	"github.com/rs/zerolog"
	"golang.org/x/term"
	"k8s.io/klog/v2"
)

// New returns a logger even with an error, so that other mistakes can be reported with it.
func New(out io.Writer, level, format string) (zerolog.Logger, error) {
	var problems []error
	parsed, err := zerolog.ParseLevel(level)
	if err != nil || !slices.Contains([]string{"debug", "info", "warn", "error"}, level) {
		problems = append(problems, fmt.Errorf("--log.level is %q, not debug, info, warn or error", level))
	}
	switch format {
	case "json":
	case "text":
		out = zerolog.ConsoleWriter{Out: out, NoColor: !isTerminal(out), TimeFormat: time.RFC3339, FormatFieldValue: formatField}
	default:
		problems = append(problems, fmt.Errorf("--log.format is %q, not text or json", format))
	}
	return zerolog.New(zerolog.SyncWriter(out)).Level(parsed).With().Timestamp().Logger(), errors.Join(problems...)
}

// formatField keeps a terminal's control characters out of a field that is JSON. zerolog quotes only strings.
func formatField(value any) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, fmt.Sprintf("%s", value))
}

func isTerminal(out io.Writer) bool {
	if queue, ok := out.(*Queue); ok {
		out = queue.out
	}
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// RouteKlog passes on client-go's errors. Its other lines say less well what the informers log.
func RouteKlog(log zerolog.Logger) {
	if log.GetLevel() > zerolog.DebugLevel {
		log = log.Level(zerolog.ErrorLevel)
	}
	klog.SetLogger(zerologr.New(&log))
}
