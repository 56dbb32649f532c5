package reports

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/racer/racer/internal/escape"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations [1]struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	} `json:"invocations"`
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID          string    `json:"id"`
	Description sarifText `json:"shortDescription"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifResult struct {
	RuleID string `json:"ruleId"`
	sarifNotification
	Locations    [1]sarifLocation `json:"locations"`
	Fingerprints struct {
		Cause string `json:"racerCause/v1"`
	} `json:"partialFingerprints"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// WriteSARIF writes the report as SARIF 2.1.0, for code scanning. Each
// unexpected finding is an error. A search that fell short is a result too,
// since no results would read as a pass, and one with no verdict marks the run as failed.
func (r *Report) WriteSARIF(w io.Writer) error {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "racer", []sarifRule{}
	invocation := &run.Invocations[0]
	if summary, whole := r.summary(); whole == standingNotRun {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", sarifMessage("nothing was tested: " + summary)})
	}
	for _, result := range r.results() {
		for _, f := range result.Unexpected() {
			run.add(result, sarifRule{string(f.Kind), sarifText{"racer: " + string(f.Kind)}}, "error", f.ID, fixThenStory(result, &f), f.nearestSource())
		}
		shortfall := func(id, description, level, text string) sarifNotification {
			return run.add(result, sarifRule{id, sarifText{description}}, level, "", escape.Line(result.Name+": "+text), nil)
		}
		switch {
		case result.Verdict == NotRun:
			shortfall("not-run", "A scenario did not run", "warning", "nothing was tested: "+result.Reason)
		case result.Verdict != Clean && result.Verdict != Violated || result.Reason != "":
			invocation.Notifications = append(invocation.Notifications, shortfall("inconclusive", "A search has no verdict", "error", "no verdict: "+result.Reason))
		case len(result.Missing()) > 0:
			shortfall("missing", "An expected finding did not occur", "error", fmt.Sprintf("expected %s, which did not occur", result.Missing()[0]))
		}
		if left := result.Coverage.Left; left > 0 {
			shortfall("partial", "A budget cut a search short", "warning", partial(left))
		}
	}
	invocation.Successful = len(invocation.Notifications) == 0
	return writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func (run *sarifRun) add(of *Result, rule sarifRule, level, cause, text string, source *Source) sarifNotification {
	rule = sarifRule{escape.Line(rule.ID), sarifMessage(escape.Line(rule.Description.Text))}
	if rules := &run.Tool.Driver.Rules; !slices.Contains(*rules, rule) {
		*rules = append(*rules, rule)
	}
	result := sarifResult{RuleID: rule.ID, sarifNotification: sarifNotification{level, sarifMessage(text)}}
	result.Fingerprints.Cause = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", of.Name, rule.ID, cause)))
	// Code scanning refuses a result with no place, so the repository stands in.
	place := &result.Locations[0].Physical
	place.Artifact.URI, place.Region.StartLine = ".", 1
	if source != nil && source.File != "" {
		place.Artifact.URI, place.Region.StartLine = (&url.URL{Path: strings.TrimLeft(source.File, "/")}).String(), max(source.Line, 1)
	}
	run.Results = append(run.Results, result)
	return result.sarifNotification
}

// sarifEscapes keep text from being read as a link or a placeholder.
var sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifMessage(text string) sarifText { return sarifText{sarifEscapes.Replace(text)} }
