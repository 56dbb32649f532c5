package check_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

// "Started over" is tested with rule 3, and "stuck in a serial order too" with the endings.

func TestEachFieldMayEndAsInSomeControl(t *testing.T) {
	grow := mt.RivalEdits("web", size("large"))
	write := func(a, b string) mt.Act { return mt.Create("copy", mt.Set("data.a", a), mt.Set("data.b", b)) }
	mixing := func(a, b string) race {
		return race{Run: script{read, grow, read, write(a, b)}, First: script{grow, read, write("large", "large")}, Last: script{read, write("small", "small"), grow}}
	}
	start := mt.Create("Job/job")
	progress := func(actor terms.Actor) race {
		return race{Run: script{start, mt.By(actor, mt.PatchStatus("Job/job", "Running"))}, Undisturbed: script{start}}
	}
	judgeAll(t, map[string]row{
		"one from each":              {mixing("small", "large"), "acquitted: authorship"},
		"one from none":              {mixing("small", "medium"), "altered copy"},
		"the workloads wrote it":     {progress(terms.Workloads), "acquitted: authorship"},
		"the subject wrote it":       {progress(terms.Subject), "altered job"},
		"a write on the replacement": {race{Run: script{read, recreate, resize("web", "large")}, First: script{recreate, read}}, "altered web"},
	})
}

func TestTheRivalsObjectMayBePassedBy(t *testing.T) {
	passing := func(run ...mt.Act) race {
		return race{Run: run, First: script{recreate, prune}, Last: script{prune, recreate}}
	}
	judgeAll(t, map[string]row{
		"by a function":         {passing(read, recreate, mt.Refused(mt.Delete("web"))), "acquitted: authorship"},
		"not by a controller":   {passing(controller, read, recreate, mt.Refused(mt.Delete("web"))), "surplus web"},
		"not once it is edited": {passing(read, recreate, read, resize("web", "large")), "surplus web"},
	})
}

func TestWhatOtherControllersMakeIsTheirOwn(t *testing.T) {
	pod := mt.By(terms.Workloads, mt.Create("Pod/pod"))
	judgeAll(t, map[string]row{
		"one more":              {race{Run: script{read, pod}, Undisturbed: script{read}}, "acquitted: authorship"},
		"one fewer":             {race{Run: script{read}, Undisturbed: script{read, pod}}, "acquitted: authorship"},
		"the subject edits it":  {race{Run: script{pod, resize("Pod/pod", "large")}, Undisturbed: script{pod}}, "altered pod"},
		"or fails to delete it": {race{Run: script{pod}, Undisturbed: script{pod, mt.Delete("Pod/pod")}}, "surplus pod"},
		"a given one that they wrote is collected": {race{
			Run:         script{mt.By(terms.Workloads, mt.PatchStatus("web", "Bound")), mt.By(terms.Collector, mt.Delete("web"))},
			Undisturbed: script{read},
		}, "destroyed web"},
	})
}

func TestWorkForAnInventedOwnerIsNotJudged(t *testing.T) {
	handOver := mt.RivalHandsOver("web", "invented")
	after := func(run ...mt.Act) race {
		return race{
			Given: mt.Given(mt.Object("owner"), mt.Object("web", mt.OwnedBy("owner"))),
			Run:   script{controller, read, handOver, mt.Get("invented"), mt.All(run...)}, First: script{controller, handOver, read},
		}
	}
	podOf := func(owner string) mt.Act { return mt.By(terms.Workloads, mt.Create("Pod/a", mt.OwnedBy(owner))) }
	const acquitted = "acquitted: authorship"
	shared := after(mt.Create("child", mt.OwnedBy("invented")))
	shared.First = append(shared.First, mt.Create("child", mt.OwnedBy("owner")))
	judgeAll(t, map[string]row{
		"a child":                      {after(mt.Create("child", mt.OwnedBy("invented"))), acquitted},
		"its pod":                      {after(podOf("invented"), mt.PatchStatus("Pod/a", "Ready")), acquitted},
		"the real owner's pod":         {after(podOf("owner"), mt.PatchStatus("Pod/a", "Ready")), "surplus a"},
		"its status":                   {after(mt.PatchStatus("invented", "Ready")), "stranger invented, " + acquitted},
		"the real owner's child":       {after(mt.Create("child", mt.OwnedBy("owner"))), "surplus child"},
		"a child of both":              {after(mt.Create("child", mt.OwnedBy("invented"), mt.OwnedBy("owner"))), "surplus child"},
		"a name that the real one has": {shared, "altered child"},
		"the object handed over":       {after(mt.Delete("web")), "destroyed web"},
		"the invented owner's delete":  {after(mt.Delete("invented")), "destroyed invented, stranger invented"},
	})
}

func TestToDeleteGarbageIsNoDamage(t *testing.T) {
	gone := mt.RivalDeletes("owner")
	deleting := func(owners ...mt.Edit) race {
		return race{
			Given: mt.Given(mt.Object("owner"), mt.Object("other"), mt.Object("web", owners...)),
			Run:   script{read, gone, mt.Delete("web")}, First: script{gone, read},
		}
	}
	tooSoon := deleting(mt.OwnedBy("owner"))
	tooSoon.Run = script{prune, gone}
	judgeAll(t, map[string]row{
		"its owner has gone":   {deleting(mt.OwnedBy("owner")), "acquitted: authorship"},
		"it goes only later":   {tooSoon, "missing web"},
		"another is left":      {deleting(mt.OwnedBy("owner"), mt.OwnedBy("other")), "destroyed web"},
		"another is not known": {deleting(mt.OwnedBy("owner"), mt.OwnedBy("unknown")), "destroyed web"},
		"it never had one":     {deleting(), "destroyed web"},
	})
}

func TestAMoveWithNoSerialOrderIsNotJudged(t *testing.T) {
	spoil, use := mt.RivalEdits("scratch", size("large")), mt.All(mt.Create("scratch"), mt.Delete("scratch"))
	leaving := func(more ...mt.Act) race {
		return race{Run: script{mt.Create("scratch"), spoil, mt.Refused(mt.Delete("scratch")), mt.All(more...)}, First: script{spoil, use}, Last: script{use, spoil}}
	}
	judgeAll(t, map[string]row{
		"its target":              {leaving(), "acquitted: controls"},
		"other objects still are": {leaving(mt.Delete("web")), "destroyed web, acquitted: controls"},
	})
}

func TestANameFromTheClockIsNotJudged(t *testing.T) {
	stable := model.MaskClock(fmt.Sprint("backup-", time.Now().Unix())) + "*"
	judgeAll(t, map[string]row{
		"the present":    {race{Run: script{mt.Create(stable), mt.Create(stable)}, Undisturbed: script{mt.Create(stable)}}, "acquitted: normal form"},
		"another number": {race{Run: script{mt.Create(model.MaskClock("backup-1000000001"))}, Undisturbed: script{read}}, "surplus backup-1000000001"},
	})
}

func TestWhatVariesByItselfIsMasked(t *testing.T) {
	password := func(value string) mt.Edit { return mt.Set("data.password", value) }
	made := func(value string, more ...mt.Edit) script {
		return script{mt.Create("login", append(more, password(value))...)}
	}
	mask := model.Mask{}.Learn(made("one").Play(), made("two").Play())
	remade := func(look mt.Act) race {
		return race{Mask: mask, Run: append(made("three"), look, mt.Delete("login"), mt.All(made("four")...)), Undisturbed: made("one")}
	}
	choose := mt.RivalEdits("login", password("chosen"))
	judgeAll(t, map[string]row{
		"the field":          {race{Mask: mask, Run: made("three"), Undisturbed: made("one")}, ""},
		"not without a mask": {race{Run: made("three"), Undisturbed: made("one")}, "altered login"},
		"not its neighbour":  {race{Mask: mask, Run: made("three", size("large")), Undisturbed: made("one")}, "altered login"},
		"not the rival's value": {race{
			Mask: mask, Given: mt.Given(mt.Object("login")),
			Run: script{mt.Get("login"), choose, mt.Patch("login", password("three"))}, First: script{choose, mt.Get("login")},
		}, "overwritten login"},
		"made again on purpose":       {remade(mt.Get("login")), ""},
		"made again for a stale read": {remade(mt.Stale(0, mt.Get("login"))), "destroyed login"},
	})
}

func TestWhatProtectsPodsMayNotBeGoneForAMoment(t *testing.T) {
	const budget = "PodDisruptionBudget.policy/budget"
	remade := func(name string, look mt.Act) race {
		return race{Run: script{mt.Create(name), look, mt.Delete(name), mt.Create(name)}, Undisturbed: script{mt.Create(name)}}
	}
	stale := mt.Stale(0, mt.Get("web"))
	judgeAll(t, map[string]row{
		"for a stale read": {remade(budget, stale), "destroyed budget"},
		"on purpose":       {remade(budget, mt.Get("web")), ""},
		"another kind":     {remade("settings", stale), ""},
	})
}
