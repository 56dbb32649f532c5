package explain_test

import (
	"sync"
	"testing"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
)

type (
	sweeper       struct{}
	cleaner       struct{}
	pruner[T any] struct{}
)

func (*sweeper) prune(name string) mt.Act   { return mt.Here(mt.Delete(name)) }
func (cleaner) prune(name string) mt.Act    { return mt.Here(mt.Delete(name)) }
func (*pruner[T]) prune(name string) mt.Act { return mt.Here(mt.Delete(name)) }
func prune(name string) mt.Act              { return mt.Here(mt.Delete(name)) }

func (*sweeper) pruneLater(name string) (call mt.Act) {
	sync.OnceFunc(func() { call = mt.Here(mt.Delete(name)) })()
	return call
}

func (cleaner) pruneLater(name string) (call mt.Act) {
	sync.OnceFunc(func() { call = mt.Here(mt.Delete(name)) })()
	return call
}

// deleting returns the finding of a subject that deletes a disowned object with that call.
func deleting(t *testing.T, name string, call func(string) mt.Act) (explain.Identity, explain.Cause) {
	t.Helper()
	move := mt.RivalEdits(name, size("large"))
	e := evidence(t, race{Given: mt.Given(mt.Object(name)), Run: script{mt.Get(name), move, call(name)}, First: script{move, mt.Get(name)}})
	return e.Finding.Identity(e.Run.History), e.Finding.Cause(e.Run.History)
}

func TestAnIDNamesTheReceiverTheKindAndTheFunction(t *testing.T) {
	for _, c := range []struct {
		object string
		call   func(string) mt.Act
		want   string
	}{
		{"web", prune, "deleted-unowned DELETE ConfigMap in prune"},
		{"other", prune, "deleted-unowned DELETE ConfigMap in prune"},
		{"Secret/web", prune, "deleted-unowned DELETE Secret in prune"},
		{"web", new(sweeper).prune, "deleted-unowned DELETE ConfigMap in sweeper.prune"},
		{"web", cleaner{}.prune, "deleted-unowned DELETE ConfigMap in cleaner.prune"},
		{"web", new(pruner[int]).prune, "deleted-unowned DELETE ConfigMap in pruner.prune"},
		{"web", new(sweeper).pruneLater, "deleted-unowned DELETE ConfigMap in sweeper.pruneLater"},
		// The name of a literal's function does not tell a value receiver from a caller that it was inlined in.
		{"web", cleaner{}.pruneLater, "deleted-unowned DELETE ConfigMap in pruneLater"},
		// A command has no stack.
		{"web", mt.Delete, "deleted-unowned DELETE ConfigMap default/web"},
		{"other", mt.Delete, "deleted-unowned DELETE ConfigMap default/other"},
	} {
		if identity, _ := deleting(t, c.object, c.call); identity.ID(nil) != c.want {
			t.Errorf("got %q, want %q", identity.ID(nil), c.want)
		}
	}
}

func TestLikeCallsAreToldApartByTheirOrderAndNotTheirLines(t *testing.T) {
	identity, _ := deleting(t, "web", prune)
	for _, shift := range []int{0, 100} {
		for _, lines := range [][]int{{10, 20, 30}, {30, 10, 20, 10}} {
			for i := range lines {
				lines[i] += shift
			}
			for line, want := range map[int]string{10: "", 20: " (call 2)", 30: " (call 3)"} {
				identity.Line = line + shift
				if got := identity.ID(lines); got != identity.Words+want {
					t.Errorf("line %d of %v is %q", identity.Line, lines, got)
				}
			}
		}
	}
}

func TestOneLineIsOneCauseWhateverItsKinds(t *testing.T) {
	_, onConfigMap := deleting(t, "web", prune)
	_, onSecret := deleting(t, "Secret/other", prune)
	_, elsewhere := deleting(t, "web", cleaner{}.prune)
	if onConfigMap != onSecret || onConfigMap == elsewhere {
		t.Errorf("one line gives %v and %v, and another %v", onConfigMap, onSecret, elsewhere)
	}
}

func TestABinarysCallsOnTwoKindsAreTwoCauses(t *testing.T) {
	for _, resident := range []bool{false, true} {
		call := func(name string) mt.Act {
			return mt.With(func(s *model.Step) { s.External, s.Resident = true, resident }, mt.Delete(name))
		}
		_, onConfigMap := deleting(t, "web", call)
		_, onSecret := deleting(t, "Secret/other", call)
		if (onConfigMap != onSecret) != resident {
			t.Errorf("for a controller: %v, the causes are %v and %v", resident, onConfigMap, onSecret)
		}
	}
}
