package story

import (
	"fmt"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/verdict"
	"github.com/racer/racer/reports"
)

var conditions = map[reports.Guard]string{
	reports.GuardUID:             "the UID",
	reports.GuardPatchTest:       "a test operation for the value",
	reports.GuardResourceVersion: "the resourceVersion",
}

func fixFor(e *Evidence, deciding *history.Step) reports.Fix {
	f := e.Finding
	if e.Guard != "" {
		return reports.Fix{
			Guard: e.Guard, Go: codeFor(e.Guard, f.Step),
			Advice: fmt.Sprintf("send %s from step %d with step %d; if that is refused, read and decide again.",
				conditions[e.Guard], deciding.Index+1, f.Step.Index+1),
		}
	}
	return reports.Fix{Advice: adviceFor(e, deciding)}
}

func adviceFor(e *Evidence, deciding *history.Step) string {
	f := e.Finding
	switch {
	case f.Basis == verdict.ByCheck && e.NoRace:
		return "change the subject so that the check holds."
	case f.Basis == verdict.ByCheck:
		return "the check fails with this timing, and no one call is to blame: the decision itself has to be made again, or its outcome handled."
	case f.Basis == verdict.ByRecovery:
		return "make every step resumable: decide from what exists, not from what this pass has done so far."
	case f.Basis == verdict.ByStranger:
		return "check who owns the object before writing, refuse one that is not yours, and send the version that you checked."
	case f.Kind == reports.BrokeContract && e.NoRace:
		return "no timing is involved, so no guard helps: change what the subject decides."
	case f.Kind == reports.NeverSettles:
		return "compare before writing, and keep counters and clocks out of what is written on every pass."
	case f.Kind == reports.Duplicated:
		return "give the object a fixed name, or record its name before creating it, so that a second try finds the first."
	case f.Kind == reports.Leaked:
		return "a failed call may have been stored: look at what exists before rolling back or starting over."
	case f.Kind == reports.Unfinished && (f.Step == nil || !f.Step.OK()):
		return "when a call is refused, read again and go on from what exists; do not drop the error, or send the same again."
	case deciding != nil && deciding.View != nil:
		return "no guard on the damaging call helps. The decision itself has to be made again, on a live read."
	case e.Unchecked:
		return "read again and decide again before the damaging call. No guard was tried, since the search was cut short."
	}
	return "no guard on the damaging call helps. The decision itself has to be made again, on a fresh read of what it depends on."
}

// codeFor returns controller-runtime code for the guard; seen is the object as the deciding read returned it.
// A command need not be written in Go, and gets none.
func codeFor(guard reports.Guard, step *history.Step) string {
	writer := "c"
	if step.Subresource == "status" {
		writer = "c.Status()"
	}
	version := guard == reports.GuardResourceVersion
	switch {
	case step.External:
		return ""
	case step.Deletes() && version:
		return "c.Delete(ctx, seen, client.Preconditions{UID: new(seen.GetUID()), ResourceVersion: new(seen.GetResourceVersion())})"
	case step.Deletes():
		return "c.Delete(ctx, seen, client.Preconditions{UID: new(seen.GetUID())})"
	case gate.IsJSONPatch(&step.Call):
		test := map[reports.Guard]string{
			reports.GuardUID:             `"/metadata/uid", "value": seen.GetUID()`,
			reports.GuardPatchTest:       `path, "value": valueSeenAtPath`,
			reports.GuardResourceVersion: `"/metadata/resourceVersion", "value": seen.GetResourceVersion()`,
		}[guard]
		return `operations = append([]map[string]any{{"op": "test", "path": ` + test + `}}, operations...)`
	case step.Verb == reports.Patch && version:
		return writer + ".Patch(ctx, changed, client.MergeFromWithOptions(seen, client.MergeFromWithOptimisticLock{}))"
	case step.Verb == reports.Patch:
		return "base := seen.DeepCopy()\nbase.SetUID(\"\") // so that the patch carries the UID\n" + writer + ".Patch(ctx, changed, client.MergeFrom(base))"
	case version:
		return "changed.SetUID(seen.GetUID())\nchanged.SetResourceVersion(seen.GetResourceVersion())"
	}
	return "changed.SetUID(seen.GetUID())"
}
