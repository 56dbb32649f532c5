// Package matchers has Gomega matchers for the result of harness.Explore or harness.Replay.
//
//	result, err := harness.Explore(ctx, scenario)
//	Expect(err).NotTo(HaveOccurred())
//	Expect(result).To(matchers.BeFreeOfRaces())
//
// A failure message is the result's report, with the trace of each finding.
// Where the search did not get far enough to answer, a matcher fails both To and NotTo.
package matchers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/gomega/types"

	"github.com/racer/racer/reports"
)

// BeFreeOfRaces matches a result with no finding, apart from those that the
// scenario allows or a baseline lists. A finding that the scenario expects is still a finding.
func BeFreeOfRaces() types.GomegaMatcher {
	return matcher{claim: "be free of races", decide: func(result *reports.Result) (bool, error) {
		if slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return f.Allowed == "" && !f.Baselined }) {
			return false, nil
		}
		return true, undecided(result)
	}}
}

// HaveFinding matches a result with a finding of this kind, even one that is allowed or in a baseline.
func HaveFinding(kind reports.Kind) types.GomegaMatcher {
	return matcher{claim: "have a finding of the kind " + string(kind), decide: func(result *reports.Result) (bool, error) {
		if !kind.Valid() {
			return false, fmt.Errorf("%q is no kind of finding: want one of %v", kind, reports.AllKinds())
		}
		if slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return f.Kind == kind }) {
			return true, nil
		}
		return false, undecided(result)
	}}
}

// BeAsExpected matches a result that harness.Check would pass: it has the
// kinds of finding that its scenario expects, and no others.
func BeAsExpected() types.GomegaMatcher {
	return matcher{claim: "have the findings that it expects, and no others", decide: func(result *reports.Result) (bool, error) {
		if len(result.Unexpected()) > 0 {
			return false, nil
		}
		return result.AsExpected(), undecided(result)
	}}
}

// undecided returns an error unless the absence of a finding means something.
// An error is how a Gomega matcher fails whether or not it is negated.
func undecided(result *reports.Result) error {
	if (result.Verdict == reports.Clean || result.Verdict == reports.Violated) && result.Reason == "" {
		return nil
	}
	return fmt.Errorf("the search did not run to its end, so it proves nothing:\n\n%s", result)
}

type matcher struct {
	claim  string
	decide func(*reports.Result) (bool, error)
}

func (m matcher) Match(actual any) (bool, error) {
	result, ok := actual.(*reports.Result)
	switch {
	case !ok:
		return false, fmt.Errorf("want a *reports.Result, got %T", actual)
	case result == nil:
		return false, errors.New("the *reports.Result is nil: check the error that came with it")
	}
	matched, err := m.decide(result)
	return matched && err == nil, err
}

func (m matcher) FailureMessage(actual any) string {
	return fmt.Sprintf("Expected the scenario to %s:\n\n%s", m.claim, actual)
}

func (m matcher) NegatedFailureMessage(actual any) string {
	return fmt.Sprintf("Expected the scenario not to %s:\n\n%s", m.claim, actual)
}
