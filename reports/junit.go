package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/racer/racer/internal/escape"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

// junitCase has no file or line: the schema of Jenkins' xUnit plugin forbids them.
type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Failure *junitText `xml:"failure"`
	Error   *junitText `xml:"error"`
	Skipped *junitText `xml:"skipped"`
	Output  *junitText `xml:"system-out"`
}

type junitText struct {
	Message string `xml:"message,attr,omitempty"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",cdata"`
}

// WriteJUnit writes the report as JUnit XML, with a test case for each
// scenario. An inconclusive one is an error, and one that did not run is skipped.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{junitCounts: junitCounts{Name: "racer"}}
	for _, result := range r.results() {
		c := junitCase{Name: escape.Line(result.Name), Class: joinWords([]string{"racer", escape.Line(result.Backend)}, ".")}
		text := result.String()
		switch result.standing() {
		case standingFail:
			suite.Failures++
			c.fail(result, text)
		case standingInconclusive:
			suite.Errors++
			c.Error = &junitText{Message: escape.Line(result.Reason), Type: string(Inconclusive), Text: text}
		case standingNotRun:
			suite.Skipped++
			c.Skipped = &junitText{Message: escape.Line(result.Reason)}
		default:
			c.Output = &junitText{Text: text}
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, c)
	}
	data, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	return err
}

func (c *junitCase) fail(r *Result, text string) {
	unexpected := r.Unexpected()
	if len(unexpected) == 0 {
		c.Failure = &junitText{Message: escape.Line(r.headline()), Type: "missing", Text: text}
		return
	}
	var headings []string
	for _, f := range unexpected {
		heading := f.heading()
		if source := f.nearestSource(); source != nil && source.File != "" {
			heading += fmt.Sprintf(" at %s:%d", source.File, source.Line)
		}
		headings = append(headings, escape.Line(heading))
	}
	c.Failure = &junitText{Message: strings.Join(headings, "; "), Type: escape.Line(string(unexpected[0].Kind)), Text: text}
}
