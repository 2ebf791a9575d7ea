package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// section is a titled table or list, which can be printed as text or as Markdown. An empty one prints nothing.
type section struct {
	title     string
	header    []string
	rows      [][]string
	sentences []string
}

func (s section) isEmpty() bool { return len(s.rows) == 0 && len(s.sentences) == 0 }

// printSections follows each section with an empty line.
func printSections(out io.Writer, sections []section) {
	for _, s := range sections {
		if s.isEmpty() {
			continue
		}
		fmt.Fprintf(out, "%s:\n", Printable(s.title))
		if len(s.rows) > 0 {
			table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			for _, cells := range append([][]string{s.header}, s.rows...) {
				for _, cell := range cells {
					fmt.Fprint(table, "\t", Printable(cell))
				}
				fmt.Fprintln(table)
			}
			table.Flush()
		}
		for _, sentence := range s.sentences {
			printWrapped(out, "  ", "    ", sentence)
		}
		fmt.Fprintln(out)
	}
}

// sectionsMarkdown puts an empty line before each section.
func sectionsMarkdown(out io.Writer, sections []section) {
	printRow := func(cells []string) {
		for _, cell := range cells {
			fmt.Fprintf(out, "| %s ", prose(cell))
		}
		fmt.Fprintln(out, "|")
	}
	for _, s := range sections {
		if s.isEmpty() {
			continue
		}
		fmt.Fprintf(out, "\n### %s\n\n", prose(s.title))
		if len(s.rows) > 0 {
			printRow(s.header)
			fmt.Fprintln(out, strings.Repeat("|---", len(s.header))+"|")
		}
		for _, cells := range s.rows {
			printRow(cells)
		}
		for _, sentence := range s.sentences {
			// A name may hold a backtick of its own, so prose does the quoting.
			fmt.Fprintf(out, "- %s\n", prose(strings.ReplaceAll(sentence, "`", "")))
		}
	}
}
