package explain_test

import (
	"testing"

	"github.com/racer/racer/internal/explain"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

func TestTheStatusThatTheSubjectKeepsIsItsOwn(t *testing.T) {
	const widget, pod = "Widget.example.com/web", "Pod/web"
	status := func(name string) mt.Act { return mt.Rival(terms.MoveEdit, mt.PatchStatus(name, "Failed")) }
	for name, c := range map[string]struct {
		object     string
		work, move mt.Act
		own        bool
	}{
		"its status":                 {widget, mt.PatchStatus(widget, "Ready"), status(widget), true},
		"the user's part":            {widget, mt.PatchStatus(widget, "Ready"), mt.RivalEdits(widget, size("large")), false},
		"another's status":           {widget, mt.Get(widget), status(widget), false},
		"a built-in object's status": {pod, mt.PatchStatus(pod, "Ready"), status(pod), false},
	} {
		t.Run(name, func(t *testing.T) {
			told := explain.Tell(evidence(t, race{
				Given: mt.Given(mt.Object(c.object)),
				Run:   script{c.work, mt.Get(c.object), c.move, mt.Delete(c.object)},
				First: script{c.work, c.move, mt.Get(c.object)},
			}))
			if told.OnOwnObjects != c.own {
				t.Errorf("on its own objects: %v", told.OnOwnObjects)
			}
		})
	}
}
