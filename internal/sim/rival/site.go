package rival

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// site is one state of one target, for which moves are being derived.
type site struct {
	*deriver
	*target
	state *kube.Object
	shape shape
	// written holds the states in which the subject's writes left the object.
	written []*kube.Object
}

func newSite(d *deriver, t *target, state *kube.Object) *site {
	s := &site{deriver: d, target: t, state: state, shape: d.schemas.of(state)}
	for _, step := range t.writes {
		if change := step.ChangeOf(t.ref); change != nil && change.After != nil && !step.Deletes() {
			s.written = append(s.written, change.After)
		}
	}
	return s
}

// modified reports whether the subject sends content for the object, even if that changes nothing.
func (s *site) modified() bool {
	return slices.ContainsFunc(s.writes, func(step *model.Step) bool { return !step.Deletes() && step.Verb != terms.Create })
}

// everyState returns this state and those that the subject writes.
func (s *site) everyState() []*kube.Object { return append([]*kube.Object{s.state}, s.written...) }

// subjectValues returns what the subject writes to the field.
func (s *site) subjectValues(path fieldpath.Path) []any {
	var values []any
	for _, o := range s.written {
		if value, ok := path.Get(o.Object); ok {
			values = append(values, value)
		}
	}
	return values
}

// mayWrite reports whether the field is open to the rival.
func (s *site) mayWrite(path fieldpath.Path) bool {
	if path.Below("apiVersion") || path.Below("kind") {
		return false
	}
	shared := []string{"labels", "annotations", "finalizers", "ownerReferences"}
	if path.Below("metadata") && len(path) > 1 && !slices.Contains(shared, path[1].Name) {
		return false
	}
	return !s.isFixed(path) && !s.scenario.SubjectOnly.Field(s.ref, s.state, path)
}

// move returns a move that writes the value, or removes the field if that is nil.
func (s *site) move(kind terms.MoveKind, path fieldpath.Path, value any) []model.Move {
	if !s.mayWrite(path) {
		return nil
	}
	move := model.Move{Kind: kind, Target: s.ref, Path: renamed(path, func(text string) string { return s.run.Names.Replace(text, false) }).String()}
	if value != nil {
		move.Value = kube.JSON(s.timeless(value))
	}
	return []model.Move{move}
}

// timeless replaces what would make a stored move differ from run to run.
func (d *deriver) timeless(value any) any {
	return fieldpath.MapStrings(value, func(text string) string {
		return model.Timeless(d.run, text)
	})
}

func renamed(path fieldpath.Path, rename func(string) string) fieldpath.Path {
	path = slices.Clone(path)
	for i := range path {
		path[i].Value = rename(path[i].Value)
	}
	return path
}

// statusValues holds, by kind, the status values that are the subject's alone.
type statusValues map[schema.GroupKind][]fieldpath.Path

func (v statusValues) learn(run *model.History) {
	statusOf := func(o *kube.Object) fieldpath.Leaves {
		return fieldpath.Flatten(map[string]any{"status": o.Object["status"]})
	}
	for _, step := range run.Steps {
		for _, change := range step.Changes {
			if step.Actor != terms.Subject || change.Before == nil || change.After == nil {
				continue
			}
			kind := kube.KindOf(change.Ref)
			for _, d := range fieldpath.Diff(statusOf(change.Before), statusOf(change.After)) {
				path := d.Path
				// All of a list entry belongs to whoever writes part of it.
				if i := slices.IndexFunc(path, func(s fieldpath.Segment) bool { return s.Type != fieldpath.Field }); i >= 0 {
					path = path[:i+1]
				}
				if !v.has(kind, path) {
					v[kind] = append(v[kind], path)
				}
			}
		}
	}
}

func (v statusValues) has(kind schema.GroupKind, path fieldpath.Path) bool {
	return slices.ContainsFunc(v[kind], path.Under)
}
