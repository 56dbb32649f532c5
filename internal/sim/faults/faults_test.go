package faults_test

import (
	"strings"
	"testing"

	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/sim/faults"
	"github.com/racer/racer/internal/terms"
)

// derived returns the moves for the gap before the script's first step.
func derived(scenario model.Scenario, opening model.Opening, script ...mt.Act) string {
	h := mt.Script(script).Play(mt.Object("web"), mt.Object("other"))
	opening.Step, opening.Gap = h.Steps[0], h.Steps[0].Gap
	if scenario.Subjects == nil {
		scenario.Subjects = []model.Subject{{}}
	}
	var moves []string
	for _, candidate := range faults.Derive(&scenario, h, []model.Opening{opening}) {
		moves = append(moves, candidate.Move.String())
	}
	return strings.Join(moves, ", ")
}

func TestWhatCanHappenInAGap(t *testing.T) {
	const (
		lost      = "lost-reply, lost-reply (500), lost-reply (broken connection), "
		down      = "server-error, server-error (connection refused), "
		rest      = "throttle, timeout, crash"
		refused   = down + rest
		admission = "server-error (403 from admission), server-error (500 from admission), "
		late      = ", late-write, late-write by 1"
	)
	var (
		plain, faulty = model.Scenario{}, model.Scenario{Switches: model.Switches{Faults: true}}
		peers         = model.Scenario{Subjects: []model.Subject{{}, {Name: "peer"}}, OnlyMoves: []terms.MoveKind{terms.MoveEdit}}
		quiet, busy   = model.Opening{}, model.Opening{Contested: true}
		read, remove  = mt.Get("web"), mt.Delete("web")
	)
	cached := func(read mt.Act) mt.Act { return mt.With(func(s *model.Step) { s.Cached, s.Local = true, true }, read) }
	external := func(call mt.Act) mt.Act { return mt.With(func(s *model.Step) { s.External = true }, call) }
	for name, c := range map[string]struct{ got, want string }{
		"with faults off":               {derived(plain, quiet, remove), ""},
		"a write":                       {derived(faulty, quiet, remove), lost + "lost-reply (client deadline), " + refused + late},
		"a write that is admitted":      {derived(faulty, quiet, mt.Patch("web", mt.Set("data.a", "b"))), lost + "lost-reply (client deadline), " + down + admission + rest + late},
		"a further page":                {derived(faulty, quiet, mt.With(func(s *model.Step) { s.Continues = true }, mt.List())), down + "server-error (expired continue token), " + rest},
		"a command's write in vain":     {derived(faulty, quiet, external(mt.Delete("absent"))), lost + "server-error, throttle, throttle (Retry-After), timeout, crash"},
		"a live read":                   {derived(faulty, quiet, read), refused},
		"a cached read cannot fail":     {derived(faulty, quiet, cached(read)), ""},
		"a controller's own list":       {derived(faulty, quiet, external(mt.List()), mt.Controller()), ""},
		"only the kinds asked for":      {derived(model.Scenario{Switches: model.Switches{Faults: true}, OnlyMoves: []terms.MoveKind{terms.MoveCrash}}, quiet, remove), "crash"},
		"each lag":                      {derived(plain, model.Opening{Lags: 2, Midway: true}, cached(read)), "stale-read by 1, stale-read by 2, stale-read (midway)"},
		"a cached list has any order":   {derived(plain, quiet, cached(mt.List())), "shuffle"},
		"a live list has one":           {derived(plain, quiet, mt.List()), ""},
		"a collector with work":         {derived(plain, model.Opening{Collectable: true}, read), "collect, collect by 1"},
		"a peer that meets the call":    {derived(peers, busy, remove, mt.ByPeer(read)), "defer"},
		"a peer that commutes with it":  {derived(peers, busy, remove, mt.ByPeer(mt.Delete("other"))), ""},
		"a peer that meets a later one": {derived(peers, model.Opening{Contested: true, Fresh: true}, mt.Get("other"), remove, mt.ByPeer(read)), "defer (at its start)"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}
