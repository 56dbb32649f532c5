package prunerecreated

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// toleratesVanishedOrphans lets an attempt fail on the 409 of an edit, which leaves work to do.
func toleratesVanishedOrphans(run *harness.Run) error {
	attempts := run.Attempts()
	// recreated holds the objects that the rival has made since the subject last listed.
	recreated := map[reports.Ref]bool{}
	vanished := make([]error, len(attempts))
	for _, call := range run.Calls() {
		if call.Actor != reports.Subject {
			for _, change := range call.Changes {
				recreated[change.Object] = recreated[change.Object] || change.Before == nil
			}
			continue
		}
		last := &vanished[call.Attempt-1]
		switch *last = nil; {
		case call.Verb == reports.List:
			clear(recreated)
		case call.Status == http.StatusNotFound:
			*last = fmt.Errorf("it failed because %s was already gone", call.Object.Name)
		case call.Status == http.StatusConflict && recreated[call.Object]:
			*last = fmt.Errorf("it failed because %s had been replaced", call.Object.Name)
		}
	}
	for i, attempt := range attempts {
		if attempt.Err != nil && vanished[i] != nil {
			return vanished[i]
		}
	}
	return nil
}

func reportsOnlyDeletions(run *harness.Run) error {
	var deleted []string
	for _, call := range run.Calls() {
		if call.Actor == reports.Subject && call.Verb == reports.Delete && call.Status < http.StatusMultipleChoices {
			deleted = append(deleted, call.Object.Name)
		}
	}
	for _, attempt := range run.Attempts() {
		for _, name := range attempt.Output {
			if !slices.Contains(deleted, name) {
				return fmt.Errorf("it reported %s as pruned, but did not delete it", name)
			}
		}
	}
	return nil
}
