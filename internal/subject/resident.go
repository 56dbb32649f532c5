package subject

import (
	"fmt"

	"github.com/racer/racer/internal/model"
)

// resident is a function that may never return, as a manager or a controller's binary does not.
// Its calls say so, and its work then ends with its reconciles.
type resident struct {
	function
	history *model.History
	// attempt is the last in which it made such a call.
	attempt int
	// budget is for what follows that many steps of the user's.
	budget Budget
	steps  int
}

func (r *resident) Note(step *model.Step) {
	if step.Resident {
		r.attempt = step.Attempt
		if steps := len(r.history.UserSteps); steps > r.steps {
			r.budget, r.steps = Budget{}, steps
		}
		r.budget.Note(step)
	}
}

func (r *resident) Ending() (model.Ending, string) {
	if r.budget.Spent() {
		return model.Unsettled, fmt.Sprintf("it was still writing after %d rounds", r.budget.Passes())
	}
	if err := r.history.StillFailing(r.attempt); err != nil {
		return model.Failed, err.Error()
	}
	return r.function.Ending()
}
