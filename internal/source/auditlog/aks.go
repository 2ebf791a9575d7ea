package auditlog

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
)

// readAKSObject reads a row of the tables AKSAudit and AKSAuditAdmin, saved as JSON.
func readAKSObject(v rawjson.Value) event {
	return readAKSRow(func(column string) string {
		cell := v.Get(column)
		if cell.Kind() == rawjson.Object {
			return cell.Raw()
		}
		return cell.Text()
	})
}

func readAKSRow(cell func(column string) string) event {
	e := event{
		id:        cell("AuditId"),
		verb:      cell("Verb"),
		stage:     cell("Stage"),
		userAgent: cell("UserAgent"),
		address:   cell("SourceIps"),
		received:  tableTime(cell("RequestReceivedTime")),
		loggedAt:  tableTime(cell("StageReceivedTime")),
		cluster:   strings.ToLower(cell("_ResourceId")),
	}
	jsonCell := func(column string) rawjson.Value {
		text := cell(column)
		// The Azure CLI prints a null as None.
		if text == "" || text == "None" {
			return rawjson.Value{}
		}
		value, err := rawjson.Parse(text)
		switch {
		case err == nil:
		case strings.HasSuffix(column, "Object"):
			// A body that was replaced or cut is a string, as it is in an Event.
			value, _ = rawjson.Parse(`""`)
		default:
			e.problem = fmt.Errorf("has a column %s that is %w", column, err)
		}
		return value
	}
	e.readURI(cell("RequestUri"))
	e.readObjectRef(jsonCell("ObjectRef"))
	e.readStatus(jsonCell("ResponseStatus"))
	e.user = text(jsonCell("User"), "username")
	if isWrite(e.verb) {
		e.requestBody = jsonCell("RequestObject")
		e.responseBody = jsonCell("ResponseObject")
		e.annotations = jsonCell("Annotations")
	}
	if e.time().IsZero() {
		e.problem = fmt.Errorf("has the StageReceivedTime %.40q, which is not in UTC as 2026-01-31T15:04:05Z or 1/31/2026, 3:04:05 PM", cell("StageReceivedTime"))
	}
	return e
}

// tableTime reads a timestamp, or one of the Azure portal's local formats if that shows which number is the month.
func tableTime(cell string) time.Time {
	for m := range timestamp.All(cell) {
		return m.Time
	}
	// Browsers put a narrow space before AM and PM.
	cell = strings.Join(strings.Fields(strings.Replace(cell, ",", " ", 1)), " ")
	for _, layout := range []string{"1/2/2006 3:04:05 PM", "2.1.2006 15:04:05", "2006/1/2 15:04:05"} {
		if t, err := time.Parse(layout, cell); err == nil {
			return t
		}
	}
	return time.Time{}
}

// aksHeader captures the separator beside the column AuditId, on a line that holds no JSON.
var aksHeader = regexp.MustCompile(`(?i)^[^{]*?(?:([,;\t|])"?AuditId\b|\bAuditId"?([,;\t|]))[^{]*$`)

// aksTable reads AKS's tables as CSV, where an event is a row and not one cell.
type aksTable struct {
	separator rune
	columns   []string
}

// readHeader takes the columns from a header, and is false for any other line. Files that were joined each have a header.
func (t *aksTable) readHeader(line string) bool {
	if strings.Contains(line, "{") {
		return false
	}
	m := aksHeader.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	header := aksTable{separator: rune((m[1] + m[2])[0])}
	for _, column := range header.cells(strings.TrimPrefix(line, "\uFEFF")) {
		header.columns = append(header.columns, strings.TrimSuffix(strings.ToLower(strings.TrimSpace(column)), " [utc]"))
	}
	if !slices.Contains(header.columns, "verb") {
		return false
	}
	*t = header
	return true
}

// cells returns nil for what is not one valid row.
func (t *aksTable) cells(line string) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = t.separator
	cells, err := reader.Read()
	if err != nil {
		return nil
	}
	return cells
}

// beginsAKSTable reports whether a text begins with the header of such a table, perhaps below a title.
func beginsAKSTable(head string) bool {
	const lookahead = 4 << 10
	head, _, _ = strings.Cut(head[:min(len(head), lookahead)], "{")
	for line := range strings.Lines(head) {
		if new(aksTable).readHeader(line) {
			return true
		}
	}
	return false
}

func readAKSTable(w *window, found *collector) {
	var table aksTable
	lineEnd := func(text string) int { return strings.IndexByte(text, '\n') }
	for found.err == nil && w.hasText() {
		end, isWhole := w.until(table.rowEnd)
		if !isWhole && w.reader != nil {
			found.skip(w.line+1, "is "+rawjson.ErrTooLarge.Error())
			for ; !isWhole && end > 0; end, isWhole = w.until(lineEnd) {
				w.skip(end)
			}
		} else {
			table.readLine(w.text[:end], w.line+1, found)
		}
		w.skip(min(end+1, len(w.text)))
	}
}

// rowEnd returns the offset of the newline that ends a row, or -1. It passes the newlines in a quoted cell.
// A cut also leaves a quote open, so it stops before a line that is a whole row by itself.
func (t *aksTable) rowEnd(text string) int {
	end := 0
	quotes := 0
	for line := range strings.Lines(text) {
		if end > 0 && len(t.cells(line)) >= len(t.columns) {
			return end - 1
		}
		end += len(line)
		quotes += strings.Count(line, `"`)
		if quotes%2 == 0 && strings.HasSuffix(line, "\n") {
			return end - 1
		}
	}
	return -1
}

func (t *aksTable) readLine(line string, number int, found *collector) {
	isEmptyRow := strings.Trim(line, ",;\t|\r \"") == ""
	if isEmptyRow || t.readHeader(line) {
		return
	}
	switch cells := t.cells(line); {
	case t.columns != nil && len(cells) >= len(t.columns):
		found.take(readAKSRow(func(column string) string {
			if i := slices.Index(t.columns, strings.ToLower(column)); i >= 0 {
				return strings.TrimSpace(cells[i])
			}
			return ""
		}), func() int { return number })
	case strings.Contains(line, "{"):
		found.skip(number, "is cut off or is not valid CSV")
	default:
		found.Other++
	}
}
