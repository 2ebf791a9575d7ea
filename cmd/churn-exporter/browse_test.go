package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// browsing runs analyze --ui until the test ends, and returns a way to fetch its pages.
func browsing(t *testing.T, input string, wantCode int, flags ...string) (get func(path string) string) {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	messages, stderr := io.Pipe()
	code := make(chan int, 1)
	go func() {
		defer stderr.Close()
		code <- run(ctx, append([]string{"analyze", "-", "--ui", "--ui.listen-address=127.0.0.1:0"}, flags...), strings.NewReader(input), io.Discard, stderr)
	}()
	t.Cleanup(func() {
		cancel()
		if <-code != wantCode {
			t.Errorf("the exit code is not %d", wantCode)
		}
	})
	address := ""
	for lines := bufio.NewScanner(messages); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`http://127\S+`).FindString(lines.Text())
	}
	go io.Copy(io.Discard, messages) //nolint:errcheck // It only keeps later messages from blocking.
	return func(path string) string {
		t.Helper()
		reply, err := http.Get(address + path)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		if err != nil || reply.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s, %v", path, reply.Status, err)
		}
		return string(body)
	}
}

func TestThePagesShowLoopsThatEndedLongBeforeTheLog(t *testing.T) {
	log := linesOf("%s")(shuffled(hourOfAudit()))
	get := browsing(t, log, exitFindings)
	want := gjson.Get(execute(t, log, "analyze", "-", "--output=json").stdout, "findings|@ugly")
	if got := gjson.Get(get("/api/v1/findings"), "items|@ugly"); got.Raw != want.Raw || len(got.Array()) != 2 {
		t.Errorf("the API has\n%s\nand the report\n%s", got, want)
	}
	for path, text := range map[string]string{
		"/":                   "<h1>2 findings",
		"/?name=x":            "No findings match",
		"/coverage":           "as the version before them is not in the input: 2.",
		"/writes":             "releaser",
		"/overwrites":         "ending <time id=\"as-of\">2026-03-01 12:30:00 UTC",
		"/controller?id=left": "from 2026-03-01 11:30 to 2026-03-01 12:30 UTC",
		"/findings/" + want.Get("#(pattern=fight).id").Str: "on 2026-03-01 at 11:39:56",
	} {
		if page := get(path); !strings.Contains(page, text) || strings.Contains(page, " ago") || strings.Contains(page, "refresh.js") {
			t.Errorf("%s lacks %q, or runs on today's clock:\n%s", path, text, page)
		}
	}
}

func TestThePagesOfANarrowedOrTimelessInput(t *testing.T) {
	if page := browsing(t, linesOf("%s")(hourOfAudit()), 0, "--since=10m")("/"); !strings.Contains(page, "<h1>No findings</h1>") || !strings.Contains(page, "1 of 1 update classified") {
		t.Error(page)
	}
	const dumps = `{"kind":"Pod","metadata":{"name":"p"},"spec":1}{"kind":"Pod","metadata":{"name":"p"},"spec":2}`
	if page := browsing(t, dumps, exitError)("/"); !strings.Contains(page, "Covers no known period") || !strings.Contains(page, "<h1>Inconclusive") {
		t.Error(page)
	}
}

func TestThePagesStayOnLoopback(t *testing.T) {
	// With no input, a guard that failed would still bind nothing.
	if got := execute(t, "", "analyze", "--ui", "--ui.listen-address=:0"); got.code != exitError || !strings.Contains(got.stderr, "is not on loopback") {
		t.Errorf("%+v", got)
	}
}
