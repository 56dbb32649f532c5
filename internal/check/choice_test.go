package check_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

func TestAnotherOrderOfReconcilesMustEndAlike(t *testing.T) {
	later := mt.All(controller, mt.Departs(model.Move{Kind: terms.MoveDefer, Variant: model.AtStart}))
	two := mt.Given(mt.Object("a"), mt.Object("b"), mt.Object("Secret/seat"))
	port := func(name, number string) mt.Act { return mt.Patch(name, mt.Set("data.port", number)) }
	seat := func(name string) mt.Act {
		return mt.All(mt.List(), mt.Patch("Secret/seat", mt.Set("data.holder", name)))
	}
	reordered := func(given []*kube.Object, run, usual mt.Act) race {
		return race{Given: given, Run: script{later, run}, Undisturbed: script{usual}, Other: script{usual}}
	}
	peers := reordered(nil, resize("web", "large"), resize("web", "tiny"))
	peers.Scenario.Subjects = []model.Subject{{}, {Name: "peer"}}
	const like = "acquitted: normal form"
	judgeAll(t, map[string]row{
		"the same end":                  {reordered(nil, resize("web", "large"), resize("web", "large")), ""},
		"another end":                   {reordered(nil, resize("web", "large"), resize("web", "tiny")), "order web"},
		"like objects swap":             {reordered(two, mt.All(port("a", "2"), port("b", "1")), mt.All(port("a", "1"), port("b", "2"))), like + ", " + like},
		"like objects get the same":     {reordered(two, mt.All(port("a", "1"), port("b", "1")), mt.All(port("a", "1"), port("b", "2"))), "order b"},
		"the other of them is named":    {reordered(two, seat("b"), seat("a")), like},
		"something else is named":       {reordered(two, seat("c"), seat("a")), "order seat"},
		"peers are no order of its own": {peers, "altered web"},
	})
}

func TestASubjectThatDrawsMayDrawAnother(t *testing.T) {
	claim := func(name string) mt.Act { return mt.Patch(name, mt.Set("data.claimed", "yes")) }
	drawing := func(other script, claims ...mt.Act) race {
		return race{Given: mt.Given(mt.Object("a"), mt.Object("b")), Run: script{mt.List(), mt.All(claims...)}, Undisturbed: script{claim("a")}, Other: other}
	}
	judgeAll(t, map[string]row{
		"another":          {drawing(script{claim("a")}, claim("b")), "acquitted: normal form, acquitted: normal form"},
		"not both":         {drawing(script{claim("b")}, claim("a"), claim("b")), "altered b"},
		"not if it cannot": {drawing(nil, claim("b")), "altered a, altered b"},
	})
}

func TestARandomValueIsMadeOnce(t *testing.T) {
	password := func(value string) mt.Edit { return mt.Set("data.password", value) }
	first, again := mt.Create("key", password("first-one")), mt.Patch("key", password("second-one"))
	mask := model.Mask{}.Learn(script{first}.Play(), script{mt.Create("key", password("other-one"))}.Play())
	making := func(usual script, run ...mt.Act) race { return race{Run: run, Undisturbed: usual, Mask: mask} }
	judgeAll(t, map[string]row{
		"once":                   {making(script{mt.Create("key", password("other-one"))}, first), ""},
		"twice":                  {making(script{first}, first, again), "remade key"},
		"twice, as in a control": {making(script{first, again}, first, again), ""},
		"and back again":         {making(script{first, again}, first, again, mt.Patch("key", password("first-one"))), ""},
		"a message is no value":  {making(script{first}, first, mt.Patch("key", password("it took a while"))), ""},
	})
}

func TestACopyOfARandomValueMayFollowAnother(t *testing.T) {
	password := func(value string) mt.Edit { return mt.Set("data.password", value) }
	start := func(suffix string) mt.Act {
		return mt.All(mt.Create("a", password("first-of-a"+suffix)), mt.Create("b", password("first-of-b"+suffix)), mt.Create("copy", password("key=first-of-a"+suffix)))
	}
	mask := model.Mask{}.Learn(script{start("")}.Play(), script{start("2")}.Play())
	making := func(run ...mt.Act) race {
		return race{Run: append(script{start("")}, run...), Undisturbed: script{start("2")}, Mask: mask}
	}
	judgeAll(t, map[string]row{
		"of another object": {making(mt.Patch("copy", password("key=first-of-b"))), ""},
		"not a new one":     {making(mt.Patch("copy", password("key=made-anew"))), "remade copy"},
		"nor be its source": {making(mt.Patch("a", password("made-anew")), mt.Patch("copy", password("key=made-anew"))), "remade a"},
	})
}

func TestWhatFollowsFromTheLossOfAFinalizerIsTheRivalsDoing(t *testing.T) {
	hold, record := mt.Patch("web", mt.Finalizers("a.example/own")), mt.Create("record")
	force := mt.Rival(terms.MoveDelete, mt.Patch("web", mt.Finalizers()), mt.Delete("web"))
	forced := func(run ...mt.Act) race {
		return race{Run: script{controller, read, mt.All(run...)}, First: script{mt.RivalDeletes("web")}, Undisturbed: script{hold, record}}
	}
	others := forced(force, record)
	others.Given, others.Undisturbed = mt.Given(mt.Object("web", mt.Finalizers("a.example/other"))), script{record}
	others.First = script{force}
	judgeAll(t, map[string]row{
		"what is left behind":    {forced(hold, force, record), "acquitted: authorship"},
		"not a revival":          {forced(hold, force, mt.Create("web")), "surplus web"},
		"not before it is there": {forced(mt.RivalDeletes("web"), record), "surplus record"},
		"not another's":          {others, "surplus record"},
	})
}

func TestADisownedChildNeedNotWakeItsOwner(t *testing.T) {
	child, strip := mt.Create("child", mt.OwnedBy("web")), mt.RivalEdits("child", mt.Unset("metadata.ownerReferences"))
	asleep := func(move mt.Act, handled ...schema.GroupKind) string {
		c := race{Given: mt.Given(mt.Object("web")), Run: script{controller, child, move, mt.Restart(resize("web", "large"))}, Both: script{child, move}, Undisturbed: script{child}}
		c.Handled = handled
		_, verdict := c.Judge()
		return summary(verdict)
	}
	for name, c := range map[string]struct{ got, want string }{
		"watched":     {asleep(strip, kube.ConfigMapKind), "acquitted: authorship"},
		"not watched": {asleep(strip), "asleep web"},
		"still owned": {asleep(mt.RivalEdits("child", size("large")), kube.ConfigMapKind), "asleep web"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}

func TestAControllerMayDeleteANameWithoutALook(t *testing.T) {
	again := mt.Retry(nil)
	deleting := func(run ...mt.Act) race { return race{Run: run, First: script{recreate, mt.Delete("web")}} }
	judgeAll(t, map[string]row{
		"in a later pass":     {deleting(controller, read, again, recreate, mt.Delete("web")), ""},
		"not after a look":    {deleting(controller, read, recreate, mt.Delete("web")), "blind web"},
		"a function never so": {deleting(read, again, recreate, mt.Delete("web")), "blind web"},
	})
}

func TestWhatHoldsStateIsNotMadeUpForByItsLike(t *testing.T) {
	replacing := func(name string, look mt.Act) race {
		return race{Run: script{mt.Create(name), look, mt.Delete(name), mt.Create(name)}, Undisturbed: script{mt.Create(name)}}
	}
	const claim = "PersistentVolumeClaim/data"
	again := mt.All(mt.Delete(claim), mt.Create(claim))
	judgeAll(t, map[string]row{
		"a claim, on a stale read": {replacing(claim, mt.Stale(0, read)), "destroyed data"},
		"on a fresh one":           {replacing(claim, read), ""},
		"after an earlier step has replaced it": {race{
			Run:         script{mt.Create(claim), again, mt.Race(), mt.Stale(0, read), again},
			Undisturbed: script{mt.Create(claim), again, mt.Race(), read},
		}, "destroyed data"},
		"more often than the control": {race{
			Run: script{mt.Create(claim), again, mt.Stale(0, read), again}, Undisturbed: script{mt.Create(claim), again},
		}, "destroyed data"},
		"as often":                {race{Run: script{mt.Create(claim), mt.Stale(0, read), again}, Undisturbed: script{mt.Create(claim), read, again}}, ""},
		"a ConfigMap":             {replacing("page", mt.Stale(0, read)), ""},
		"one that no control has": {race{Run: script{mt.Stale(0, read), mt.Create(claim), mt.Delete(claim)}, Undisturbed: script{read}}, ""},
	})
}
