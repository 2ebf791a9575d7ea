package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"

	"churn-exporter/internal/model"
)

type jsonRenderer struct{ listWrites bool }

func openJSON(out io.Writer) {
	fmt.Fprintf(out, "{\n  \"version\": %d,\n", formatVersion)
}

func (jsonRenderer) write(out io.Writer, w *model.Write, isFirst bool) {
	if isFirst {
		openJSON(out)
		fmt.Fprint(out, "  \"writes\": [\n    ")
	} else {
		fmt.Fprint(out, ",\n    ")
	}
	line, err := json.Marshal(w)
	writeJSON(out, line, err)
}

func (j jsonRenderer) finish(out io.Writer, s summary) {
	switch {
	case s.listed > 0:
		fmt.Fprint(out, "\n  ],\n")
	case j.listWrites:
		openJSON(out)
		fmt.Fprint(out, "  \"writes\": [],\n")
	default:
		openJSON(out)
	}
	verdictJSON(out, s.controller.Verdict)
	if s.covered != nil {
		fmt.Fprint(out, `  "covered": `)
		covered, err := json.MarshalIndent(s.covered, "  ", "  ")
		writeJSON(out, covered, err)
		fmt.Fprint(out, ",\n")
	}
	fmt.Fprint(out, `  "findings": `)
	findings, err := json.MarshalIndent(s.findings, "  ", "  ")
	writeJSON(out, findings, err)
	fmt.Fprint(out, ",\n  \"hotspots\": ")
	hotspots, err := json.MarshalIndent(model.Busiest(s.hotspots, listedHotspots), "  ", "  ")
	writeJSON(out, hotspots, err)
	if s.changes != nil {
		printNextMember(out, "changes", s.changes)
	}
	acceptedJSON(out, s)
	s.controller.printJSON(out)
	fmt.Fprint(out, "\n}\n")
}

// writeJSON also escapes the control characters that JSON allows and terminals obey.
func writeJSON(out io.Writer, text []byte, err error) {
	if err != nil {
		// Only a time outside the years 0 to 9999 gets here, and it must not end the document.
		text, _ = json.Marshal(map[string]string{"error": err.Error()})
	}
	for {
		at := bytes.IndexFunc(text, func(r rune) bool { return r > '~' && !unicode.IsPrint(r) })
		if at < 0 {
			fmt.Fprintf(out, "%s", text)
			return
		}
		fmt.Fprintf(out, "%s", text[:at])
		r := bytes.Runes(text[at:min(at+4, len(text))])[0]
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
		text = text[at+len(string(r)):]
	}
}

// WriteJSON prints a value and a newline, safely for a terminal. It takes one line if indent is empty.
func WriteJSON[T any](out io.Writer, value T, indent string) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	writeJSON(out, text.Bytes(), err)
}
