// Package deletion finds out who can delete an object by which path, on a real
// API server and under a real kube-controller-manager.
package deletion

import (
	"context"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

// Spec is a guarded object, the world that it is in, and who tries to delete it.
type Spec struct {
	Object *kube.Object
	Given  []*kube.Object
	CRDs   []*backend.CRD
	Users  []User
	// BreakGlass is a JSON merge patch, or empty.
	BreakGlass string
	// Paths must all apply. None means all that do.
	Paths []Path
}

// User is an identity to act as.
type User struct {
	Name   string
	Groups []string
	// OwnRoles keeps the survey from making the user a cluster admin.
	OwnRoles bool
}

// Outcome is what came of one user's taking one path.
type Outcome string

// The outcomes.
const (
	Deleted Outcome = "deleted"
	Denied  Outcome = "denied"
	Hangs   Outcome = "hangs"
)

// Outcomes lists them all.
var Outcomes = []Outcome{Deleted, Denied, Hangs}

// Cell is one user's try at one path.
type Cell struct {
	User    string
	Path    Path
	Outcome Outcome
	// Reason is the server's message, if it refused the user or a controller.
	Reason string
	// Steps are the user's calls, and then a controller's that was refused.
	Steps []reports.Step
}

// Table holds a cell for each user on each path, path by path.
type Table struct {
	Object kube.Ref
	Cells  []Cell
}

// Survey tries each path as each user, every time from the same start.
func Survey(ctx context.Context, spec *Spec) (*Table, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	cluster, err := backend.Open(ctx, backend.Envtest)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	s, err := newStage(ctx, cluster, spec)
	if err != nil {
		return nil, err
	}
	routes, err := s.routes(spec.Paths)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(routes, func(r route) bool { return r.manager != nil }) {
		if err := controlplane.FindControllerManager(); err != nil {
			return nil, fmt.Errorf("the paths through an owner or a namespace cannot be tried: %w", err)
		}
	}
	if err := s.seed(ctx); err != nil {
		return nil, err
	}
	table := &Table{Object: s.object}
	for _, route := range routes {
		cells, err := s.survey(ctx, route)
		if err != nil {
			return nil, err
		}
		table.Cells = append(table.Cells, cells...)
	}
	return table, nil
}

// survey takes one route as each user. What follows an accepted call does not
// depend on who made it, so that is watched only once.
func (s *stage) survey(ctx context.Context, route route) ([]Cell, error) {
	var (
		cells  []Cell
		sequel *Cell
	)
	for _, user := range s.spec.Users {
		cell, err := s.try(ctx, route, user)
		if err == nil && cell.Outcome != Denied && sequel == nil {
			sequel, err = s.follow(ctx, route)
		}
		if err != nil {
			return nil, fmt.Errorf("path %s as %s: %w", route.path, user.Name, err)
		}
		if cell.Outcome != Denied {
			cell.Outcome, cell.Reason, cell.Steps = sequel.Outcome, sequel.Reason, append(cell.Steps, sequel.Steps...)
		}
		for i := range cell.Steps {
			cell.Steps[i].Number = i + 1
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

// try makes the user's own calls. The cell has no outcome if all were accepted.
func (s *stage) try(ctx context.Context, route route, user User) (Cell, error) {
	cell := Cell{User: user.Name, Path: route.path}
	if err := s.cluster.Restore(ctx, s.start); err != nil {
		return cell, err
	}
	api := s.as(user)
	for _, request := range route.requests {
		reply, err := api.Do(ctx, request)
		if err != nil {
			return cell, err
		}
		step := reports.Step{Actor: terms.Subject, User: user.Name, Verb: verbOf(request), Object: request.Ref, Status: reply.Status}
		switch {
		case reply.OK():
			step.Summary = "accepted"
		case controlplane.IsRefusal(reply.Status):
			step.Summary, cell.Outcome, cell.Reason = "denied", Denied, reply.Err().Error()
		default:
			return cell, fmt.Errorf("%s %s: %w", step.Verb, step.Object, reply.Err())
		}
		if cell.Steps = append(cell.Steps, step); cell.Outcome == Denied {
			break
		}
	}
	return cell, nil
}
