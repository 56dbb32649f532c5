package rival

import (
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// keepMarks are the annotations with which people tell a deploy tool to spare an object.
var keepMarks = []struct{ key, value string }{
	{"helm.sh/resource-policy", "keep"},
	{"argocd.argoproj.io/sync-options", "Prune=false"},
	{"argocd.argoproj.io/sync-options", "Delete=false"},
	{"kustomize.toolkit.fluxcd.io/prune", "disabled"},
	{"kapp.k14s.io/delete-strategy", "orphan"},
}

// keepMoves mark an object that the subject deletes as one to keep.
func keepMoves(s *site) []model.Move {
	if !slices.ContainsFunc(s.writes, (*model.Step).Deletes) {
		return nil
	}
	var found []model.Move
	for _, mark := range keepMarks {
		if s.state.GetAnnotations()[mark.key] != mark.value {
			found = append(found, s.move(terms.MoveEdit, fieldpath.Of("metadata", "annotations", mark.key), mark.value)...)
		}
	}
	return found
}
