package search

import (
	"fmt"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// resolveKinds has the server say which kinds the scenario's selectors name. It returns the first word that names none.
func (s *search) resolveKinds() (unknown string, err error) {
	resolve := func(selector *kube.Selector) {
		if selector.Kind == "" || len(selector.Kinds) > 0 || err != nil {
			return
		}
		selector.Kinds, err = s.runner.Cluster().API.Catalog.Spelt(selector.Kind)
		if len(selector.Kinds) == 0 && unknown == "" {
			unknown = selector.Kind
		}
	}
	scenario := s.scenario
	for _, selectors := range []kube.Selectors{scenario.Protect, scenario.Ignore, scenario.SubjectOnly, scenario.Own} {
		for i := range selectors {
			resolve(&selectors[i])
		}
	}
	for i := range scenario.Allow {
		resolve(&scenario.Allow[i].On)
	}
	return unknown, err
}

func (s *search) refuseUnknownKinds() error {
	unknown, err := s.resolveKinds()
	if err == nil && unknown != "" {
		err = inputError{fmt.Errorf("a selector names the kind %q, which the server does not know; check its spelling, or give the scenario its CRD", unknown)}
	}
	return err
}

// picksIn reports whether the selector picks an object that the run had at any time.
func picksIn(selector kube.Selector, h *model.History) bool {
	for ref, o := range h.Start.Objects {
		if selector.Matches(ref, o) {
			return true
		}
	}
	return slices.ContainsFunc(h.Steps, func(step *model.Step) bool {
		return slices.ContainsFunc(step.Changes, func(c model.Change) bool {
			return c.After != nil && selector.Matches(c.Ref, c.After) || c.Before != nil && selector.Matches(c.Ref, c.Before)
		})
	})
}
