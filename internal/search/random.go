package search

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
)

// MaxDepth bounds a schedule, since its controls grow with the factorial of its length.
const MaxDepth = 4

// Picks generates schedules. Moves depend on what the subject did after the
// moves before, so a schedule is drawn as numbers that each choose among those on offer.
func Picks(shortest, longest int) *rapid.Generator[[]uint64] {
	return rapid.SliceOfN(rapid.Uint64(), shortest, longest)
}

// source returns the random numbers of the nth piece of work of a campaign.
func (s *search) source(stream, n int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(s.options.Seed), uint64(stream)<<48^uint64(n)))
}

// draw spreads what rapid generates, which favours small numbers, over all choices.
func draw(picks *rapid.Generator[[]uint64], source *rand.Rand) []uint64 {
	drawn := picks.Example(int(source.Int32()))
	for i := range drawn {
		drawn[i] ^= source.Uint64()
	}
	return drawn
}

// choose prefers, three times in four, a move that falls between two calls on its target.
func choose(candidates []model.Candidate, pick uint64) model.Candidate {
	if contested := slices.DeleteFunc(slices.Clone(candidates), func(c model.Candidate) bool { return c.Exposure == model.AtAnEnd }); len(contested) > 0 && pick>>62 != 3 {
		candidates = contested
	}
	return candidates[pick%uint64(len(candidates))]
}

// walk follows the picks, and records the schedules from that length on, or the longest if it gets no further.
func (s *search) walk(w *knownWorld, picks []uint64, from int, first []model.Candidate) task {
	return func(n *session) error {
		var (
			plan    model.Schedule
			pending *trial
		)
		candidates := first
		if first == nil {
			candidates = s.candidates(w, w.undisturbed)
		}
		for i := 0; i < len(picks) && len(candidates) > 0; i++ {
			extended := plan.With(choose(candidates, picks[i]).Departure)
			t, run, err := n.try(w, extended)
			if err != nil {
				return err
			}
			pending = t
			if len(extended) >= from {
				n.record(t)
				pending = nil
			}
			if t.unplayed != nil {
				continue
			}
			if !t.extensible() || i == len(picks)-1 {
				break
			}
			plan, candidates = extended, s.candidates(w, run)
		}
		if pending != nil {
			n.record(pending)
		}
		return nil
	}
}

// randomWalks returns schedules of that many moves or more. They start with
// this shard's first moves, so no two shards run the same.
func (s *search) randomWalks(w *knownWorld, first []model.Candidate, shortest int) stream {
	picks, drawn := Picks(shortest, MaxDepth), 0
	return func() (tasks []task, _ func(), _ error) {
		if !s.options.openEnded() || len(first) == 0 {
			return nil, nil, nil
		}
		s.tally.Seed = &s.options.Seed
		for range lightBatch {
			drawn++
			source := s.source(0, drawn)
			tasks = append(tasks, func(n *session) error { return s.walk(w, draw(picks, source), shortest, first)(n) })
		}
		return tasks, nil, nil
	}
}

// What is tried in each generated world.
const (
	singlesPerWorld = 48
	walksPerWorld   = 8
)

// worldReport says whether a generated world could be raced.
type worldReport struct {
	unfit string
	world *knownWorld
}

// worlds returns generated worlds, each with a sample of its schedules.
func (s *search) worlds() stream {
	drawn := 0
	return func() (tasks []task, _ func(), _ error) {
		for len(tasks) < heavyBatch/2 && (s.options.openEnded() || drawn < s.options.Worlds) {
			drawn++
			if !s.options.mine(drawn) {
				continue
			}
			s.tally.Seed = &s.options.Seed
			source := s.source(1, drawn)
			// Here and not on a worker, since the scenario's generator may keep state.
			world, err := generate(s.scenario, int(source.Int32()))
			if err != nil {
				return nil, nil, inputError{err}
			}
			tasks = append(tasks, func(n *session) error {
				if n.isSpent() {
					return errBudget
				}
				world, err := s.setUp(n.ctx, world)
				var w *knownWorld
				if err == nil {
					w, err = s.prepare(n.ctx, world, true, runner.Undisturbed)
				}
				if err != nil {
					return fmt.Errorf("in a generated world: %w", err)
				}
				return n.sample(w, source)
			})
		}
		return tasks, nil, nil
	}
}

func (n *session) sample(w *knownWorld, source *rand.Rand) error {
	t, err := n.assess(n.sourceFor(n.ctx, w), w.undisturbed)
	if err != nil {
		return err
	}
	t.trouble = ""
	n.record(t)
	n.world = &worldReport{unfit: w.unfit(), world: w}
	if n.world.unfit != "" || !t.extensible() {
		return nil
	}
	first := n.candidates(w, w.undisturbed)
	singles := slices.DeleteFunc(slices.Clone(first), n.equivalent)
	for range min(singlesPerWorld, len(singles)) {
		chosen := choose(singles, source.Uint64())
		if err := n.withFollowUps(w, model.Schedule{chosen.Departure}); err != nil {
			return err
		}
		singles = slices.DeleteFunc(singles, func(c model.Candidate) bool {
			return c.Gap == chosen.Gap && c.Move.Key() == chosen.Move.Key()
		})
		if len(singles) == 0 {
			break
		}
	}
	longest := min(n.options.Depth, MaxDepth)
	if n.options.openEnded() {
		longest = MaxDepth
	}
	for i := 0; i < walksPerWorld && longest > 1 && len(first) > 0; i++ {
		if err := n.walk(w, draw(Picks(2, longest), source), 2, first)(n); err != nil {
			return err
		}
	}
	return nil
}
