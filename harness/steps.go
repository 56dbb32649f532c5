package harness

import (
	"context"
	"errors"

	"github.com/racer/racer/internal/input/install"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/project/steps"
)

func (s *Scenario) readInstall() (*install.Install, error) {
	if len(s.Install) == 0 {
		return &install.Install{}, nil
	}
	return install.Read(s.Install, install.Options{})
}

// compileSteps gives each world the user's steps. Given objects that a webhook must see are created by one before those.
func (s *Scenario) compileSteps(spec *model.Scenario) {
	var (
		names []string
		code  []model.Code
	)
	if plain := spec.Plain; plain != nil {
		var admitted []*kube.Object
		if plain.Given, admitted = install.SplitAdmitted(spec, plain.Given); len(admitted) > 0 {
			names, code = append(names, "creating the given objects"), append(code, func(ctx context.Context, access model.Access) error {
				return steps.Create(ctx, access, admitted)
			})
		}
	}
	if s.Change != nil {
		names, code = append(names, "the Change"), append(code, bind(s.Change))
	}
	spec.RacesStart = len(s.Steps) > 0
	for _, step := range s.Steps {
		names, code = append(names, step.Name), append(code, bind(step.Do))
	}
	spec.Step = func(ctx context.Context, access model.Access, n int) error {
		if n >= len(code) {
			return errors.New("the scenario has no such step now")
		}
		return code[n](ctx, access)
	}
	if spec.Plain != nil {
		spec.Plain.Steps = names
	}
	if generate := spec.Generate; generate != nil {
		spec.Generate = func(seed int) (model.World, error) {
			world, err := generate(seed)
			world.Steps = names
			return world, err
		}
	}
}
