package story

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// A story of up to wholeStory steps is told whole. A longer one keeps to the
// steps that bear on its object, and to the first and last of those beyond longestStory.
const (
	wholeStory   = 12
	longestStory = 30
	maxSightings = 3
)

func (t *teller) steps(about kube.Ref, keep ...*history.Step) []reports.Step {
	chosen := slices.Clone(t.Steps)
	pinned := func(s *history.Step) bool {
		return slices.Contains(keep, s) || s.Actor == reports.Rival || s.Fault != "" || s.View != nil
	}
	for about.Name != "" && len(chosen) > 0 {
		// Reads of other things at the end add nothing.
		if last := chosen[len(chosen)-1]; last.Writes() || pinned(last) || last.Touches(about) {
			break
		}
		chosen = chosen[:len(chosen)-1]
	}
	if len(chosen) > wholeStory {
		family, _ := history.Family(about)
		chosen = slices.DeleteFunc(chosen, func(s *history.Step) bool {
			alike, _ := history.Family(s.Object)
			onTarget := slices.ContainsFunc(t.Moves, func(move history.Move) bool { return move.Target == s.Object })
			return !pinned(s) && !onTarget && !s.Touches(about) && alike != family && (about.Name != "" || !s.Writes())
		})
	}
	var told []reports.Step
	for i, step := range chosen {
		if i < longestStory/2 || i >= len(chosen)-longestStory/2 || slices.Contains(keep, step) || step.Actor == reports.Rival {
			told = append(told, t.step(step, about))
		}
	}
	return told
}

func (t *teller) step(step *history.Step, about kube.Ref) reports.Step {
	told := reports.Step{
		Number: step.Index + 1, Actor: step.Actor, Attempt: step.Attempt, Verb: step.Verb, Object: step.Object,
		Subresource: step.Subresource, Selector: step.Selector, DryRun: step.DryRun,
		Status: step.Status, Fault: step.Fault, Source: step.Stack.Source(),
	}
	if step.Actor != reports.Collector {
		told.User = step.User
	}
	var sightings []history.Sighting
	if !step.Writes() {
		sightings = t.Sightings(step)
		if i := slices.IndexFunc(sightings, func(s history.Sighting) bool { return s.Ref == about }); i >= maxSightings {
			sightings[0], sightings[i] = sightings[i], sightings[0]
		}
		for _, seen := range sightings[:min(len(sightings), maxSightings)] {
			told.Saw = append(told.Saw, reports.Sighting{Object: seen.Ref, UID: t.letter(seen.UID)})
		}
	}
	for _, change := range step.Changes {
		told.Effects = append(told.Effects, t.effect(change))
	}
	if step.Verb == reports.Create && len(step.Changes) == 1 {
		told.Object = step.Changes[0].Ref
	}
	if step.View != nil {
		told.Stale = t.stale(step)
	}
	told.Summary = t.summary(step, &told, len(sightings))
	return told
}

func (t *teller) effect(change history.Change) reports.Effect {
	effect := reports.Effect{Object: change.Ref, Change: reports.Changed}
	switch {
	case change.After == nil:
		return reports.Effect{Object: change.Ref, Change: reports.Removed, UID: t.letter(change.Before.GetUID())}
	case change.Before == nil:
		effect.Change = reports.Created
	}
	effect.UID = t.letter(change.After.GetUID())
	effect.Fields = t.diff(change.Ref, change.Before, change.After)
	return effect
}

func (t *teller) summary(step *history.Step, told *reports.Step, seen int) string {
	var parts []string
	for _, sighting := range told.Saw {
		parts = append(parts, fmt.Sprintf("%s (uid %s)", sighting.Object.Name, sighting.UID))
	}
	for i, effect := range told.Effects[:min(len(told.Effects), maxSightings)] {
		switch change := &step.Changes[i]; {
		case effect.Change == reports.Created, step.Actor == reports.Rival && effect.Change == reports.Removed && step.Deletes():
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
	case step.Fault != "" && text != "":
		return "stored: " + text
	case step.Fault != "":
		return "not stored"
	case !step.OK():
		return t.refusal(step)
	case step.Verb == reports.Watch:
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

func (t *teller) refusal(step *history.Step) string {
	switch {
	case step.Status == http.StatusNotFound:
		return "not found"
	case step.Status == http.StatusConflict && step.Verb == reports.Create:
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
func (t *teller) stale(step *history.Step) *reports.Stale {
	var served, actual []string
	for _, ref := range t.Changed() {
		then, now := t.Before(step.View.Before, ref), t.Before(step.Index, ref)
		if !kube.Covers(step.Object, ref) || then == now || len(served) == maxSightings {
			continue
		}
		var fields []reports.FieldDiff
		if then != nil && now != nil {
			fields = t.diff(ref, then, now)
		}
		served = append(served, t.state(ref, then, fields, func(d reports.FieldDiff) string { return d.Before }))
		actual = append(actual, t.state(ref, now, fields, func(d reports.FieldDiff) string { return d.After }))
	}
	return &reports.Stale{Served: strings.Join(served, "; "), True: strings.Join(actual, "; ")}
}

func (t *teller) state(ref kube.Ref, o *kube.Object, fields []reports.FieldDiff, side func(reports.FieldDiff) string) string {
	if o == nil {
		return "no " + ref.Name
	}
	text := fmt.Sprintf("%s (uid %s)", ref.Name, t.letter(o.GetUID()))
	for _, field := range fields[:min(len(fields), maxSightings)] {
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
