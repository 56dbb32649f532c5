package sim

import "errors"

// missSteps makes the user's last two steps in a row. Only a restart has every subject miss the first for certain:
// another process could act on its event before the next one is delivered.
func (s *Sim) missSteps() {
	for n := len(s.UserSteps); n < len(s.world.Steps) && s.failure == nil; n++ {
		s.userStep(n)
	}
	if _, refused := errors.AsType[*CodeError](s.failure); refused || s.failure == nil && s.LastTwoEdits() == nil {
		s.failure, s.result.Unplayed = nil, errors.New("the user's last step cannot be made before the subject has acted on the one before it")
	}
	for _, m := range s.subjects.all {
		m.stop(s, errCrashed)
	}
}
