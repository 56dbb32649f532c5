package matchers_test

import (
	"context"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/matchers"
	"github.com/racer/racer/reports"
)

type answer string

const (
	yes     answer = "yes"
	no      answer = "no"
	neither answer = "neither"
)

// ask tries the matcher with To and with NotTo, and returns the messages of those that fail.
func ask(actual any, matcher types.GomegaMatcher) (answer, []string) {
	var messages []string
	g := gomega.NewGomega(func(message string, _ ...int) { messages = append(messages, message) })
	switch to, notTo := g.Expect(actual).To(matcher), g.Expect(actual).NotTo(matcher); {
	case to && !notTo:
		return yes, messages
	case notTo && !to:
		return no, messages
	case to:
		return "both", messages
	}
	return neither, messages
}

func explore(t *testing.T, scenario harness.Scenario, change func(*harness.Scenario)) *reports.Result {
	t.Helper()
	if change != nil {
		change(&scenario)
	}
	result, err := harness.Explore(t.Context(), scenario)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAnswers(t *testing.T) {
	const kind = reports.DeletedReplacement
	expect := func(s *harness.Scenario) { s.Expect = []reports.Kind{kind} }
	allow := func(s *harness.Scenario) { s.Allow = []harness.Allowance{{Kind: kind, Reason: "meant"}} }
	idle := func(s *harness.Scenario) { s.Subject = func(context.Context, *harness.Env) error { return nil } }
	cutShort, baselined := explore(t, cleanup(false), expect), explore(t, cleanup(false), nil)
	cutShort.Reason = "interrupted"
	baselined.Findings[0].Baselined = true

	for name, test := range map[string]struct {
		result                            *reports.Result
		free, hasKind, hasOther, expected answer
	}{
		"clean":        {explore(t, cleanup(true), nil), yes, no, no, yes},
		"violated":     {explore(t, cleanup(false), nil), no, yes, no, no},
		"expected":     {explore(t, cleanup(false), expect), no, yes, no, yes},
		"missing":      {explore(t, cleanup(true), expect), yes, no, no, no},
		"allowed":      {explore(t, cleanup(false), allow), yes, yes, no, yes},
		"baselined":    {baselined, yes, yes, no, yes},
		"cut short":    {cutShort, no, yes, neither, neither},
		"inconclusive": {explore(t, cleanup(true), idle), neither, neither, neither, neither},
		"not run":      {&reports.Result{Verdict: reports.NotRun, Reason: "no binaries"}, neither, neither, neither, neither},
		"no verdict":   {&reports.Result{}, neither, neither, neither, neither},
	} {
		t.Run(name, func(t *testing.T) {
			for _, question := range []struct {
				name    string
				matcher types.GomegaMatcher
				want    answer
			}{
				{"BeFreeOfRaces", matchers.BeFreeOfRaces(), test.free},
				{"HaveFinding", matchers.HaveFinding(kind), test.hasKind},
				{"HaveFinding of another kind", matchers.HaveFinding(reports.LostWrite), test.hasOther},
				{"BeAsExpected", matchers.BeAsExpected(), test.expected},
			} {
				got, messages := ask(test.result, question.matcher)
				if got != question.want {
					t.Errorf("%s: got %s, want %s", question.name, got, question.want)
				}
				for _, message := range messages {
					if !strings.Contains(message, test.result.String()) {
						t.Errorf("%s: the message lacks the report:\n%s", question.name, message)
					}
				}
			}
		})
	}
}

func TestBadInputFailsEitherWay(t *testing.T) {
	for cause, test := range map[string]struct {
		actual  any
		matcher types.GomegaMatcher
	}{
		"got <nil>":          {nil, matchers.BeFreeOfRaces()},
		"got reports.Result": {reports.Result{}, matchers.BeAsExpected()},
		"is nil":             {(*reports.Result)(nil), matchers.BeFreeOfRaces()},
		`"lost" is no kind`:  {&reports.Result{Verdict: reports.Clean}, matchers.HaveFinding("lost")},
	} {
		if got, messages := ask(test.actual, test.matcher); got != neither || !strings.Contains(messages[0], cause) {
			t.Errorf("got %s with %q, want a failure either way that says %q", got, messages, cause)
		}
	}
}
