package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/install"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/project"
	"github.com/racer/racer/internal/project/link"
	"github.com/racer/racer/internal/project/steps"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sandbox"
	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/subject/process"
)

// projectFlags say how a project's operator is run.
type projectFlags struct{ binary, unisolated bool }

func addProjectFlags(cmd *cobra.Command) *projectFlags {
	f := &projectFlags{}
	cmd.Flags().BoolVar(&f.binary, "binary", false, "race a project's operator as a binary, in real time, even if racer can be linked into it")
	cmd.Flags().BoolVar(&f.unisolated, "unisolated", false, "run a project's operator with this machine's network and files, where it cannot be isolated")
	return f
}

func (f *projectFlags) words() (words []string) {
	if f.binary {
		words = append(words, "--binary")
	}
	if f.unisolated {
		words = append(words, "--unisolated")
	}
	return words
}

// operator is a project on its way to being a target.
type operator struct {
	*project.Project
	app    *app
	folder string
	flags  *projectFlags
	writes []search.WriteCall
	mocks  steps.Mocks
	// builtFor is set for a binary, as in model.Operator.
	builtFor int
}

// projectTarget reads the project in a folder, says what it found, and builds its operator.
func (a *app) projectTarget(ctx context.Context, folder string, flags *projectFlags) (target, error) {
	found, err := project.Find(folder)
	if err != nil {
		return target{}, err
	}
	fmt.Fprint(a.stderr, found)
	if !flags.unisolated {
		if err := sandbox.Check(); err != nil {
			return target{}, fmt.Errorf("the operator cannot be isolated: %w\nWith --unisolated it runs all the same, and reaches whatever it dials.", err) //nolint:staticcheck // It ends in a sentence.
		}
	}
	o := &operator{Project: found, app: a, folder: folder, flags: flags}
	for _, answer := range found.File.Exec {
		o.mocks.Exec = append(o.mocks.Exec, steps.Answer(answer))
	}
	for _, response := range found.File.HTTP {
		o.mocks.HTTP = append(o.mocks.HTTP, steps.Response(response))
	}
	if o.Main == "" || flags.binary {
		return o.asBinary(ctx)
	}
	if o.File.StandIn != nil {
		o.say("as a binary, since it has a stand-in")
		return o.asBinary(ctx)
	}
	program, err := link.Linked(ctx, o.request())
	if unlinkable, ok := errors.AsType[*link.UnlinkableError](err); ok {
		o.say("as a binary, since " + unlinkable.Reason)
		return o.asBinary(ctx)
	} else if err != nil {
		return target{}, err
	}
	return o.asLinked(ctx, program)
}

func (o *operator) say(line string) { fmt.Fprintf(o.app.stderr, "%-9s %s\n", "build", oneLine(line)) }

func (o *operator) request() link.Request {
	return link.Request{ModuleDir: o.ModuleDir, Main: o.Main, Say: o.say}
}

func (o *operator) container() *install.Operator {
	return cmp.Or(o.Install.Operator, &install.Operator{})
}

func (o *operator) sandbox() sandbox.Spec {
	c := o.container()
	return sandbox.Spec{Args: o.Args, Env: o.Env, Files: c.Files, Dirs: c.Dirs, Certificates: c.Certificates, Unisolated: o.flags.unisolated}
}

func (o *operator) asLinked(ctx context.Context, program string) (t target, err error) {
	calls, err := o.WriteCalls(ctx)
	if err != nil {
		return t, err
	}
	o.writes = []search.WriteCall{}
	for _, call := range calls {
		o.writes = append(o.writes, search.WriteCall{Source: call.Source, EndLine: call.EndLine})
	}
	spec := o.sandbox()
	spec.Program, spec.Env = program, append(slices.Clip(spec.Env), runner.WorkerEnv)
	var (
		unrepeatable atomic.Pointer[string]
		unserved     atomic.Pointer[[]schema.GroupVersionKind]
	)
	t = o.target(func(options *search.Options) {
		options.Launcher = &runner.Launcher{
			// A real server runs in the sandbox too, so that the operator cannot have it dial out.
			Command: func(servers []string) *exec.Cmd {
				spec := spec
				spec.Visible = servers
				return sandbox.Command(spec)
			},
			Always: true, Required: true, IsOperator: true, Payload: kube.JSON(o.mocks),
		}
		options.Unrepeatable = func(cause string) { unrepeatable.Store(&cause) }
		options.Unserved = func(kinds []schema.GroupVersionKind) { unserved.Store(&kinds) }
	})
	// The workers have the real one.
	t.Subject, t.Main = nil, func() {}
	t.NoFaults, t.NoGarbageCollector, t.NoWorkloads = !t.Faults, !t.GarbageCollector, !t.Workloads
	t.instead = func(ctx context.Context) (*target, error) {
		if kinds := unserved.Swap(nil); kinds != nil {
			if more := o.serve(t.CRDs, *kinds); len(more) > len(t.CRDs) {
				t.CRDs = more
				return &t, nil
			}
		}
		cause := unrepeatable.Load()
		if cause == nil {
			return nil, nil //nolint:nilnil // It stands.
		}
		o.say("as a binary, since its main cannot be called twice in one process: " + *cause)
		// A replay makes one run, and would not find that out.
		o.flags = &projectFlags{binary: true, unisolated: o.flags.unisolated}
		binary, err := o.asBinary(ctx)
		return &binary, err
	}
	return t, nil
}

// serve adds a CRD with no schema for each of another project's kinds that the operator cannot start without.
func (o *operator) serve(crds []*apiextensionsv1.CustomResourceDefinition, kinds []schema.GroupVersionKind) []*apiextensionsv1.CustomResourceDefinition {
	scheme := runtime.NewScheme()
	for _, kind := range kinds {
		// One of its own kinds in another version is a fault of its manifests. The group alone may be shared with a sister project.
		if !slices.ContainsFunc(o.Install.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
			return crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind
		}) {
			scheme.AddKnownTypeWithName(kind, &foreign{})
			scheme.AddKnownTypeWithName(kind.GroupVersion().WithKind(kind.Kind+"List"), &metav1.PartialObjectMetadataList{})
		}
	}
	for _, crd := range fakes.CRDsForScheme(scheme) {
		if !slices.ContainsFunc(crds, func(known *apiextensionsv1.CustomResourceDefinition) bool { return known.Name == crd.Name }) {
			fmt.Fprintf(o.app.stderr, "%-9s %s, which it watches and does not install, is served with no schema and no controller\n", "note", oneLine(crd.Name))
			crds = append(slices.Clip(crds), crd)
		}
	}
	return crds
}

// foreign stands for the Go type of such a kind.
type foreign struct {
	metav1.PartialObjectMetadata
	Status struct{} `json:"status"`
}

func (o *operator) asBinary(ctx context.Context) (target, error) {
	if len(o.mocks.HTTP) > 0 {
		return target{}, o.File.Errorf(form.Place{"http"}, "only a linked operator's requests can be answered, and this one is raced as a binary; give it a standIn")
	}
	words, dir, spec := o.Command, o.Dir, o.sandbox()
	if o.Main != "" {
		program, err := link.Plain(ctx, o.request())
		if err != nil {
			return target{}, err
		}
		words, dir = []string{program}, ""
	} else {
		spec.Visible = []string{o.Dir}
	}
	command, err := process.New(words, dir, nil)
	if err != nil {
		return target{}, err
	}
	command.Resident, command.Sandbox, command.WebhookPort = true, &spec, o.container().WebhookPort
	if c := o.container(); c.Template != nil {
		command.Workload = &gate.Workload{Kind: c.Kind, Name: c.Name, Template: *c.Template}
	}
	if command.StandIn, err = o.standIn(); err != nil {
		return target{}, err
	}
	command.Exec = func(words []string) (string, int) {
		answer := o.mocks.Exec.To(words)
		return answer.Stdout, answer.ExitCode
	}
	// Another process has no stack to show.
	o.writes, o.builtFor = nil, command.BuiltFor()
	t := o.target(func(*search.Options) {})
	t.Subject, t.isCommand, t.StaleReads = subjectOf(command), true, harness.On
	return t, nil
}

// standIn returns that of racer.yaml, or nil.
func (o *operator) standIn() (*process.StandIn, error) {
	declared, at := o.File.StandIn, form.Place{"standIn"}
	if declared == nil {
		return nil, nil //nolint:nilnil // It has none.
	}
	if o.flags.unisolated {
		return nil, o.File.Errorf(at, "dials can be answered only in a sandbox, and not with --unisolated")
	}
	command, err := process.New(declared.Command, o.Dir, nil)
	if err != nil {
		return nil, o.File.Errorf(at.Key("command"), "%w", err)
	}
	command.Sandbox = &sandbox.Spec{Visible: []string{o.Dir}}
	return &process.StandIn{Command: command, Ports: declared.Ports}, nil
}

func (o *operator) target(adjust func(*search.Options)) target {
	t := target{Scenario: scenarioOf(o.Rules), origin: origin{path: o.folder}, inSearch: []string{asArgument(o.folder)}}
	t.inReplay = append(o.flags.words(), t.inSearch...)
	// The folder's name differs from one checkout to the next.
	t.Name, t.CRDs = cmp.Or(o.container().Name, filepath.Base(o.Dir)), o.Install.CRDs
	var worlds []model.World
	for _, cycle := range o.LifeCycles {
		all := withEviction(cycle.Steps)
		world := model.World{Name: cycle.Name, Example: cycle.Example, Input: kube.JSON(all)}
		for _, given := range cycle.Given {
			world.Given = append(world.Given, given.Unstructured)
		}
		for _, step := range all {
			world.Steps = append(world.Steps, step.Name)
		}
		worlds, t.given = append(worlds, world), append(t.given, cycle.Given...)
	}
	t.whole = true
	t.options = []harness.Option{harness.ForProject(func(scenario *model.Scenario, options *search.Options) {
		o.Install.AddTo(scenario)
		scenario.Operator.AsShipped, scenario.Step, scenario.StepsInInput = true, steps.Do, true
		scenario.Operator.BuiltFor, scenario.Operator.Pause = o.builtFor, o.File.LongestPause()
		scenario.Plain, scenario.Others = new(worlds[0]), slices.Clone(worlds[1:])
		options.Whole, options.Writes = true, o.writes
		adjust(options)
	})}
	return t
}

// withEviction ends a life cycle with the loss of a pod. That comes last, since an operator may never get over it.
func withEviction(all []steps.Step) []steps.Step {
	if len(all) == 0 || len(all[len(all)-1].Create) == 0 {
		return all
	}
	created := all[len(all)-1].Create
	owner, err := kube.Decode(created[len(created)-1])
	if err != nil {
		return all
	}
	return append(slices.Clip(all), steps.Step{Name: "evict its pod", Evict: new(kube.RefOf(owner))})
}
