package reports

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

const (
	maxLifelines = 8
	// maxOpenFields is the longest field diff that starts unfolded on a minor step.
	maxOpenFields   = 4
	maxPageValue    = 4000
	lifelinePalette = 4
)

// timeline is a story laid out with a lane for each actor and a line for each UID.
type timeline struct {
	Caption   string
	Lanes     []Actor
	Lifelines []lifeline
	// Omitted counts the UIDs that there was no room to draw.
	Omitted int
	Rows    []timelineRow
}

type lifeline struct {
	Sighting
	Color int
}

// timelineRow is a step or, without one, an interlude.
type timelineRow struct {
	Step      *stepView
	Interlude string
	Lives     []lifeCell
}

// lifeCell is one UID at one step: whether it exists before and after, and what the step did to it.
type lifeCell struct {
	Before, After bool
	Event         string
	Color         int
}

type stepView struct {
	*Step
	Role                             string
	Target, Code, Outcome, FaultText string
	Refused                          bool
	Fields                           []fieldView
	FieldCount                       string
	FieldsOpen                       bool
}

type fieldView struct {
	Path          string
	Before, After *markedValue
}

// markedValue is a value split around the part that differs from its counterpart.
type markedValue struct{ Head, Differs, Tail string }

// uidColors gives a UID the same colour in a story and in its control.
type uidColors map[string]int

func (c uidColors) of(uid string) int {
	if _, known := c[uid]; !known {
		c[uid] = len(c) % lifelinePalette
	}
	return c[uid]
}

func newTimeline(caption string, steps []Step, f *Finding, colors uidColors) timeline {
	t := timeline{Caption: caption}
	present := map[Actor]bool{}
	for _, step := range steps {
		present[step.Actor] = true
	}
	t.Lanes = slices.DeleteFunc([]Actor{Subject, Rival, Collector, Cluster}, func(a Actor) bool { return !present[a] })
	for _, step := range steps {
		t.Lanes = union(t.Lanes, []Actor{step.Actor})
	}

	uids, created := storyUIDs(steps, f.Object)
	t.Omitted = max(len(uids)-maxLifelines, 0)
	var lives []lifeCell
	for _, uid := range uids[:len(uids)-t.Omitted] {
		t.Lifelines = append(t.Lifelines, lifeline{uid, colors.of(uid.UID)})
		lives = append(lives, lifeCell{After: !created[uid], Color: colors.of(uid.UID)})
	}
	for i, before := range interludes(steps) {
		if len(before) > 0 {
			lives = t.advance(lives, &Step{})
			t.Rows = append(t.Rows, timelineRow{Interlude: strings.Join(before, "; "), Lives: lives})
		}
		lives = t.advance(lives, &steps[i])
		t.Rows = append(t.Rows, timelineRow{Step: newStepView(&steps[i], f), Lives: lives})
	}
	return t
}

// storyUIDs returns the UIDs of a story: the finding's object first, then those
// that were written, then those that were only read.
func storyUIDs(steps []Step, object Ref) (uids []Sighting, created map[Sighting]bool) {
	rank, created := map[Sighting]int{}, map[Sighting]bool{}
	meet := func(uid Sighting, importance int) {
		if uid.Object == object {
			importance = 3
		}
		if rank[uid] == 0 {
			uids = append(uids, uid)
		}
		rank[uid] = max(rank[uid], importance)
	}
	for _, step := range steps {
		for _, seen := range step.Saw {
			meet(seen, 1)
		}
		for _, effect := range step.Effects {
			uid := Sighting{effect.Object, effect.UID}
			meet(uid, 2)
			created[uid] = created[uid] || effect.Change == Created
		}
	}
	slices.SortStableFunc(uids, func(a, b Sighting) int { return cmp.Compare(rank[b], rank[a]) })
	return uids, created
}

// advance returns the lives of the row that follows.
func (t *timeline) advance(previous []lifeCell, step *Step) []lifeCell {
	lives := make([]lifeCell, len(previous))
	for i, line := range t.Lifelines {
		life := lifeCell{Before: previous[i].After, After: previous[i].After, Color: line.Color}
		if slices.Contains(step.Saw, line.Sighting) {
			life.Event = "seen"
		}
		for _, effect := range step.Effects {
			if (Sighting{effect.Object, effect.UID}) == line.Sighting {
				life.Event, life.After = string(effect.Change), effect.Change != Removed
			}
		}
		lives[i] = life
	}
	return lives
}

func newStepView(s *Step, f *Finding) *stepView {
	view := &stepView{Step: s, Target: s.target(), Code: s.status(), Outcome: s.outcome(), Refused: s.Status == 0 || s.Status >= 400}
	switch s.Number {
	case 0:
	case f.Damaging:
		view.Role = "damaging"
	case f.Deciding:
		view.Role = "deciding"
	}
	if s.Fault != "" {
		view.FaultText = s.faultText()
	}
	for _, field := range s.fields() {
		before, after := markDifference(field.Before, field.After)
		view.Fields = append(view.Fields, fieldView{field.Path, before, after})
	}
	view.FieldCount = counted(len(view.Fields), "field")
	view.FieldsOpen = len(view.Fields) <= maxOpenFields || view.Role == "damaging" && len(view.Fields) <= maxFieldLines
	return view
}

// markDifference marks whole words, since half a word is hard to read. An absent value is nil.
func markDifference(before, after string) (*markedValue, *markedValue) {
	a, b := []rune(before), []rune(after)
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head > 0 && inWord(a[head-1]) {
		head--
	}
	for tail < min(len(a), len(b))-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && inWord(a[len(a)-tail]) {
		tail--
	}
	mark := func(value []rune) *markedValue {
		switch {
		case len(value) == 0:
			return nil
		case len(a) == 0 || len(b) == 0:
			return &markedValue{Head: shorten(string(value), maxPageValue)}
		}
		lead := string(value[:head])
		if head > maxPageValue {
			lead = "..." + string(value[head-maxPageValue:head])
		}
		end := len(value) - tail
		return &markedValue{lead, shorten(string(value[head:end]), maxPageValue), shorten(string(value[end:]), maxPageValue)}
	}
	return mark(a), mark(b)
}
