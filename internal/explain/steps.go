package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

// A story of up to wholeStory steps is told whole. A longer one keeps to the steps that bear on its object, and to longestStory.
const (
	wholeStory   = 12
	longestStory = 25
	afterword    = 4
	toldRepeats  = 2
	maxListed    = 3
)

// steps tells the history, with the steps to keep. If harm is set, the last of those ends the story.
func (t *teller) steps(about kube.Ref, harm bool, keep ...*model.Step) []reports.Step {
	var told []reports.Step
	for _, step := range t.choose(about, harm, slices.DeleteFunc(keep, func(s *model.Step) bool { return s == nil })) {
		told = append(told, t.step(step, about))
	}
	return told
}

func (t *teller) choose(about kube.Ref, harm bool, keep []*model.Step) []*model.Step {
	if t.whole {
		return slices.DeleteFunc(slices.Clone(t.Steps), func(s *model.Step) bool { return s.Number == 0 })
	}
	stored := t.storedBeforeCrash()
	pinned := func(s *model.Step) bool {
		return slices.Contains(keep, s) || s == stored || s.Move > 0 || s.Fault != "" || s.Landed || s.Event == watch.Error || s.Actor == terms.User && len(s.Changes) > 0 || t.failsJob(s)
	}
	from := t.RaceFrom
	if t.Ending == model.Unsettled {
		from = max(from, lastTurn(t.History, about))
	}
	chosen := slices.DeleteFunc(slices.Clone(t.Steps), func(s *model.Step) bool {
		return !pinned(s) && (s.Number == 0 || s.Index < from)
	})
	// Of a poll, two rounds say enough.
	repeats := map[model.Gap]int{}
	chosen = slices.DeleteFunc(chosen, func(s *model.Step) bool {
		if len(s.Changes) > 0 {
			clear(repeats)
		}
		repeats[s.Alike()]++
		return repeats[s.Alike()] > toldRepeats && !s.Writes() && !pinned(s)
	})
	for about.Name != "" && len(chosen) > 0 {
		// Reads of other things at the end add nothing.
		if last := chosen[len(chosen)-1]; last.Writes() || pinned(last) || last.Touches(about) || last.View != nil {
			break
		}
		chosen = chosen[:len(chosen)-1]
	}
	if len(chosen) <= wholeStory {
		return chosen
	}
	family, _ := model.Family(about)
	climax := len(t.Steps)
	if len(keep) > 0 {
		climax = keep[len(keep)-1].Index
	}
	// Of the passes that find nothing left to do, the start of one says enough.
	if last := t.Last(func(s *model.Step) bool { return len(s.Changes) > 0 || pinned(s) }); last != nil {
		chosen = slices.DeleteFunc(chosen, func(s *model.Step) bool { return s.Number > last.Number+afterword })
	}
	chosen = slices.DeleteFunc(chosen, func(s *model.Step) bool {
		alike, _ := model.Family(s.Object)
		onTarget := slices.ContainsFunc(t.Moves, func(move model.Played) bool { return move.Target == s.Object })
		// A late event tells of a write that the subject's reads then miss.
		missed := (len(s.Changes) > 0 || s.View != nil) && slices.ContainsFunc(t.Schedule, func(d model.Departure) bool { return d.Gap.Verb == terms.Deliver && d.Gap.Object == s.Object })
		bears := onTarget || missed || s.View != nil && len(keep) > 0 && s.SameWork(keep[len(keep)-1]) || s.Touches(about) || alike == family || about.Name == "" && s.Writes() || s.Deferred || s.Writes() && !s.OK()
		return !pinned(s) && (!bears || harm && s.Index > climax && (s.BySubject() || !s.Touches(about)))
	})
	// After the damage, a call that changes nothing is told once. Before it, so is the retry of a refused write.
	before, after := map[string]int{}, map[string]int{}
	chosen = slices.DeleteFunc(chosen, func(s *model.Step) bool {
		if pinned(s) || len(s.Changes) > 0 || !s.BySubject() {
			return false
		}
		call := fmt.Sprint(s.Alike(), s.Site(), s.Status, s.View != nil)
		if s.Index > climax {
			after[call]++
			return after[call] > 1
		}
		before[call]++
		return before[call] > toldRepeats && s.Writes() && !s.OK()
	})
	// Of too many, the writes stay before the reads, and those near the damage before the rest.
	cost := func(s *model.Step) int {
		distance := max(s.Index-climax, climax-s.Index)
		switch {
		case slices.Contains(keep, s):
			return -2
		// A Change or a move can write any number of other objects.
		case pinned(s) && (s.Touches(about) || s.Actor == terms.Subject):
			return -1
		case len(s.Changes) > 0 || !s.OK() || s.View != nil:
			return distance
		}
		return 4 * distance
	}
	slices.SortStableFunc(chosen, func(a, b *model.Step) int { return cost(a) - cost(b) })
	chosen = chosen[:min(len(chosen), longestStory)]
	slices.SortFunc(chosen, func(a, b *model.Step) int { return a.Index - b.Index })
	return chosen
}

// storedBeforeCrash returns the last raced write before a crash, which says how far the work had got.
func (t *teller) storedBeforeCrash() *model.Step {
	crash := t.Last(func(s *model.Step) bool { return s.Fault == terms.MoveCrash })
	return t.Last(func(s *model.Step) bool {
		return crash != nil && s.Index >= t.RaceFrom && s.Index < crash.Index && s.BySubject() && len(s.Changes) > 0
	})
}

func (t *teller) step(step *model.Step, about kube.Ref) reports.Step {
	told := reports.Step{
		Number: step.Number, Actor: step.Actor, Attempt: step.Attempt, Verb: step.Verb, Object: step.Object,
		Subresource: step.Subresource, Selector: t.secrets.Replace(step.Selector), DryRun: step.DryRun,
		Status: step.Status, Fault: step.Fault, Source: step.Stack.Source(),
	}
	if step.Subject != "" {
		told.Actor = terms.Actor(step.Subject)
	}
	if step.Actor != terms.Subject {
		told.Source = nil
	}
	if step.Actor != terms.Collector {
		told.User = step.User
	}
	var seen []model.Seen
	if !step.Writes() {
		seen = t.SeenIn(step)
		if i := slices.IndexFunc(seen, func(s model.Seen) bool { return s.Ref == about }); i >= maxListed {
			seen[0], seen[i] = seen[i], seen[0]
		}
		for _, seen := range seen[:min(len(seen), maxListed)] {
			told.Saw = append(told.Saw, reports.Sighting{Object: seen.Ref, UID: t.letter(seen.UID)})
		}
	}
	for _, change := range step.Changes {
		told.Effects = append(told.Effects, t.effect(step, change))
	}
	if step.Verb == terms.Create && len(step.Changes) == 1 {
		told.Object = step.Changes[0].Ref
	}
	if step.View != nil {
		told.Stale = t.stale(step)
	}
	told.Summary = t.summary(step, &told, len(seen))
	return told
}

func (t *teller) effect(step *model.Step, change model.Change) reports.Effect {
	effect := reports.Effect{Object: change.Ref, Change: reports.Changed}
	switch {
	case change.After == nil:
		return reports.Effect{Object: change.Ref, Change: reports.Removed, UID: t.letter(change.Before.GetUID())}
	case change.Before == nil:
		effect.Change = reports.Created
	}
	effect.UID = t.letter(change.After.GetUID())
	before := change.Before
	if before == nil && step.Move > 0 {
		// The rival's object is told by how it differs from the one that it replaces.
		if first := slices.IndexFunc(t.Steps, func(s *model.Step) bool { return s.Move == step.Move }); first < step.Index {
			before = t.Before(first, change.Ref)
		}
	}
	effect.Fields = t.diff(change.Ref, before, change.After)
	return effect
}

func (t *teller) summary(step *model.Step, told *reports.Step, seen int) string {
	var parts []string
	for _, saw := range told.Saw {
		parts = append(parts, fmt.Sprintf("%s (uid %s)", saw.Object.Name, saw.UID))
	}
	for i, effect := range told.Effects[:min(len(told.Effects), maxListed)] {
		switch change := &step.Changes[i]; {
		case effect.Change == reports.Created, step.Actor == terms.Rival && effect.Change == reports.Removed && step.Deletes():
			parts = append(parts, "uid "+effect.UID)
		case effect.Change == reports.Changed && change.Destroys():
			parts = append(parts, "left uid "+effect.UID+" terminating")
		default:
			parts = append(parts, string(effect.Change)+" uid "+effect.UID)
		}
	}
	text := strings.Join(parts, ", ")
	if more := max(seen, len(told.Effects)) - len(parts); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	switch {
	case step.Event == watch.Error:
		return "the watch has expired, so the informer lists again"
	case step.Verb == terms.Deliver:
		return strings.ToLower(string(step.Event)) + ": " + text
	case step.Landed && step.OK():
		return "the call that timed out lands now: " + cmp.Or(text, "no change")
	case step.Fault == terms.MoveLateWrite:
		return "not stored yet"
	case step.Fault != "" && text != "":
		return "stored: " + text
	case step.Fault == terms.MoveServerError, step.Fault == terms.MoveThrottle:
		return "not stored" + t.variantOf(step)
	case step.Fault != "":
		return "not stored"
	case step.Inner:
		return "the server's own list for the delete saw " + text
	case !step.OK():
		return t.refusal(step)
	case step.Verb == terms.Watch && text == "":
		return ""
	case step.DryRun:
		return "nothing stored"
	case step.Writes() && text == "":
		return "no change"
	case step.Writes():
		return text
	case text == "":
		return "saw nothing"
	}
	return "saw " + text
}

// variantOf names the form of the fault that hit the step, where its kind has several.
func (t *teller) variantOf(step *model.Step) string {
	for _, d := range t.Schedule {
		if d.Gap == step.Gap && d.Move.Kind == step.Fault && d.Move.Variant != "" {
			return " (" + d.Move.Variant + ")"
		}
	}
	return ""
}

func (t *teller) refusal(step *model.Step) string {
	switch {
	case step.Status == http.StatusNotFound:
		return "not found"
	case step.Status == http.StatusConflict && step.Verb == terms.Create:
		return "already exists"
	case step.Status == http.StatusConflict:
		return "conflict"
	}
	var status metav1.Status
	if body, err := kube.AsJSON(step.Reply); err != nil || json.Unmarshal(body, &status) != nil || status.Reason == "" {
		return "refused"
	}
	return "refused: " + strings.ToLower(string(status.Reason))
}

// stale describes, for each object that the cache had wrong, what it served and what was true.
func (t *teller) stale(step *model.Step) *reports.Stale {
	var served, actual []string
	for _, ref := range t.Changed() {
		then, now := t.Before(step.View.Before, ref), t.Before(step.Index, ref)
		if !kube.Covers(step.Object, ref) || then == now || len(served) == maxListed {
			continue
		}
		var fields []reports.FieldDiff
		if then != nil && now != nil {
			fields = t.diff(ref, then, now)
		}
		served = append(served, t.state(ref, then, fields, func(d reports.FieldDiff) string { return d.Before }))
		actual = append(actual, t.state(ref, now, fields, func(d reports.FieldDiff) string { return d.After }))
	}
	text := strings.Join(served, "; ")
	if informer := step.View.Informer; informer != "" {
		text += ", by the " + informer + " informer"
	}
	return &reports.Stale{Served: text, True: strings.Join(actual, "; ")}
}

func (t *teller) state(ref kube.Ref, o *kube.Object, fields []reports.FieldDiff, side func(reports.FieldDiff) string) string {
	if o == nil {
		return "no " + ref.Name
	}
	text := fmt.Sprintf("%s (uid %s)", ref.Name, t.letter(o.GetUID()))
	for _, field := range fields[:min(len(fields), maxListed)] {
		text += ", " + describeField(field.Path, side(field))
	}
	return text
}

func describeField(path, value string) string {
	switch {
	case value == "":
		return "no " + path
	case strings.HasSuffix(path, "[="+value+"]"):
		return path
	}
	return path + " = " + value
}
