package check_test

import (
	"errors"
	"testing"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/check/checktest"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

type race = checktest.Case

func TestRule1RivalLastExcusesNoController(t *testing.T) {
	grow := mt.RivalEdits("web", size("large"))
	copying := func(kind mt.Act, afterwards ...mt.Act) race {
		return race{
			Run:   script{kind, read, grow, mt.Create("copy", size("small")), mt.All(afterwards...)},
			First: script{grow, read, mt.Create("copy", size("large"))},
			Last:  script{read, mt.Create("copy", size("small")), grow},
			Both:  script{read, mt.Create("copy", size("small")), grow, read, resize("copy", "large")},
		}
	}
	judgeAll(t, map[string]row{
		"a function may miss the move": {copying(mt.All()), ""},
		"a controller may not":         {copying(controller), "altered copy"},
		"a controller catches up":      {copying(controller, read, resize("copy", "large")), ""},
		"a controller that acts once in any order": {race{
			Run:   script{controller, read, grow, mt.Create("copy", size("small")), read},
			First: script{grow, read, mt.Create("copy", size("large"))},
			Both:  script{read, mt.Create("copy", size("small")), grow, read},
		}, ""},
		"a controller leaves the rival's value, which it mends in every order": {race{
			Run:   script{controller, read, grow},
			First: script{grow, read, resize("web", "small")},
			Last:  script{read, grow},
		}, "altered web"},
	})
}

func TestTheDependentsOfWhatIsDeletedMayStayUnfinished(t *testing.T) {
	hold := mt.Rival(terms.MoveTerminate, mt.Patch("web", mt.Finalizers("a.example/rival")), mt.Delete("web"))
	begun, done := mt.Create("child", mt.OwnedBy("web"), size("half")), resize("child", "whole")
	stopping := func(last script, run ...mt.Act) race {
		return race{Run: append(script{controller}, run...), First: script{hold, read}, Both: last}
	}
	judgeAll(t, map[string]row{
		"halfway":                         {stopping(script{begun, done, hold, read}, begun, hold), "acquitted: authorship"},
		"not with a value of their own":   {stopping(script{begun, done, hold, read}, begun, resize("child", "odd"), hold), "altered child"},
		"not without a finalizer's work":  {stopping(script{begun, hold, done}, begun, hold), "altered child"},
		"or not yet removed":              {stopping(script{begun, mt.Delete("child"), hold, read}, begun, hold), "acquitted: authorship"},
		"unless a finalizer removes them": {stopping(script{begun, hold, mt.Delete("child")}, begun, hold), "surplus child"},
		"or no control has them":          {stopping(script{read, hold, read}, begun, hold), "surplus child"},
		"not those of a live owner":       {race{Run: script{controller, begun, disown}, First: script{disown, begun, done}, Both: script{begun, done, disown, read}}, "altered child"},
	})
}

func TestRule2ToLeaveTerminatingIsToDelete(t *testing.T) {
	held := mt.Given(mt.Object("web", ours, mt.Finalizers("a.example/hold")))
	pruning := func(run ...mt.Act) race {
		return race{Given: held, Run: run, First: script{disown, read}, Last: script{prune, disown}, Both: script{prune, disown, read}}
	}
	hold := mt.Rival(terms.MoveTerminate, mt.Patch("web", mt.Finalizers("a.example/rival")), mt.Delete("web"))
	begun, done := mt.PatchStatus("web", "Begun"), mt.PatchStatus("web", "Done")
	// The subject's update drops the annotation, which nobody puts back on what is terminating.
	dropping := func(writer terms.Actor) race {
		annotate, drop := mt.By(writer, mt.Patch("web", mt.Set("metadata.annotations.revision", "1"))), mt.Patch("web", mt.Unset("metadata.annotations.revision"))
		return race{Run: script{mt.Controller(), annotate, drop, hold}, First: script{annotate, hold, read}, Last: script{annotate, drop, annotate, hold}}
	}
	judgeAll(t, map[string]row{
		"an annotation of the workloads": {dropping(terms.Workloads), "acquitted: authorship"},
		"one of the subject":             {dropping(terms.Subject), "altered web"},
		"disowned while it lived":        {pruning(read, disown, mt.Delete("web")), "destroyed web"},
		"disowned once terminating":      {pruning(prune, disown, read), ""},
		"spared after a refusal":         {pruning(read, disown, mt.Refused(mt.Delete("web")), read), ""},
		"a status that stops halfway":    {race{Run: script{mt.Controller(), begun, hold}, First: script{hold, read}, Last: script{begun, done, hold}}, "acquitted: authorship"},
		"the same of a live object":      {race{Run: script{mt.Controller(), begun, disown}, First: script{disown, begun, done}, Last: script{begun, done, disown}}, "altered web"},
		"a move that itself deletes it":  {race{Given: held, Run: script{read, hold, mt.Delete("web")}, Last: script{prune, hold}}, ""},
		"an edit that does not bear on the decision": {race{
			Given: held,
			Run:   script{read, mt.RivalEdits("web", size("large")), mt.Delete("web")},
			First: script{mt.RivalEdits("web", size("large")), prune},
			Last:  script{prune, mt.RivalEdits("web", size("large"))},
		}, ""},
		"with no finalizer, rival last refuses the move": {race{
			Run: script{read, disown, mt.Delete("web")}, First: script{disown, read}, Last: script{prune, disown},
		}, "destroyed web"},
	})
}

func TestRule3StartingOverCountsOnlyWhereTheControlsDisagree(t *testing.T) {
	// The subject takes a job through two stages, for as long as "web" is its own.
	begin, finish := mt.Create("job", size("begun")), resize("job", "done")
	stopping := race{
		Run:         script{read, begin, disown, read},
		First:       script{disown, read},
		Last:        script{read, begin, read, finish, disown},
		StartedOver: script{read, begin, disown, mt.Retry(nil), read},
	}
	agreed, otherwise, unplayable := stopping, stopping, stopping
	agreed.First = script{disown, read, begin, read, finish}
	otherwise.StartedOver = script{read, begin, disown, mt.Retry(nil), read, mt.Delete("job")}
	unplayable.StartedOver = nil

	// The rival cannot go first on what the subject has yet to make.
	spoil := mt.RivalEdits("job", mt.Set("data.spoilt", "yes"))
	late := race{
		Run:         script{begin, spoil, mt.Get("job")},
		First:       script{spoil, begin, mt.Get("job"), mt.Delete("web")},
		Last:        script{begin, mt.Get("job"), mt.Delete("web"), spoil},
		StartedOver: script{begin, spoil, mt.Retry(nil), mt.Get("job")},
	}
	judgeAll(t, map[string]row{
		"they disagree, and it stops as a fresh start would": {stopping, "acquitted: controls"},
		"they agree":                               {agreed, "altered job"},
		"a fresh start cleans up":                  {otherwise, "altered job"},
		"no fresh start could be had":              {unplayable, "altered job"},
		"they agree since the rival came too soon": {late, "acquitted: controls"},
		"they agree that it exists": {race{
			Run: script{read, disown}, First: script{disown, read, begin}, Last: script{read, begin, disown}, StartedOver: script{read, disown},
		}, "missing job"},
	})
}

func TestRule4GeneratedNamesAreAMultiset(t *testing.T) {
	job := func(edits ...mt.Edit) mt.Act { return mt.Create("job-*", edits...) }
	small, large, owners := job(size("small")), job(size("large")), mt.Given(mt.Object("a"), mt.Object("b"))
	ofA, ofB := job(mt.OwnedBy("a")), job(mt.OwnedBy("b"))
	dropped := script{read, small, disown, read, mt.Delete("job-*1")}
	replaced := script{read, small, disown, read, mt.Delete("job-*1"), large}
	judgeAll(t, map[string]row{
		"another order":           {race{Run: script{large, small}, Undisturbed: script{small, large}}, ""},
		"another order of owners": {race{Given: owners, Run: script{ofB, ofA}, Undisturbed: script{ofA, ofB}}, ""},
		"made again":              {race{Run: script{small, mt.Delete("job-*1"), small}, Undisturbed: script{small}}, ""},
		"one more":                {race{Run: script{small, small}, Undisturbed: script{small}}, "surplus job-*2"},
		"one fewer":               {race{Run: script{small}, Undisturbed: script{small, large}}, "missing job-*2"},
		"only a copy fewer":       {race{Run: script{small}, Undisturbed: script{small, small}}, "acquitted: normal form"},
		"a like pod fewer":        {race{Run: script{mt.Create("Pod/web-*")}, Undisturbed: script{mt.Create("Pod/web-*"), mt.Create("Pod/web-*")}}, "missing web-*2"},
		"other content":           {race{Run: script{small, small}, Undisturbed: script{small, large}}, "altered job-*2"},
		"both for one owner":      {race{Given: owners, Run: script{ofA, ofA}, Undisturbed: script{ofA, ofB}}, "altered job-*2"},
		"each is in some control, and both in none": {race{
			Run: script{read, small, disown, read, large}, First: script{disown, read, large}, Last: script{read, small, disown},
		}, "surplus job-*2"},
		"both are in one control": {race{
			Run: script{read, small, disown, read, large}, First: script{disown, read, large}, Both: script{read, small, disown, read, large},
		}, ""},
		"each is gone in some control, and all in none": {race{Run: dropped, First: script{disown, read, large}, Both: replaced}, "destroyed job-*1"},
		"all are gone in one control":                   {race{Run: dropped, First: script{disown, read, large}, Both: dropped}, ""},
		"all are gone if it starts over": {race{
			Run: dropped, First: script{disown, read, large}, Both: replaced, StartedOver: dropped,
		}, "acquitted: controls"},
	})
}

func TestRule5ARefusalExcusesNoSurplus(t *testing.T) {
	grow, note := mt.RivalEdits("web", size("large")), mt.Patch("web", mt.Set("data.noted", "yes"))
	recording := func(name string, cleanUp ...mt.Act) race {
		work := mt.All(read, mt.Create(name), note)
		return race{
			Run:   script{read, mt.Create(name), grow, mt.Refused(note), mt.All(cleanUp...), mt.Retry(errors.New("conflict")), work},
			First: script{grow, work}, Last: script{work, grow},
		}
	}
	record, other := recording("Secret/release-*"), recording("job-*")
	record.Scenario.Ignore = kube.Selectors{{Kind: "Secret", Name: "release-*"}}
	other.Scenario.Ignore = record.Scenario.Ignore
	judgeAll(t, map[string]row{
		"the first try leaves its object": {recording("job-*"), "surplus job-*2"},
		"it is taken back":                {recording("job-*", mt.Delete("job-*1")), ""},
		"it has a fixed name":             {recording("job"), ""},
		"a tool's record is ignored":      {record, ""},
		"and nothing else with it":        {other, "surplus job-*2"},
	})
}

func TestRule6AWriteIsLostIfItWasOverwrittenUnseen(t *testing.T) {
	// The subject adds one to a counter, which the rival sets to 50.
	set, seven := mt.RivalEdits("web", size("50")), mt.Given(mt.Object("web", size("7")))
	counting := func(run ...mt.Act) race {
		return race{Given: seven, Run: run, First: script{set, read, resize("web", "51")}, Last: script{read, resize("web", "8"), set}}
	}
	// So does a peer, and both come to 8.
	together := func(body string, run ...mt.Act) race {
		sending := mt.With(func(s *model.Step) { s.Body = []byte(body) }, resize("web", "8"))
		return race{
			Given:       seven,
			Run:         script{read, mt.ByPeer(read, resize("web", "8")), mt.All(run...), sending},
			Undisturbed: script{read, resize("web", "8"), mt.ByPeer(read, resize("web", "9"))},
		}
	}
	judgeAll(t, map[string]row{
		"the same value from both":          {together(`{"data":{"size":"8"}}`), "overwritten web"},
		"the same value, seen":              {together(`{"data":{"size":"8"}}`, read), "altered web"},
		"a write that leaves the field out": {together(`{}`), "altered web"},
		"a counter":                         {counting(read, set, resize("web", "8")), "overwritten web"},
		"read again":                        {counting(read, set, read, resize("web", "51")), ""},
		"seen, and then written wrong":      {counting(read, set, read, resize("web", "8")), "altered web"},
		"a stale read shows nothing":        {counting(set, mt.Stale(0, read), resize("web", "8")), "overwritten web"},
		"nor does a peer's":                 {counting(read, set, mt.ByPeer(read), resize("web", "8")), "overwritten web"},
		"a delivered event does":            {counting(read, set, mt.Event("web"), resize("web", "8")), "altered web"},
		"rival first overwrites it too": {race{
			Run: script{read, set, resize("web", "8")}, First: script{set, read, resize("web", "8")}, Last: script{read, resize("web", "8"), set},
		}, ""},
		"a fresh read, and the old body": {race{
			Run: script{read, set, read, resize("web", "8")}, First: script{set, read}, Last: script{read, resize("web", "8"), set},
		}, "overwritten web"},
		"a peer's write": {race{
			Given:       seven,
			Run:         script{read, mt.ByPeer(read, resize("web", "17")), resize("web", "8")},
			Undisturbed: script{read, resize("web", "8"), mt.ByPeer(read, resize("web", "18"))},
		}, "overwritten web"},
	})
}

func TestAConditionThatIsOverMayStayWhereTheSubjectSawItRemoved(t *testing.T) {
	progressing := func(status string) mt.Act {
		return mt.Patch("web", mt.Set("status.conditions", []any{map[string]any{"type": "Progressing", "status": status}}))
	}
	remove := mt.RivalEdits("web", mt.Unset("status.conditions"))
	// Once the work is done, the subject turns the condition off if it is there, and does not add it.
	ending := func(run ...mt.Act) race {
		return race{Run: script{read, progressing("True"), remove, mt.All(run...)}, First: script{read, progressing("True"), progressing("False"), remove, read}}
	}
	judgeAll(t, map[string]row{
		"seen, set again, and over": {ending(read, progressing("True"), progressing("False")), "acquitted: authorship"},
		"seen, and never over":      {ending(read, progressing("True")), "overwritten web"},
		"not seen":                  {ending(progressing("False")), "overwritten web"},
	})
}

func TestRule7ABlindWriteRestsOnARead(t *testing.T) {
	remove := mt.Delete("web")
	alone := func(run ...mt.Act) race { return race{Run: run} }
	inFlight := func(call mt.Act) mt.Act { return mt.With(func(s *model.Step) { s.Informer = true }, call) }
	judgeAll(t, map[string]row{
		"a delete":                       {alone(read, recreate, remove), "blind web"},
		"after a list":                   {alone(mt.List(), recreate, remove), "blind web"},
		"a status write":                 {alone(read, recreate, mt.PatchStatus("web", "Ready")), "blind web"},
		"after a refused create":         {alone(mt.Create("web"), remove), "blind web"},
		"after a stale read":             {alone(recreate, mt.Stale(0, read), remove), "blind web"},
		"only a peer saw the new one":    {alone(read, recreate, mt.ByPeer(read), remove), "blind web"},
		"only an informer saw it":        {alone(read, recreate, inFlight(mt.Event("web")), remove), "blind web"},
		"the event comes afterwards":     {alone(read, recreate, mt.PatchStatus("web", "Ready"), mt.Event("web")), "blind web"},
		"the event was delivered":        {alone(read, recreate, mt.Event("web"), remove), ""},
		"it read again":                  {alone(read, recreate, read, remove), ""},
		"it read nothing":                {alone(recreate, remove), ""},
		"a delete's reply shows nothing": {alone(remove, mt.Rival(terms.MoveRecreate, mt.Create("web")), remove), ""},
		"the guard refused it":           {alone(read, recreate, mt.Refused(remove)), ""},
		"its own, with the reply lost":   {alone(prune, mt.Faulty(terms.MoveLostReply, mt.Create("web")), remove), ""},
		"an ignored object":              {race{Run: script{read, recreate, remove}, Scenario: model.Scenario{Ignore: kube.Selectors{{Name: "web"}}}}, ""},
		"shown by an owner reference": {race{
			Given: mt.Given(mt.Object("web"), mt.Object("child", mt.OwnedBy("web"))), Run: script{mt.Get("child"), recreate, remove},
		}, "blind web"},
		"though rival first ends alike": {race{Run: script{read, recreate, remove}, First: script{recreate, prune}}, "blind web"},
	})
}

func TestRule8ARestartMustChangeNothingNew(t *testing.T) {
	work, tamper := mt.All(controller, read, mt.Create("copy", size("small"))), mt.RivalEdits("copy", size("large"))
	stamp, mend := mt.Patch("copy", mt.Set("data.restarted", "yes")), resize("copy", "small")
	restarting := func(usually, now mt.Act) race {
		return race{Run: script{work, tamper, mt.Restart(now)}, Both: script{work, tamper}, Undisturbed: script{work, mt.Restart(usually)}}
	}
	judgeAll(t, map[string]row{
		"it mends an object": {restarting(read, mend), "asleep copy"},
		"it makes one":       {restarting(read, mt.Create("other")), "asleep other"},
		"it deletes one":     {restarting(read, mt.Delete("copy")), "asleep copy"},
		"it deletes a stranger's": {race{
			Run: script{work, mt.Rival(terms.MoveCreate, mt.Create("other")), mt.Restart(mt.Delete("other"))}, Both: script{work, mt.Rival(terms.MoveCreate, mt.Create("other"))},
		}, ""},
		"it mends what the rival lets go of only then": {restarting(read, mt.All(mt.By(terms.Rival, mt.Delete("copy")), mt.Create("copy", size("small")))), ""},
		"it only reads":                    {restarting(read, read), ""},
		"it writes what is there":          {restarting(read, resize("copy", "large")), ""},
		"it writes and takes that back":    {restarting(read, mt.All(mend, resize("copy", "large"))), ""},
		"it only renews a time":            {restarting(mt.Patch("copy", mt.Set("data.at", "2020-01-01T00:00:00Z")), mt.Patch("copy", mt.Set("data.at", "2021-01-01T00:00:00Z"))), ""},
		"it does so on any restart":        {restarting(stamp, stamp), ""},
		"it does more than on any restart": {restarting(stamp, mt.All(stamp, mend)), "asleep copy"},
		"another actor writes meanwhile":   {restarting(read, mt.By(terms.Workloads, mend)), ""},
	})
}

func TestAnEndingIsHeldAgainstTheControls(t *testing.T) {
	ending := func(run, control model.Ending) race {
		return race{Run: script{read, disown, mt.Ends(run)}, First: script{disown, read, mt.Ends(control)}, Last: script{read, disown}}
	}
	judgeAll(t, map[string]row{
		"fails alone":               {ending(model.Failed, model.Finished), "ending"},
		"fails as rival first does": {ending(model.Failed, model.Failed), ""},
		"hangs alone":               {ending(model.Hung, model.Finished), "ending"},
		"hangs where that fails":    {ending(model.Hung, model.Failed), "ending"},
		"hangs as rival first does": {ending(model.Hung, model.Hung), "stuck"},
		"never settles in either":   {ending(model.Unsettled, model.Unsettled), "ending"},
		"panics in either":          {ending(model.Panicked, model.Panicked), "ending"},
	})
}

func TestControlsAreDrawnOnlyUntilOneMatches(t *testing.T) {
	given, drawn := mt.Object("web", ours), 0
	first := &check.Control{Masked: script{disown, read}.Play(given).Through(model.Mask{}), SeesAll: true}
	counted := func(yield func(*check.Control) bool) {
		for drawn++; drawn < 3 && yield(first); {
			drawn++
		}
	}
	run := script{read, disown}.Play(given).Through(model.Mask{})
	if verdict := check.Judge(run, &check.Controls{Serial: counted, StartedOver: counted}, &model.Scenario{}); drawn != 1 || summary(verdict) != "" {
		t.Errorf("drew %d controls, and found %q", drawn, summary(verdict))
	}
}

func TestADeleteBeforeTheRaceIsNotToBlame(t *testing.T) {
	gone, back := mt.Delete("copy"), mt.Create("copy")
	pausing := func(run ...mt.Act) race {
		made := mt.All(controller, mt.Create("copy"), mt.Race())
		return race{Run: append(script{made}, run...), First: script{made, disown, read}, Both: script{made, read, gone, disown, read, back}}
	}
	judgeAll(t, map[string]row{
		"before the move": {pausing(read, gone, disown), "missing copy"},
		"after it":        {pausing(read, disown, gone), "destroyed copy"},
	})
}
