package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"churn-exporter/internal/model"
)

// junitRenderer prints the verdict as one test case, and each write or finding that bears on it as another.
// It needs a report that has a verdict.
type junitRenderer struct{}

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Notes    string      `xml:"system-err,omitempty"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Summary string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

func (junitRenderer) write(io.Writer, *model.Write, bool) {}

func (junitRenderer) finish(out io.Writer, s summary) {
	verdict := s.controller.Verdict
	suite := junitSuite{Name: "churn-exporter", Notes: Printable(strings.Join(s.notes, " "))}
	suite.add(verdictCase(verdict))
	for _, l := range s.controller.writeLists() {
		failing, allowed := l.split()
		for _, g := range groupRequests(failing) {
			suite.add(junitCase{Class: l.jsonKey, Name: g.caseName(), Failure: g.caseMessage(l)})
		}
		for _, g := range groupRequests(allowed) {
			suite.add(junitCase{Class: l.jsonKey, Name: g.caseName(), Skipped: g.caseMessage(l)})
		}
	}
	for i := range s.findings {
		suite.add(findingCase(&s.findings[i], verdict))
	}

	fmt.Fprint(out, xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	_ = encoder.Encode(junitSuites{Suite: suite}) // Only out can fail, and it reports that when it is flushed.
	fmt.Fprintln(out)
}

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func verdictCase(v *Verdict) junitCase {
	c := junitCase{Class: "run", Name: "verdict"}
	text := Printable(v.headline())
	switch v.Result {
	case Fail:
		c.Failure = &junitMessage{Summary: text, Detail: text}
	case Inconclusive:
		c.Error = &junitMessage{Summary: text, Detail: text}
	}
	return c
}

// caseName leaves out counts and objects, so that a CI system can follow the case from one run to the next.
func (g requestGroup) caseName() string {
	return Printable(fmt.Sprintf("%s %s: %s", g.verb, g.resource, g.outcome))
}

func (g requestGroup) caseMessage(l writeList) *junitMessage {
	text := Printable(fmt.Sprintf("%s: %d to %s.", l.title, g.count, g.where()))
	return &junitMessage{Summary: text, Detail: text}
}

func findingCase(f *model.Finding, v *Verdict) junitCase {
	var detail strings.Builder
	printFinding(&detail, f)
	message := &junitMessage{Summary: Printable(f.Summary), Detail: detail.String()}
	c := junitCase{Class: "findings", Name: Printable(findingKey(f)), Skipped: message}
	for _, failing := range v.findings {
		if failing.ID == f.ID {
			c.Failure = message
			c.Skipped = nil
		}
	}
	return c
}
