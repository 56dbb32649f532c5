package model

import (
	"context"
	"encoding/json"
	rbacv1 "k8s.io/api/rbac/v1"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// Scenario is all that the engine knows of what it tests. Every stage reads this
// one declaration. Its fields mean what those of the same name in harness.Scenario do.
type Scenario struct {
	Name, Backend string

	// Subjects holds the subject, then its further instances, then its peers.
	Subjects []Subject
	// Setup, Cluster and Reset may be nil.
	Setup, Cluster Code
	// Step makes the user's step with that index in the world's Steps.
	Step  func(ctx context.Context, access Access, n int) error
	Reset func()
	// StepsInInput is set if a world's input describes its steps, and so cannot be shrunk.
	StepsInInput bool
	// RacesStart is set if what the subject does before the first step is raced too.
	RacesStart bool

	Scheme *runtime.Scheme
	// CRDs are stored in traces. Implied ones follow from the scheme, and are not.
	CRDs, Implied []*apiextensionsv1.CustomResourceDefinition
	Indexes       []Index
	// Plain is the hand-made world, and Generate makes others. Either may be nil.
	Plain    *World
	Generate func(seed int) (World, error)
	// Others are further hand-made worlds, each with a name.
	Others []World
	// Installed are the objects of the operator's own manifests. Every world has them, and no trace.
	Installed []*kube.Object
	// Operator is what those manifests say of the subject.
	Operator Operator

	Moves                             []CustomMove
	OnlyMoves                         []terms.MoveKind
	SubjectOnly, Ignore, Protect, Own kube.Selectors
	ProtectStrangers                  bool
	Checks                            []Check
	Allow                             []Allowance

	Switches
	VirtualTime bool

	Attempts, MaxCalls int
	Timeout            time.Duration
}

// Operator is how the subject is installed. The zero value has no webhooks and may do anything.
type Operator struct {
	// User is its service account, as the server would name that.
	User string
	// Webhooks holds the paths that are called, on admission or for conversion, and Admits is set if there are those or policies.
	Webhooks []string
	Admits   bool
	// Rules are what it may do, if Confined is set.
	Rules    []Rule
	Confined bool
	// AsShipped is set if it is the project's own main, with all that that registers.
	AsShipped bool
	// BuiltFor, if set, is the minor release of Kubernetes whose versions it may use, even those that have been removed since.
	BuiltFor int
	// Pause, if set, is the longest that it waits as another process, and then goes on with its work.
	Pause time.Duration
}

// Rule is one of RBAC, in one namespace or, with none, in all.
type Rule struct {
	Namespace string
	rbacv1.PolicyRule
}

// Switches are the settings of a scenario that a trace can turn on.
type Switches struct {
	StaleReads, Faults, Collector, CollectorInGaps, Workloads bool
}

// Subject is one piece of code under test. It has a Function or a Reconciler;
// a manager and a command are functions.
type Subject struct {
	// Name tells its calls from those of the other subjects. The first one's is empty.
	Name string
	// Copy is set for a further instance of the first subject.
	Copy       bool
	Function   Code
	Reconciler func(Access) reconcile.Reconciler
	// For is the kind that a reconciler or a manager serves, whoever made the objects.
	For schema.GroupKind
}

// Subject returns the subject of that name.
func (s *Scenario) Subject(name string) *Subject {
	return &s.Subjects[max(0, slices.IndexFunc(s.Subjects, func(subject Subject) bool { return subject.Name == name }))]
}

// Code is a function of the scenario's.
type Code func(context.Context, Access) error

// Access is the cluster as one actor reaches it.
type Access interface {
	Clients(as rest.ImpersonationConfig) (*Clients, error)
	// Record adds a line to the output of the attempt under way.
	Record(line string)
	// Input returns the input of the world being run.
	Input() json.RawMessage
}

// Clients all go through the gate. Cached reads like a manager's client, and Live does not.
type Clients struct {
	Cached, Live client.WithWatch
	Dynamic      dynamic.Interface
	Clientset    kubernetes.Interface
	Config       *rest.Config
}

// World is the start of a run, on any backend.
type World struct {
	Given []*kube.Object
	// Own names the given objects that count as the subject's earlier work.
	Own   []kube.Ref
	Input json.RawMessage
	// Name is set if a scenario has several hand-made worlds.
	Name string
	// Example is set if racer picked it from a project's examples, which need not all fit the operator as it is installed.
	Example bool
	// Steps names the user's steps. Each is made once the subjects are quiet, and what follows the last is raced.
	Steps []string
	// Installed is the scenario's.
	Installed []*kube.Object
	// Seed is set if it was generated. Whole is the scenario's world after its set-up, before any shrinking.
	Seed  *int
	Whole *World
	// SetUp is the record of the set-up that made it, if one did.
	SetUp *History
}

// Index is a field index of a cached client.
type Index struct {
	Object  client.Object
	Field   string
	Extract client.IndexerFunc
}

// CustomMove is a move of the scenario's own.
type CustomMove struct {
	Name string
	Do   Code
}

// Check is a condition of the scenario's own.
type Check struct {
	Name  string
	Holds func(*History) error
}

// Allowance accepts the findings of one kind on the objects that it picks.
type Allowance struct {
	Kind   terms.Kind
	On     kube.Selector
	Reason string
}

// Tries reports whether the kind of move is to be tried.
func (s *Scenario) Tries(kind terms.MoveKind) bool {
	return len(s.OnlyMoves) == 0 || kind == terms.MoveCustom || slices.Contains(s.OnlyMoves, kind)
}

// HasContracts reports whether a serial run can fail too.
func (s *Scenario) HasContracts() bool {
	return len(s.Protect) > 0 || s.ProtectStrangers || len(s.Checks) > 0
}

// Serves reports whether a subject is the controller of that kind.
func (s *Scenario) Serves(kind schema.GroupKind) bool {
	return slices.ContainsFunc(s.Subjects, func(subject Subject) bool { return subject.For == kind }) ||
		s.Operator.AsShipped && slices.ContainsFunc(s.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
			return crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind
		})
}

// AllCRDs returns the declared CRDs and the implied ones.
func (s *Scenario) AllCRDs() []*apiextensionsv1.CustomResourceDefinition {
	return slices.Concat(s.CRDs, s.Implied)
}
