package model

import (
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// LastTwoEdits returns what the user's last two steps changed, if each began with an edit of the same object, and is otherwise nil.
func (h *History) LastTwoEdits() (edits []*Change) {
	for _, made := range h.UserSteps[max(0, len(h.UserSteps)-2):] {
		calls := h.Steps[made.From:made.To]
		if i := slices.IndexFunc(calls, func(s *Step) bool { return s.Actor == terms.User && len(s.Changes) > 0 }); i >= 0 {
			if change := &calls[i].Changes[0]; change.Before != nil && change.After != nil && !kube.Terminating(change.After) {
				edits = append(edits, change)
			}
		}
	}
	if len(edits) < 2 || edits[0].Ref != edits[1].Ref {
		return nil
	}
	return edits
}
