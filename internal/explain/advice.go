package explain

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

var conditions = map[terms.Guard]string{
	terms.GuardUID:             "the UID",
	terms.GuardPatchTest:       "a test operation for the value",
	terms.GuardResourceVersion: "the resourceVersion",
}

func fixFor(e *Evidence, deciding *model.Step) reports.Fix {
	f := e.Finding
	if e.Guard == "" {
		for _, advise := range advisers {
			if advice := advise(e, deciding); advice != "" {
				return reports.Fix{Advice: advice}
			}
		}
	}
	advice := fmt.Sprintf("send %s from step %d with step %d; if that is refused, read and decide again.", conditions[e.Guard], deciding.Number, f.Step.Number)
	for _, other := range e.AlsoGuarded {
		advice += fmt.Sprintf(" The %s needs the same.", callAt(other))
	}
	fix := reports.Fix{Guard: e.Guard, Go: codeFor(e.Guard, f.Step), Advice: advice + caveatOnStatus(e.Guard, f.Step)}
	if e.Remains != "" {
		fix.Guard, fix.Advice = "", fix.Advice+fmt.Sprintf(" That prevents this harm, but with no other change the schedule then ends as %s.", e.Remains)
	}
	return fix
}

// caveatOnStatus is for a merge patch or an apply of a status. The guard was tried on one kind, and the same line may write others.
func caveatOnStatus(guard terms.Guard, step *model.Step) string {
	switch {
	case step.Subresource != "status" || step.Verb == terms.Update || gate.IsJSONPatch(&step.Call):
		return ""
	case guard == terms.GuardUID:
		return " That holds for a built-in kind only: a patch of a custom resource's status needs the resourceVersion."
	case !scheme.Scheme.IsGroupRegistered(step.Object.Group):
		return " The UID would not do: the server ignores it in a patch of a custom resource's status."
	}
	return ""
}

// callAt returns the form "UPDATE of ConfigMap at prune.go:31".
func callAt(step *model.Step) string {
	text := joinWords(string(step.Verb), "of", step.Object.Kind, step.Subresource)
	if source := step.Stack.Source(); source != nil {
		text += " at " + source.String()
	}
	return text
}

// callFrom adds the caller to that, for a call that may be in a helper.
func callFrom(step *model.Step) string {
	if caller := step.Stack.Caller(); caller != nil && caller.File != step.Stack.Source().File {
		return fmt.Sprintf("%s (called at %s)", callAt(step), caller)
	}
	return callAt(step)
}

// advisers are asked in turn, the most specific first. The last always has an answer.
var advisers = []func(e *Evidence, deciding *model.Step) string{
	adviseOnForbidden, adviseOnOrder, adviseOnRemadeValue, adviseOnDisruption, adviseOnContract, adviseOnRelist, adviseOnFight, adviseOnTakenName, adviseOnEnding, adviseOnSleep, adviseOnDroppedError, adviseOnFailing, adviseOnOutside, adviseOnRepair, adviseOnStuckCondition, adviseOnStuckStatus, adviseOnLateWrite,
	adviseOnCollection, adviseOnRevival, adviseOnSurplus, adviseOnSkippedStep, adviseOnLastLook, adviseOnRest,
}

func adviseOnContract(e *Evidence, _ *model.Step) string {
	switch f := e.Finding; {
	case f.Ground == check.Check && e.NoRace:
		return "change the subject so that the check holds."
	case f.Ground == check.Check:
		return "the check fails with this timing, and no one call is to blame: the decision itself has to be made again, or its outcome handled."
	case f.Ground == check.Stranger:
		return "check who owns the object before writing, refuse one that is not yours, and send the version that you checked."
	case f.Kind == terms.BrokeContract && e.NoRace:
		return "no timing is involved, so no guard helps: change what the subject decides."
	}
	return ""
}

func adviseOnRelist(e *Evidence, _ *model.Step) string {
	if !e.Run.Schedule.Has(terms.MoveRelist) {
		return ""
	}
	return "after a watch expires, a delete arrives as a cache.DeletedFinalStateUnknown, a recreate as an update with another UID, and what came and went not at all. Have handlers and predicates take each."
}

func adviseOnEnding(e *Evidence, _ *model.Step) string {
	switch kind := e.Finding.Kind; {
	case kind == terms.Unfinished && e.Run.BrokenByStep():
		return "no timing is involved: handle the state that this step leaves, which the last attempt's error names."
	case kind == terms.Panicked:
		return "check for what the panic names: any field that the API leaves optional can be missing, and any object can be gone or be another's."
	case kind == terms.NeverSettles && e.Run.Schedule.Has(terms.MoveShuffle):
		return "sort what a cached list returns before building anything from it: a cache lists in any order."
	case kind == terms.NeverSettles && e.Run.Schedule.HasVariant(model.Slow):
		return "make no children for an owner that has a deletionTimestamp: the garbage collector is deleting them, and waits until none is left."
	case kind == terms.NeverSettles:
		return "compare before writing, leave the server's defaults out of that comparison, and keep counters and clocks out of what is written on every pass."
	case e.Finding.Ground == check.Ending && e.Run.Ending == model.Hung:
		return "end the wait when what it waits for can no longer happen: when the object is gone, or has another UID."
	}
	return ""
}

func adviseOnSleep(e *Evidence, _ *model.Step) string {
	if e.Finding.Missed == nil {
		return ""
	}
	switch missed := e.Finding.Missed.Changes[0].Ref; {
	case kube.IsOutside(missed):
		return fmt.Sprintf("nothing tells of a change in %s, so ask to be run again with RequeueAfter.", missed.Kind)
	case check.ReadAsItEnds(e.Run.History, missed, e.Finding.Step):
		remedy := "Bring what is remembered up to date with each change, or let it expire."
		if e.Finding.Missed.Changes[0].Before == nil {
			remedy = "Keep the UID with what is remembered under a name, or let that expire."
		}
		return fmt.Sprintf("the subject did read %s afterwards, but acts on it only with an empty memory. %s", missed, remedy)
	case slices.Contains(e.Run.Handled, kube.KindOf(missed)):
		return fmt.Sprintf("%s is watched, but this event led to no work. A predicate drops it, or no handler maps it to what depends on it (Owns goes by the controller reference alone), or the reconcile returns early, as on NotFound.", missed.Kind)
	case e.Run.External() && e.Run.Watches(kube.KindOf(missed)):
		return fmt.Sprintf("%s is watched, but this event led to no work. A predicate drops it, or no handler maps it to what depends on it. If the subject only waits for a long timer, which cannot be seen in a binary, give that as pause in racer.yaml.", missed.Kind)
	default:
		return fmt.Sprintf("watch %s and queue whatever depends on it (in controller-runtime, with Owns or Watches), and check that no predicate or handler drops this event.", missed.Kind)
	}
}

// adviseOnFailing is for work that is undone since an error keeps coming back. A status that tells of that is not to blame.
func adviseOnFailing(e *Evidence, _ *model.Step) string {
	if f := e.Finding; f.Kind != terms.Unfinished || f.Ground != check.Outcome || e.Run.Ending != model.Failed || f.Control == nil || f.Control.Ending != model.Finished {
		return ""
	}
	failure, _, _ := strings.Cut(newTeller(e.Run.History, e.Run.Mask, e.Secrets).text(e.Run.Detail), "\n")
	return fmt.Sprintf("the subject keeps failing with %q, which it does not when it and the rival take turns. Have it get out of that state by itself.", failure)
}

func adviseOnOutside(e *Evidence, _ *model.Step) string {
	if f := e.Finding; !kube.IsOutside(f.Ref) || f.Kind != terms.Leaked && f.Kind != terms.Duplicated {
		return ""
	}
	return "store the finalizer and the name in the cluster before making anything outside it, and remove the finalizer only once that is gone. " +
		"A call that failed may have gone through, so where the service picks the ID, look for what exists by a name or a tag of yours."
}

// adviseOnRepair is for a write that only a restart leads to: the crash cut no work short, or the write only adds to a status.
func adviseOnRepair(e *Evidence, _ *model.Step) string {
	f := e.Finding
	writes := func(s *model.Step) bool { return s.BySubject() && len(s.Changes) > 0 }
	crash := slices.IndexFunc(e.Run.Raced(), func(s *model.Step) bool { return s.Fault == terms.MoveCrash })
	if f.Kind != terms.Unfinished || f.Step == nil || f.Step.ChangeOf(f.Ref) == nil || f.Control == nil || e.Run.RaceFrom == 0 || crash < 0 {
		return ""
	}
	deed := "makes the " + callAt(f.Step)
	if onlyAddsToStatus(e) && f.Step.Attempt > e.Run.Raced()[crash].Attempt && f.stuckCondition() == nil {
		deed = fmt.Sprintf("sets %s, by the %s,", f.Fields[0].Name, callAt(f.Step))
	} else if slices.ContainsFunc(e.Run.Raced()[:crash+1], writes) || slices.ContainsFunc(f.Control.Raced(), func(s *model.Step) bool { return writes(s) && s.ChangeOf(f.Ref) != nil }) {
		return ""
	}
	return fmt.Sprintf("the subject %s only after a restart. If that write is right, it is the undisturbed run that lacks it: look for a missing watch, or for what is remembered under a name without the UID.", deed)
}

func adviseOnDroppedError(e *Evidence, _ *model.Step) string {
	if !e.Finding.Dropped {
		return ""
	}
	step := e.Finding.Step
	advice := fmt.Sprintf("return the error of the %s, or ask for a requeue. Nothing else brings the subject back to this work.", callAt(step))
	if callers := step.Stack.CallersOfSource(); len(callers) > 0 {
		advice += " If that line does return it, it is dropped on its way through " + joinSources(callers) + "."
	}
	return advice
}

func joinSources(sources []*terms.Source) string {
	var places []string
	for _, source := range sources {
		places = append(places, source.String())
	}
	return strings.Join(places, " and ")
}

func adviseOnStuckCondition(e *Evidence, _ *model.Step) string {
	d := e.Finding.stuckCondition()
	if d == nil {
		return ""
	}
	if f := e.Finding; !wroteWrongValue(e.Run, f, f.Step) {
		return fmt.Sprintf("the condition %s stays at %s, which it otherwise only passes through. Set it on every path through the code, so that the next pass corrects it.", d.Path[2].Value, d.After)
	}
	return fmt.Sprintf("the condition %s is set to %s by the %s, and no later pass takes that back. Set it on every path through the code, so that the next pass corrects it.",
		d.Path[2].Value, d.After, callAt(e.Finding.Step))
}

// adviseOnStuckStatus is for fields of a status that only a failed call led the subject to set.
func adviseOnStuckStatus(e *Evidence, _ *model.Step) string {
	f := e.Finding
	if !hadFault(e.Run.History) || !onlyAddsToStatus(e) {
		return ""
	}
	return fmt.Sprintf("%s is set by the %s, and no later pass clears it. Clear it once the work has gone through; if it is meant to stay, ignore that field.", f.Fields[0].Name, callAt(f.Step))
}

func onlyAddsToStatus(e *Evidence) bool {
	f := e.Finding
	return f.Kind == terms.Unfinished && !f.AfterFault && len(f.Fields) > 0 && wroteWrongValue(e.Run, f, f.Step) &&
		!slices.ContainsFunc(f.Fields, func(d fieldpath.Difference) bool { return d.Before != "" || !d.Path.Below("status") })
}

// stuckCondition returns the status or the reason of a condition that the subject wrote and no control ends with, or nil.
func (f *Finding) stuckCondition() *fieldpath.Difference {
	if f.Kind != terms.Unfinished || f.Step == nil || f.Step.ChangeOf(f.Ref) == nil {
		return nil
	}
	for _, part := range []string{"status", "reason"} {
		for _, d := range f.Fields {
			if d.Path.Below("status", "conditions") && len(d.Path) == 4 && d.Path.Last().Name == part && d.After != "" && d.Path[2].Type == fieldpath.Keyed {
				return &d
			}
		}
	}
	return nil
}

func adviseOnLateWrite(e *Evidence, _ *model.Step) string {
	if step := e.Finding.Step; step == nil || !step.Landed || step.Verb == terms.Create {
		return ""
	}
	return "a write that timed out can still land. Send the resourceVersion with it, so that it is refused once anything else has been written."
}

func adviseOnCollection(e *Evidence, deciding *model.Step) string {
	if deciding == nil || !deciding.Inner || e.Finding.Step.Verb != terms.DeleteCollection {
		return ""
	}
	return "the server deletes a collection by listing it and then deleting each name, and does not look at the selector again. " +
		"List the objects yourself, and delete each with its UID and resourceVersion as preconditions."
}

func adviseOnRevival(e *Evidence, _ *model.Step) string {
	switch f := e.Finding; {
	case f.Kind != terms.Resurrected:
		return ""
	case f.Step.Stack.Through("controllerutil.CreateOr"):
		return "CreateOrUpdate and CreateOrPatch create an object that is gone, as one that is being deleted soon is. Use Update or Patch on it, and take NotFound as done."
	case len(f.Also) > 0 && e.Run.Last(func(s *model.Step) bool {
		return s.Index < f.Step.Index && s.ChangeOf(f.Ref) != nil && s.Stack.Key() == f.Step.Stack.Key()
	}) != nil:
		return fmt.Sprintf("the same line made its predecessor, so to make it again may be meant. What goes wrong is that %s ends otherwise: let go of what was kept for the old object, by its UID.", f.Also[0].Ref)
	case f.Step.Verb == terms.Create:
		return "do not create an object that was read earlier and has gone since: take NotFound as its owner's decision."
	}
	return ""
}

func adviseOnSurplus(e *Evidence, deciding *model.Step) string {
	stale := deciding != nil && deciding.View != nil
	switch kind := e.Finding.Kind; {
	case kind == terms.Duplicated && e.Run.Schedule.Takes() == terms.TakesInstance:
		return "give the object a fixed name, so that the server refuses the second; or hold one lock from the look to the create."
	case kind == terms.Duplicated && stale && e.Run.Schedule.Has(terms.MoveLostReply):
		return "a create that returned an error may have been stored, and a cache may not show it yet. Give the object a fixed name, or wait for the cache after a failed create too."
	case kind == terms.Duplicated && stale:
		return "a cache may not show what was just created. Give the object a fixed name, or remember each create until the cache shows it."
	case kind == terms.Duplicated:
		return "give the object a fixed name, or record its name before creating it, so that a second try finds the first."
	case kind == terms.Leaked && !hadFault(e.Run.History) && len(e.Run.Current(e.Finding.Ref).GetOwnerReferences()) > 0:
		return "the object was made from a stale read. Read live before creating it, or have a later pass remove what is no longer wanted."
	case kind == terms.Leaked && !hadFault(e.Run.History):
		return "the object was made from a stale read. Give it an owner reference, or have a later pass remove what is no longer wanted."
	case kind == terms.Leaked:
		return "a failed call may have been stored: look at what exists before rolling back or starting over."
	}
	return ""
}

func adviseOnSkippedStep(e *Evidence, _ *model.Step) string {
	skipped, trigger := e.Finding.skippedWrite(e.Run.History)
	if skipped == nil {
		return ""
	}
	return fmt.Sprintf("the %s runs only in the pass that changed something before it, such as the %s. If that pass ends early, no later one does it. Decide it from what exists.",
		callFrom(skipped), callAt(trigger))
}

// skippedWrite returns one that the control makes in the same pass as an earlier one, and that the run never stores.
func (f *Finding) skippedWrite(h *model.History) (skipped, trigger *model.Step) {
	if f.Kind != terms.Unfinished || f.Control == nil {
		return nil, nil
	}
	stored := func(like *model.Step) bool {
		return slices.ContainsFunc(h.Raced(), func(s *model.Step) bool {
			return s.BySubject() && len(s.Changes) > 0 && s.Site() == like.Site() && s.Object == like.Object
		})
	}
	for _, skipped := range f.Control.Raced() {
		if !skipped.BySubject() || skipped.ChangeOf(f.Ref) == nil || stored(skipped) {
			continue
		}
		for _, trigger := range slices.Backward(f.Control.Steps[:skipped.Index]) {
			if trigger.BySubject() && trigger.SameWork(skipped) && len(trigger.Changes) > 0 && stored(trigger) {
				return skipped, trigger
			}
		}
	}
	return nil, nil
}

// adviseOnLastLook is for a reconcile that read a lagging cache, and was not run again when that caught up.
func adviseOnLastLook(e *Evidence, _ *model.Step) string {
	stale := e.Run.Last(func(s *model.Step) bool { return s.BySubject() && s.View != nil && s.Object.Name != "" })
	if e.Finding.Kind != terms.Unfinished || stale == nil || e.Run.ReconcileOf(stale) == nil {
		return ""
	}
	key := e.Run.ReconcileOf(stale).ReconcileKey
	if slices.ContainsFunc(e.Run.Reconciles, func(r model.Reconcile) bool { return r.ReconcileKey == key && r.Thread > stale.Thread }) {
		return ""
	}
	return fmt.Sprintf("the %s met a cache that lagged, and %s was not reconciled again when that caught up. Have its controller watch %s too, or ask for a requeue.",
		callAt(stale), key.Request, stale.Object.Kind)
}

func adviseOnRest(e *Evidence, deciding *model.Step) string {
	switch f := e.Finding; {
	case f.AfterFault:
		return "make every step resumable: decide from what exists, not from what this pass has done so far."
	case f.Kind == terms.Unfinished && f.Step != nil && f.Step.Verb == terms.Create && f.Step.Status == http.StatusConflict:
		return fmt.Sprintf("the name of %s is taken by an object that the subject does not take for its own. Read that one by name, and adopt it, remove it or report the clash.", f.Step.Object)
	case f.Kind == terms.Unfinished && f.Step != nil && f.Step.Writes() && !f.Step.OK():
		return "when a call is refused, read again and go on from what exists; do not drop the error, or send the same again."
	case e.Unchecked:
		return "read again and decide again before the damaging call. No guard was tried, since the search was cut short."
	case f.Ground == check.Blindness && f.Step.Deletes() && Guardable(e.Run.History, f):
		return fmt.Sprintf("send the UID from step %d with step %d, which spares the new object. That alone leaves this schedule with another wrong end, so also read and decide again once it is refused.", deciding.Number, f.Step.Number)
	case deciding != nil && deciding.View != nil && Guardable(e.Run.History, f):
		return "no guard on the damaging call helps. The decision itself has to be made again, on a live read."
	case deciding != nil && deciding.View != nil:
		return fmt.Sprintf("step %d was served from a cache that lagged. Confirm it with a live read before acting on it, or see to it that a later pass puts this right.", deciding.Number)
	case f.Kind == terms.Unfinished && !Guardable(e.Run.History, f):
		return whatDiffers(e) + "the next pass has to find this work from what exists, whatever an earlier one saw or recorded."
	case !Guardable(e.Run.History, f):
		return whatDiffers(e) + "the decision itself has to be made again, on a fresh read of what it depends on."
	}
	return "make the decision again, on a fresh read of what it depends on. No guard that racer added to the damaging call made this schedule pass, though another flaw may hide one that helps."
}

// whatDiffers names the first write of the control's that the run never makes, or is empty.
func whatDiffers(e *Evidence) string {
	if f := e.Finding; f.Control != nil {
		made := func(h *model.History, like *model.Step) (n int) {
			for _, s := range h.Raced() {
				if s.BySubject() && s.Site() == like.Site() && s.ChangeOf(f.Ref) != nil {
					n++
				}
			}
			return n
		}
		for _, step := range f.Control.Raced() {
			if step.BySubject() && made(f.Control.History, step) > made(e.Run.History, step) {
				return fmt.Sprintf("this run lacks the %s, which the subject makes otherwise: ", callAt(step))
			}
		}
	}
	return ""
}
