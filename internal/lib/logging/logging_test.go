package logging

import (
	"fmt"
	"strings"
	"testing"
)

func TestNewFollowsTheLevelAndFormat(t *testing.T) {
	for _, tc := range []struct{ level, format, want string }{
		{"info", "json", `"message":"hello"`},
		{"debug", "text", "INF hello"},
		{"warn", "text", ""},
	} {
		var out strings.Builder
		log, err := New(&out, tc.level, tc.format)
		log.Info().Msg("hello")
		isSilent := out.Len() == 0
		if err != nil || !strings.Contains(out.String(), tc.want) || isSilent != (tc.want == "") {
			t.Errorf("%s as %s: got %q and error %v, want %q", tc.level, tc.format, out.String(), err, tc.want)
		}
	}
}

func TestNewNamesEveryBadFlag(t *testing.T) {
	// zerolog knows the level trace, but the flag does not offer it.
	_, err := New(&strings.Builder{}, "trace", "xml")
	for _, want := range []string{`--log.level is "trace"`, `--log.format is "xml"`} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("no %q in %v", want, err)
		}
	}
}
