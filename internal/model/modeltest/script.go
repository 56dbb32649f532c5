package modeltest

import (
	"net/http"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Script is what happens in a run. Its calls are the subject's unless it says otherwise.
type Script []Act

// Act is one or more steps, or a fact about the run.
type Act func(*writer)

type writer struct {
	*model.History
	// next holds what the steps to come have in common.
	next model.Step
}

// Play returns the history that the script makes of the given objects.
func (s Script) Play(given ...*kube.Object) *model.History {
	objects := map[kube.Ref]*kube.Object{}
	for _, o := range given {
		objects[kube.RefOf(o)] = o
	}
	w := &writer{History: model.New(model.NewStart(objects, nil, nil), nil)}
	w.next.Actor = terms.Subject
	Retry(nil)(w)
	All(s...)(w)
	return w.History
}

// All makes one act of several.
func All(acts ...Act) Act {
	return func(w *writer) {
		for _, act := range acts {
			act(w)
		}
	}
}

// With adjusts the steps of some acts before they are taken.
func With(adjust func(*model.Step), acts ...Act) Act {
	return func(w *writer) {
		usual := w.next
		adjust(&w.next)
		All(acts...)(w)
		w.next = usual
	}
}

// By has another actor make the calls.
func By(actor terms.Actor, acts ...Act) Act {
	return With(func(s *model.Step) { s.Actor, s.Attempt, s.Thread = actor, 0, 0 }, acts...)
}

// ByPeer has a second subject make the calls.
func ByPeer(acts ...Act) Act {
	return With(func(s *model.Step) { s.Subject, s.Attempt, s.Thread = "peer", 100, 100 }, acts...)
}

// Rival makes one move of the calls. It is accepted if they all are.
func Rival(kind terms.MoveKind, acts ...Act) Act {
	return func(w *writer) {
		from, number := len(w.Steps), len(w.Moves)+1
		By(terms.Rival, With(func(s *model.Step) { s.Move = number }, acts...))(w)
		move := model.Move{Kind: kind, Target: w.Steps[from].Object}
		refused := slices.ContainsFunc(w.Steps[from:], func(s *model.Step) bool { return !s.OK() })
		w.Moves = append(w.Moves, model.Played{Move: move, Accepted: !refused, Effective: w.ChangedSince(from)})
		w.Schedule = append(w.Schedule, model.Departure{Move: move})
	}
}

// RivalEdits is the rival's edit of an object.
func RivalEdits(name string, edits ...Edit) Act {
	return Rival(terms.MoveEdit, Patch(name, edits...))
}

// RivalHandsOver is the rival's create of an owner, and its edit that gives that one an object.
func RivalHandsOver(name, owner string) Act {
	return func(w *writer) {
		Rival(terms.MoveDisown, Create(owner), Patch(name, Unset("metadata.ownerReferences"), OwnedBy(owner)))(w)
		w.Moves[len(w.Moves)-1].Target, w.Schedule[len(w.Schedule)-1].Move.Target = Ref(name), Ref(name)
	}
}

// RivalDeletes is the rival's delete of an object.
func RivalDeletes(name string) Act { return Rival(terms.MoveDelete, Delete(name)) }

// RivalRecreates is the rival's delete of an object, and its create of another under that name.
func RivalRecreates(name string, edits ...Edit) Act {
	return Rival(terms.MoveRecreate, Delete(name), Create(name, edits...))
}

// Faulty has a fault hit the call. Only a write whose reply is lost is stored.
func Faulty(kind terms.MoveKind, call Act) Act {
	return All(With(func(s *model.Step) { s.Fault, s.Status = kind, http.StatusGatewayTimeout }, call), Departs(model.Move{Kind: kind}))
}

// Stale serves the read from the state before the step with that index.
func Stale(before int, read Act) Act {
	return All(With(func(s *model.Step) { s.View = &model.View{Before: before} }, read), Departs(model.Move{Kind: terms.MoveStaleRead}))
}

// Departs adds a move to the schedule.
func Departs(move model.Move) Act {
	return func(w *writer) { w.Schedule = append(w.Schedule, model.Departure{Move: move}) }
}

// Refused has the server answer the call with a conflict.
func Refused(call Act) Act { return With(func(s *model.Step) { s.Status = http.StatusConflict }, call) }

// Here has the call come from the line that calls this.
func Here(call Act) Act {
	stack := model.Callers()
	return With(func(s *model.Step) { s.Stack = stack }, call)
}

// Retry ends the attempt with that error, and begins another.
func Retry(err error) Act {
	return func(w *writer) {
		if len(w.Attempts) > 0 {
			w.Attempts[len(w.Attempts)-1].Err = err
		}
		w.Attempts = append(w.Attempts, model.Attempt{})
		w.next.Attempt, w.next.Thread = len(w.Attempts), len(w.Attempts)
	}
}

// Prints adds to the output of the attempt.
func Prints(lines ...string) Act {
	return func(w *writer) {
		attempt := &w.Attempts[len(w.Attempts)-1]
		attempt.Output = append(attempt.Output, lines...)
	}
}

// Ends says how the subject's turn ends.
func Ends(ending model.Ending) Act {
	return func(w *writer) {
		w.Ending, w.Detail = ending, "it went wrong"
		if ending == model.Panicked {
			w.Panic = &model.Panic{Value: w.Detail}
		}
	}
}

// Controller says that a change wakes the subject.
func Controller() Act { return func(w *writer) { w.Woken = true } }

// Race ends the part of the run that is not raced.
func Race() Act { return func(w *writer) { w.RaceFrom = len(w.Steps) } }

// Restart says what a quiet controller does once it is restarted. It comes last.
func Restart(acts ...Act) Act {
	return func(w *writer) {
		again := &writer{History: w.Clone(), next: w.next}
		All(Retry(nil), All(acts...))(again)
		w.Restarted = again.History
	}
}
