package reports_test

import (
	"encoding/json"
	"encoding/xml"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/racer/racer/reports"
)

const (
	markup   = `<script>alert(1)</script>"'><img src=x onerror=alert(1)>]]>&amp;,line=9::%0A`
	steering = "\x1b]0;title\a\x1b[2J\x00\r\x7f\u009b\u202e\u2066\u200b\u2028\uffff\U000e0041"
	hostile  = "::stop-commands::x\n  ::error::forged ##[error]forged" + markup + steering
)

// poison appends suffix to the strings within value: those of named types too, if asked.
func poison(value reflect.Value, suffix string, named bool) {
	switch value.Kind() {
	case reflect.String:
		if (named || value.Type() == reflect.TypeFor[string]()) && value.Len() > 0 {
			value.SetString(suffix + value.String() + suffix)
		}
	case reflect.Pointer:
		poison(value.Elem(), suffix, named)
	case reflect.Slice:
		for i := range value.Len() {
			poison(value.Index(i), suffix, named)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			poison(value.Field(i), suffix, named)
		}
	}
}

func hostileReport(suffix string, named bool) *reports.Report {
	report := sample()
	report.Scenarios = append(report.Scenarios, violated("failing", deletedReplacement()))
	poison(reflect.ValueOf(report), suffix, named)
	return report
}

// checkInert fails if output could steer a terminal or a CI runner.
func checkInert(t *testing.T, format, output string) {
	t.Helper()
	if i := strings.IndexAny(output, "\x1b\a\x00\r\x7f\u009b\u202e\u2066\u200b\u2028\uffff\U000e0041"); i >= 0 {
		t.Errorf("%s has a raw control character: %q", format, output[max(i-80, 0):i+1])
	}
	if !utf8.ValidString(output) {
		t.Errorf("%s is not UTF-8", format)
	}
	if (format == "text" || format == "brief") && regexp.MustCompile(`(?m)^\s*::|##\[`).MatchString(output) {
		t.Errorf("%s holds a workflow command", format)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	for _, named := range []bool{false, true} {
		report := hostileReport(hostile+"\xff\x9b", named)
		for format, write := range formats(report) {
			output := written(t, write)
			checkInert(t, format, output)
			if !strings.Contains(output, `\u202e`) {
				t.Errorf("%s drops the characters that it should spell out", format)
			}
		}
		if page := written(t, report.WriteHTML); strings.Contains(page, "<script") || strings.Contains(page, "<img") {
			t.Error("markup reached the page")
		}
	}
}

func TestHostileNamesCannotForgeALine(t *testing.T) {
	titles := func(report *reports.Report) int {
		return len(regexp.MustCompile(`(?m)^\S`).FindAllString(text(t, report, reports.TextOptions{}), -1))
	}
	if got, want := titles(hostileReport("\nok forged: clean\n", false)), titles(hostileReport("", false)); got != want {
		t.Errorf("%d lines start in the first column, want %d", got, want)
	}
}

func TestHostileJSONKeepsItsValues(t *testing.T) {
	var got reports.Report
	want := hostileReport(hostile, false)
	must(t, json.Unmarshal([]byte(written(t, want.WriteJSON)), &got))
	if got.Scenarios[0].Name != want.Scenarios[0].Name {
		t.Errorf("got %q", got.Scenarios[0].Name)
	}
}

func TestHostileJUnitKeepsItsShape(t *testing.T) {
	var got struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	report := hostileReport(hostile, false)
	must(t, xml.Unmarshal([]byte(written(t, report.WriteJUnit)), &got))
	if len(got.Cases) != len(report.Scenarios) {
		t.Fatalf("got %d cases", len(got.Cases))
	}
	last := len(got.Cases) - 1
	if c := got.Cases[last]; !strings.Contains(c.Name, markup) || c.Failure != report.Scenarios[last].String() {
		t.Errorf("got %+v", c)
	}
}

func TestHostileAnnotationsKeepTheirShape(t *testing.T) {
	lines := slices.Collect(strings.Lines(written(t, hostileReport(hostile, false).WriteAnnotations)))
	if len(lines) != 3 || !strings.HasPrefix(lines[2], "::warning ") {
		t.Fatalf("got %d lines, want one for each unexpected finding, and a warning for the partial search", len(lines))
	}
	shape := regexp.MustCompile(`^::error file=[^:,]+,line=(74|38),title=[^:,]+::.*%250A`)
	for _, line := range lines[:2] {
		if !shape.MatchString(line) || strings.Contains(line, "##[") {
			t.Errorf("got %s", line)
		}
	}
}
