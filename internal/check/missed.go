package check

import (
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// missedEvents holds that if a restart of a quiet controller changes the
// cluster, and does not do so in the undisturbed run, it missed an event.
func missedEvents(run, undisturbed *model.Masked) []Breach {
	usual := map[string]bool{}
	for _, breach := range restartWork(undisturbed) {
		for _, name := range workNames(breach) {
			usual[name] = true
		}
	}
	for _, breach := range restartWork(run) {
		if slices.ContainsFunc(workNames(breach), func(name string) bool { return !usual[name] }) {
			return []Breach{breach}
		}
	}
	return nil
}

func workNames(breach Breach) []string {
	family, _ := model.Family(breach.Ref)
	names := []string{family.String()}
	for _, d := range breach.Fields {
		names = append(names, family.String()+" "+d.Name)
	}
	return names
}

// restartWork returns the objects that the subject leaves otherwise after a restart, with its first write to each.
func restartWork(quiet *model.Masked) (work []Breach) {
	if quiet == nil || quiet.Restarted == nil {
		return nil
	}
	after := quiet.Restarted.Through(quiet.Mask)
	seen := map[kube.Ref]bool{}
	for _, step := range after.Steps[len(quiet.Steps):] {
		if step.Actor == terms.Rival {
			// It lets go of what its finalizer held, so from here on there is new work.
			break
		}
		for _, change := range step.Changes {
			ref := change.Ref
			if !step.BySubject() || seen[ref] || after.Ignores(ref) || removesAStranger(after.History, &change) {
				continue
			}
			seen[ref] = true
			was, is := change.Before, after.Current(ref)
			if fields := fieldpath.Diff(after.Leaves(ref, was), after.Leaves(ref, is)); len(fields) > 0 || (was == nil) != (is == nil) {
				work = append(work, Breach{Ground: Sleep, Ref: ref, Step: step, Fields: fields})
			}
		}
	}
	return work
}

// removesAStranger reports whether the change deletes what the rival made under a free name. Nobody waits for that to be done.
func removesAStranger(h *model.History, change *model.Change) bool {
	if !change.Destroys() {
		return false
	}
	origin := h.OriginOf(change.Before)
	return origin.Move > 0 && h.Moves[origin.Move-1].Kind == terms.MoveCreate && h.Moves[origin.Move-1].Variant == ""
}
