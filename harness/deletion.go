package harness

import (
	"cmp"
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/deletion"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/reports"
)

// DeletionGuard is an object that admission policies protect, and the users who
// try to delete it. It always runs on a real API server, and nothing is raced.
type DeletionGuard struct {
	// Object is the guarded object.
	Object client.Object
	// Given holds the policies and their bindings, the object's owners, and
	// whatever else they need. It is stored as a scenario's Given is.
	Given []client.Object
	// Scheme, CRDs and CRDPaths are as in a [Scenario].
	Scheme   *runtime.Scheme
	CRDs     []*apiextensionsv1.CustomResourceDefinition
	CRDPaths []string

	// Users each try every path.
	Users []DeletionUser
	// BreakGlass is the JSON merge patch, if there is one, after which the policy lets the object go.
	BreakGlass string
	// Paths defaults to all that apply to the object.
	Paths []DeletionPath
}

// DeletionUser is an identity that tries to delete a guarded object.
type DeletionUser struct {
	// Name is a user name, such as "system:serviceaccount:team:operator".
	Name   string
	Groups []string
	// OwnRoles leaves the user with the roles that Given binds. Without it the
	// user is a cluster admin, so that only admission can refuse.
	OwnRoles bool
}

// Table tries each path as each user. The paths through an owner or a namespace
// need kube-controller-manager besides envtest's binaries.
func (g DeletionGuard) Table(ctx context.Context) (table *DeletionTable, err error) {
	err = subject.Shielded(func() error {
		spec, err := g.compile()
		if err != nil {
			return err
		}
		surveyed, err := survey(ctx, spec)
		if err == nil {
			table = newDeletionTable(surveyed)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("deletion guard: %w", err)
	}
	return table, nil
}

// Scenario returns a scenario that makes the table, shows it as a note, and has
// a [reports.BrokeContract] finding wherever it differs from what is wanted. A
// want with no User holds for all who have none of their own on that path.
// Of the scenario's fields, only Name, Description and Expect may be changed.
func (g DeletionGuard) Scenario(want ...Deletion) Scenario {
	wants := make([]deletion.Want, len(want))
	for i, w := range want {
		wants[i] = deletion.Want{User: w.User, Path: deletion.Path(w.Path), Outcome: deletion.Outcome(w.Outcome)}
	}
	return Scenario{Backend: Envtest, instead: func(ctx context.Context) (*reports.Result, error) {
		spec, err := g.compile()
		if err == nil {
			err = spec.ValidateWants(wants)
		}
		if err != nil {
			return nil, err
		}
		table, err := survey(ctx, spec)
		if err != nil && ctx.Err() != nil {
			reason := fmt.Sprintf("it was stopped before the table was complete: %v", context.Cause(ctx))
			return &reports.Result{Backend: string(Envtest), Verdict: reports.Inconclusive, Reason: reason, Findings: []reports.Finding{}}, nil //nolint:nilerr // As in a search, being stopped is a verdict.
		}
		if err != nil {
			return nil, err
		}
		return table.Judge(wants)
	}}
}

// survey hides the values of Secrets in the server's reasons, since a policy's message can quote the object.
func survey(ctx context.Context, spec *deletion.Spec) (*deletion.Table, error) {
	table, err := deletion.Survey(ctx, spec)
	if err != nil {
		return nil, err
	}
	secrets := explain.Secrets{}.WithWorld(model.World{Given: append([]*kube.Object{spec.Object}, spec.Given...)})
	for i, cell := range table.Cells {
		table.Cells[i].Reason = secrets.Hide(cell.Reason)[0]
	}
	return table, nil
}

func (g DeletionGuard) compile() (*deletion.Spec, error) {
	scheme := cmp.Or(g.Scheme, builtInScheme())
	object, err := toUnstructured(g.Object, scheme)
	if err != nil {
		return nil, fmt.Errorf("the guarded Object: %w", err)
	}
	premise, givenCRDs, err := World{Given: g.Given}.premise(scheme)
	if err != nil {
		return nil, err
	}
	spec := &deletion.Spec{Object: object, Given: premise.Given, BreakGlass: g.BreakGlass}
	if spec.CRDs, err = (&Scenario{CRDs: g.CRDs, CRDPaths: g.CRDPaths}).allCRDs(givenCRDs); err != nil {
		return nil, err
	}
	if g.Scheme != nil {
		spec.CRDs = append(spec.CRDs, impliedCRDs(scheme, spec.CRDs, append([]*kube.Object{object}, spec.Given...))...)
	}
	for _, user := range g.Users {
		spec.Users = append(spec.Users, deletion.User(user))
	}
	for _, path := range g.Paths {
		spec.Paths = append(spec.Paths, deletion.Path(path))
	}
	return spec, spec.Validate()
}
