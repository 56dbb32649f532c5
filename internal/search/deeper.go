package search

import "github.com/racer/racer/internal/model"

// manyMoves is where the two-move schedules, whose number grows with its square, are more than a usual budget.
const manyMoves = 120

// deeper returns the schedules of two moves or more: all of each depth in turn,
// then random ones. With many moves the random ones go alongside, or the whole
// budget would be spent on what can follow the first few.
func (s *search) deeper(w *knownWorld) []stream {
	if s.options.exhaustiveDepth() == 1 {
		return nil
	}
	first := s.mine(s.candidates(w, w.undisturbed))
	exhaustive := s.exhaustive(w, first)
	if len(first) > manyMoves {
		return []stream{exhaustive, s.randomWalks(w, first, 2)}
	}
	random := s.randomWalks(w, first, 3)
	return []stream{func() ([]task, func(), error) {
		if tasks, then, err := exhaustive(); then != nil {
			return tasks, then, err
		}
		return random()
	}}
}

func (s *search) exhaustive(w *knownWorld, first []model.Candidate) stream {
	// What can follow one move is cut into slices, so that tasks stay small.
	const sliceSize = 32
	slicesEach := 1 + len(first)/sliceSize
	depth, next := 2, 0
	return func() (tasks []task, then func(), _ error) {
		length := depth
		if length > s.options.exhaustiveDepth() {
			return nil, nil, nil
		}
		for ; next < len(first)*slicesEach && len(tasks) < heavyBatch; next++ {
			start, slice := first[next/slicesEach].Departure, next%slicesEach
			tasks = append(tasks, func(n *session) error {
				return n.extend(w, model.Schedule{start}, length, func(i int) bool { return i%slicesEach == slice })
			})
		}
		if next < len(first)*slicesEach {
			return tasks, func() {}, nil
		}
		depth, next = depth+1, 0
		return tasks, func() { s.tally.Coverage.Depth = length }, nil
	}
}

// extend runs every schedule of that length which starts with the given one and goes on with a wanted candidate.
func (n *session) extend(w *knownWorld, plan model.Schedule, length int, wanted func(index int) bool) error {
	t, run, err := n.try(w, plan)
	if err != nil {
		return err
	}
	if len(plan) == length {
		n.record(t)
	} else if t.extensible() {
		for i, candidate := range n.candidates(w, run) {
			if !wanted(i) {
				continue
			}
			if err := n.extend(w, plan.With(candidate.Departure), length, func(int) bool { return true }); err != nil {
				return err
			}
		}
	}
	return nil
}
