package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/input/install"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/reports"
)

// Peer is other real code that races the subject. It needs a Name and one of
// Subject, Reconciler and Manager. Its fields mean what those of [Scenario] do.
type Peer struct {
	// Name is who makes its calls in a story, and the field manager of its writes.
	Name           string
	Subject        func(ctx context.Context, env *Env) error
	Reconciler     func(env *Env) reconcile.Reconciler
	For            client.Object
	Manager        func(mgr manager.Manager) error
	ManagerOptions func(options *manager.Options)

	main func()
}

// maxSubjects bounds a scenario's instances and peers, since their serial orders grow with the factorial.
const maxSubjects = 4

// peers returns the subject, then its further instances, then the scenario's peers.
func (s *Scenario) peers() []Peer {
	all := []Peer{{Subject: s.Subject, Reconciler: s.Reconciler, For: s.For, Manager: s.Manager, ManagerOptions: s.ManagerOptions, main: s.Main}}
	for n := 2; n <= s.Instances; n++ {
		all = append(all, all[0])
		all[n-1].Name = fmt.Sprint("instance ", n)
	}
	return append(all, s.Peers...)
}

func (s *Scenario) validateSubjects() error {
	if s.Instances < 0 || max(s.Instances, 1)+len(s.Peers) > maxSubjects {
		return fmt.Errorf("it can have 1 to %d subjects, counting its Instances and its Peers", maxSubjects)
	}
	taken := []reports.Actor{reports.Subject, reports.Rival, reports.Collector, reports.Cluster, reports.Workloads, reports.User}
	for i, peer := range s.peers() {
		name := reports.Actor(strings.TrimSpace(peer.Name))
		if i > 0 && (name == "" || slices.Contains(taken, name)) {
			return fmt.Errorf("each peer needs a Name of its own, which is none of %q", taken)
		}
		taken = append(taken, name)
		if err := peer.validate(); err != nil && i > 0 {
			return fmt.Errorf("the peer %q: %w", peer.Name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *Peer) validate() error {
	switch {
	case p.main != nil && (p.Subject != nil || p.Reconciler != nil || p.Manager != nil):
		return errors.New("it has a Main beside another subject")
	case p.Subject == nil && p.Reconciler == nil && p.Manager == nil && p.main == nil:
		return errors.New("it needs a Subject or a Reconciler or a Manager")
	case p.Subject != nil && p.Reconciler != nil:
		return errors.New("it has both a Subject and a Reconciler")
	case p.Manager != nil && (p.Subject != nil || p.Reconciler != nil):
		return errors.New("it has a Manager beside a Subject or a Reconciler")
	case p.Manager == nil && p.ManagerOptions != nil:
		return errors.New("it has ManagerOptions and no Manager")
	}
	return nil
}

func (s *Scenario) compileSubjects(spec *model.Scenario, installed *install.Install) (err error) {
	var main model.Code
	// The parent of the workers never runs it.
	if operator := cmp.Or(installed.Operator, &install.Operator{}); s.Main != nil && runner.IsWorker() {
		if s.Args == nil {
			s.Args = operator.Args
		}
		if main, err = subject.Main(s.Main, s.Args, operator.Env); err != nil {
			return err
		}
	}
	spec.Operator.AsShipped = s.Main != nil
	for i, peer := range s.peers() {
		declared := model.Subject{Name: peer.Name, Copy: i > 0 && i < s.Instances, Function: bind(peer.Subject)}
		if peer.Manager != nil {
			declared.Function, spec.VirtualTime = subject.Manager(peer.Manager, peer.ManagerOptions), true
		}
		if peer.main != nil {
			declared.Function, spec.VirtualTime = main, true
		}
		if peer.Reconciler != nil {
			declared.Reconciler = func(access model.Access) reconcile.Reconciler { return peer.Reconciler((&Env{access: access}).As("")) }
		}
		if peer.Subject == nil {
			spec.StaleReads = s.StaleReads != Off
			spec.Faults, spec.Collector, spec.Workloads = !s.NoFaults, !s.NoGarbageCollector, !s.NoWorkloads
			if declared.For, err = peer.servedKind(spec); err != nil {
				return err
			}
		}
		spec.Subjects = append(spec.Subjects, declared)
	}
	return nil
}

func (p *Peer) servedKind(spec *model.Scenario) (schema.GroupKind, error) {
	if p.For != nil {
		gvk, err := kindOf(p.For, spec.Scheme)
		if err != nil {
			err = fmt.Errorf("the object in For: %w", err)
		}
		return gvk.GroupKind(), err
	}
	for _, o := range cmp.Or(spec.Plain, &model.World{}).Given {
		if kind := o.GroupVersionKind().GroupKind(); kind != kube.NamespaceKind {
			return kind, nil
		}
	}
	if p.Reconciler == nil {
		// It knows its kinds itself.
		return schema.GroupKind{}, nil
	}
	return schema.GroupKind{}, errors.New("a Reconciler needs For, or a given object of the kind that it serves")
}

// bind gives a function of the scenario's the Env of whichever actor it runs as.
func bind(code func(context.Context, *Env) error) model.Code {
	if code == nil {
		return nil
	}
	return func(ctx context.Context, access model.Access) error {
		env, err := newEnv(access, rest.ImpersonationConfig{})
		if err != nil {
			return err
		}
		return code(ctx, env)
	}
}
