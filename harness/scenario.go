package harness

import (
	"context"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/reports"
)

// Scenario is a subject and the world that it runs in. Only one of Main, Manager, Reconciler and Subject is required.
type Scenario struct {
	// Name defaults to the test's. Description is one line for lists.
	Name, Description string

	// Subject is the code under test. If it returns an error it is run again, as
	// a controller would be, unless that is a [reconcile.TerminalError].
	Subject func(ctx context.Context, env *Env) error
	// Reconciler builds a reconciler to test in place of Subject, afresh for each
	// run and after each crash. It is run from a queue of keys until it settles. A key is queued again
	// after an error, a requeue, or a change to its object, to what that owns, or to anything that it touched.
	Reconciler func(env *Env) reconcile.Reconciler
	// For is the kind that the reconciler serves. It defaults to the kind of the
	// first given object that is no namespace or CRD.
	For client.Object
	// Manager registers controllers with a real manager, as SetupWithManager does, to test
	// those in place of Subject. It is called for each run and after each crash. The manager has
	// its own informers, watches, queues and workers, runs in virtual time, and opens no port.
	Manager func(mgr manager.Manager) error
	// ManagerOptions sets the cache, client and controller options that the project's main does.
	ManagerOptions func(options *manager.Options)
	// Main is the project's own main, to test in place of Subject. It runs like a Manager, in a worker process, with Args
	// as its arguments or else with those in Install. It must get its manager and its signal handler from package ctrl.
	Main func()
	Args []string
	// Install names the operator's manifests: files, folders, a kustomization or a Helm chart. Its CRDs are served,
	// its webhooks and admission policies see every write, and a call that its roles do not allow is a finding.
	Install []string
	// Instances is how many copies of the subject race each other. The default is 1.
	Instances int
	// Peers are other real code that races the subject.
	Peers []Peer

	// Given are the objects that exist before the subject starts, with their
	// status. Missing namespaces are created, and owner references are linked by name.
	Given []client.Object
	// Input is any JSON-encodable value for the subject to read with [Env.Input].
	// Unlike a captured variable, it is stored in traces and shrunk.
	Input any
	// Setup runs once, unraced, after Given is stored. What it leaves counts as given.
	Setup func(ctx context.Context, env *Env) error
	// Change runs in each run once the subject has settled, unraced. It might edit a
	// spec or delete an object. What the subject does about that is raced.
	Change func(ctx context.Context, env *Env) error
	// Steps are several such changes. Each is made once the subject is quiet, and what follows each is raced, as is the start.
	Steps []Step
	// Worlds generates more worlds to try, besides Given and Input if those are set.
	Worlds *rapid.Generator[World]
	// WorldCount is how many of those a search with no budget tries. The default is 25; less than 0 is none.
	WorldCount int
	// Reset runs before each run, to reset what the subject keeps outside the cluster. Runs then go one at a time.
	Reset func()
	// Cluster plays the other controllers, after each attempt or pass: it might mark a Certificate ready.
	Cluster func(ctx context.Context, env *Env) error

	// Scheme defaults to the built-in kinds. A type in it that has no CRD is
	// served without a schema; it is cluster-scoped if a given one has no namespace.
	Scheme *runtime.Scheme
	CRDs   []*apiextensionsv1.CustomResourceDefinition
	// CRDPaths are files or folders that hold CRDs.
	CRDPaths []string
	// Indexes are the field indexes of [Env.Client].
	Indexes []Index

	// Moves are the scenario's own, tried in every gap besides the derived ones.
	Moves []Move
	// OnlyMoves, if set, narrows the derived moves, faults and stale reads to these kinds.
	OnlyMoves []reports.MoveKind
	// SubjectOnly picks the objects and fields that nobody else writes, so the rival leaves them alone.
	SubjectOnly []Selector
	// Ignore picks the objects and fields that are neither raced nor judged.
	Ignore []Selector
	// RaceToolRecords stops helm's and kapp's own records from being ignored.
	RaceToolRecords bool

	// Protect picks objects that the subject must not change or delete, and fields that it must not change.
	Protect []Selector
	// ProtectStrangers says that the subject never changes or deletes what it did
	// not create. Given objects are strangers' unless Own picks them or Setup made them.
	ProtectStrangers bool
	// Own picks the given objects that count as the subject's earlier work.
	Own []Selector
	// Checks must hold at the end of every run, race or no race. They are called then, so they may read mocks.
	Checks []Invariant
	// Allow accepts findings, for a reason that the report shows.
	Allow []Allowance
	// Expect lists the kinds of finding that the subject is known to have. The
	// scenario then passes if it shows those and no others.
	Expect []reports.Kind
	// ExpectDeeper lists further kinds that a search beyond one move in the hand-made world may show.
	ExpectDeeper []reports.Kind

	// StaleReads lets [Env.Client] be served earlier states, as by an informer's cache.
	// The default is on for a Manager and a Reconciler, and off for a Subject.
	StaleReads Switch
	// Faults, GarbageCollector and Workloads are on for a Manager and a Reconciler. These turn them off.
	NoFaults, NoGarbageCollector, NoWorkloads bool
	// Faults lets any call fail, lose its reply, or be where the subject crashes.
	Faults bool
	// GarbageCollector deletes dependents and empties namespaces after each attempt, and before runs are compared.
	GarbageCollector bool
	// CollectorInGaps turns the collector on, and also lets its steps fall in any gap.
	CollectorInGaps bool
	// Workloads has Deployments roll out, Jobs complete and claims bind after each attempt
	// or pass. For a subject that waits for them, they do so without this.
	Workloads bool
	// VirtualTime runs the subject in a bubble of testing/synctest, so that its sleeps,
	// polls and back-offs cost nothing. It must then use no channel or timer that was made outside it.
	VirtualTime bool

	// Backend, if set, is the only one on which the scenario makes sense.
	Backend Backend
	// Attempts is how often a failing subject is run. The default is 3.
	Attempts int
	// Timeout bounds one attempt. The default is 10 seconds.
	Timeout time.Duration
	// MaxCalls bounds the calls in one run. The default is 10,000.
	MaxCalls int

	// instead, if set, produces the result in place of a search.
	instead func(context.Context) (*reports.Result, error)
}

// World is a generated start for a scenario.
type World struct {
	Given []client.Object
	Input any
}

// Step is something that a user does.
type Step struct {
	Name string
	Do   func(ctx context.Context, env *Env) error
}

// Move is something that the rival does. An error means that it could not happen in that gap.
type Move struct {
	Name string
	Do   func(ctx context.Context, env *Env) error
}

// Invariant is a check of the scenario's own. It is given the record of a run, and returns an error if it does not hold.
type Invariant struct {
	Name  string
	Holds func(run *Run) error
}

// Allowance accepts the findings of one kind.
type Allowance struct {
	Kind reports.Kind
	// On narrows it to some objects. The zero value picks all.
	On Selector
	// Reason is required.
	Reason string
}

// Selector picks objects: those that match all of its parts that are set.
type Selector struct {
	// Kind is "Deployment", "Deployment.apps", or whatever else kubectl takes for it, such as "deploy".
	Kind string
	// Namespace and Name may hold the wildcards * and ?.
	Namespace, Name string
	// Labels is a label selector, such as "app=demo,tier!=db".
	Labels string
	// Fields narrows the selector to these fields and all below them, such as
	// `spec.replicas`, `metadata.labels["a.io/b"]` or `spec.containers[name=web].image`.
	// [*] stands for any entry or key.
	Fields []string
}

// Index is a field index, as registered with a manager's FieldIndexer.
type Index struct {
	Object  client.Object
	Field   string
	Extract client.IndexerFunc
}

// Switch is a setting whose default depends on the scenario.
type Switch int

// The positions of a switch.
const (
	Default Switch = iota
	On
	Off
)

// Backend is the API server behind a scenario.
type Backend string

// The backends.
const (
	// Fake is the API server's own handlers over memory. It is the default.
	Fake Backend = "fake"
	// Envtest is a real kube-apiserver and etcd, started once per process.
	Envtest Backend = "envtest"
)
