package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/internal/verdict"
	"github.com/racer/racer/reports"
)

const (
	defaultAttempts = 3
	defaultTimeout  = 10 * time.Second
	defaultMaxCalls = 10_000
)

// compile checks a scenario and puts it in the engine's terms.
func (s *Scenario) compile(settings *settings) (*search.Spec, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	if settings.Worlds = cmp.Or(s.WorldCount, defaultWorlds); settings.short {
		settings.Worlds = min(settings.Worlds, shortWorlds)
	}
	scheme := cmp.Or(s.Scheme, builtInScheme())
	spec := &search.Spec{
		Name: s.Name,
		Run: runner.Spec{
			Backend: string(cmp.Or(s.Backend, settings.backend)), Cast: s.cast(scheme), Schemas: moves.Schemas{Scheme: scheme},
			Attempts: cmp.Or(s.Attempts, defaultAttempts), MaxCalls: cmp.Or(s.MaxCalls, defaultMaxCalls), Timeout: cmp.Or(s.Timeout, defaultTimeout),
			Collector: s.GarbageCollector || s.CollectorInGaps, Stale: s.StaleReads == On || s.StaleReads == Default && s.Reconciler != nil,
		},
		Moves: moves.Rules{Only: s.OnlyMoves, Faults: s.Faults, Collector: s.CollectorInGaps, EveryGap: settings.everyGap},
		Rules: verdict.Rules{ProtectStrangers: s.ProtectStrangers, Faults: s.Faults},
	}
	for _, move := range s.Moves {
		spec.Moves.Custom = append(spec.Moves.Custom, move.Name)
	}
	for _, check := range s.Checks {
		spec.Rules.Checks = append(spec.Rules.Checks, verdict.Check{Name: check.Name, Holds: func(h *history.History) error {
			return check.Holds(&Run{history: h, scheme: scheme})
		}})
	}
	if err := s.compileSelectors(spec); err != nil {
		return nil, err
	}
	return spec, s.compileWorlds(spec, scheme, settings.world)
}

func (s *Scenario) validate() error {
	switch {
	case s.Subject == nil && s.Reconciler == nil:
		return errors.New("it needs a Subject or a Reconciler")
	case s.Subject != nil && s.Reconciler != nil:
		return errors.New("it has both a Subject and a Reconciler")
	case s.Attempts < 0 || s.Timeout < 0 || s.MaxCalls < 0:
		return errors.New("its Attempts, Timeout and MaxCalls cannot be negative")
	case s.Backend != "" && s.Backend != Fake && s.Backend != Envtest:
		return fmt.Errorf("unknown backend %q: want %s or %s", s.Backend, Fake, Envtest)
	}
	for i, move := range s.Moves {
		if move.Name == "" || move.Do == nil || slices.ContainsFunc(s.Moves[:i], func(m Move) bool { return m.Name == move.Name }) {
			return fmt.Errorf("move %d needs a Name of its own and a Do function", i+1)
		}
	}
	for i, check := range s.Checks {
		if check.Name == "" || check.Holds == nil || slices.ContainsFunc(s.Checks[:i], func(c Invariant) bool { return c.Name == check.Name }) {
			return fmt.Errorf("check %d needs a Name of its own and a Holds function", i+1)
		}
	}
	for i, index := range s.Indexes {
		if index.Object == nil || index.Field == "" || index.Extract == nil {
			return fmt.Errorf("index %d needs an Object, a Field and an Extract function", i+1)
		}
	}
	kinds := slices.Concat(s.Expect, s.ExpectDeeper)
	for _, allowance := range s.Allow {
		if kinds = append(kinds, allowance.Kind); strings.TrimSpace(allowance.Reason) == "" {
			return fmt.Errorf("allowing %q needs a reason", allowance.Kind)
		}
	}
	for _, kind := range kinds {
		if !kind.Valid() {
			return fmt.Errorf("unknown kind of finding %q: want one of %v", kind, reports.AllKinds())
		}
	}
	for _, kind := range s.OnlyMoves {
		if !moves.IsRival(kind) && !slices.Contains(moves.Faults, kind) && kind != reports.MoveStaleRead && kind != reports.MoveCollect {
			return fmt.Errorf("unknown kind of move %q", kind)
		}
	}
	return nil
}

func (s *Scenario) compileSelectors(spec *search.Spec) error {
	for _, group := range []struct {
		name string
		from []Selector
		into *kube.Selectors
	}{
		{"SubjectOnly", s.SubjectOnly, &spec.Moves.SubjectOnly}, {"Ignore", s.Ignore, &spec.Ignore},
		{"Protect", s.Protect, &spec.Rules.Protect}, {"Own", s.Own, &spec.Rules.Own},
	} {
		for i, selector := range group.from {
			compiled, err := selector.compile()
			if err != nil {
				return fmt.Errorf("%s %d: %w", group.name, i+1, err)
			}
			*group.into = append(*group.into, compiled)
		}
	}
	spec.Moves.SubjectOnly = append(spec.Moves.SubjectOnly, spec.Ignore...)
	for i, allowance := range s.Allow {
		on, err := allowance.On.compile()
		if err == nil && len(on.Fields) > 0 {
			err = errors.New("it picks whole objects; use Ignore or SubjectOnly for fields")
		}
		if err != nil {
			return fmt.Errorf("allowance %d: %w", i+1, err)
		}
		spec.Allow = append(spec.Allow, search.Allowance{Kind: allowance.Kind, On: on, Reason: allowance.Reason})
	}
	return nil
}

func (s Selector) compile() (compiled kube.Selector, err error) {
	compiled = kube.Selector{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}
	for _, pattern := range []string{s.Namespace, s.Name} {
		if _, err := path.Match(pattern, ""); err != nil {
			return compiled, fmt.Errorf("%q: %w", pattern, err)
		}
	}
	if s.Labels != "" {
		if compiled.Labels, err = labels.Parse(s.Labels); err != nil {
			return compiled, fmt.Errorf("labels %q: %w", s.Labels, err)
		}
	}
	for _, text := range s.Fields {
		field, err := fieldpath.Parse(text)
		if err != nil {
			return compiled, err
		}
		compiled.Fields = append(compiled.Fields, field)
	}
	return compiled, nil
}

// cast binds the scenario's functions to one worker's clients.
func (s *Scenario) cast(scheme *runtime.Scheme) func(runner.Seat) (runner.Actors, error) {
	return func(seat runner.Seat) (runner.Actors, error) {
		makerFor := func(actor reports.Actor) *envMaker {
			return &envMaker{seat: seat, actor: actor, scheme: scheme, indexes: s.Indexes}
		}
		bind := func(maker *envMaker, action func(context.Context, *Env) error) runner.Action {
			if action == nil {
				return nil
			}
			return func(ctx context.Context) error {
				env, err := maker.env(rest.ImpersonationConfig{})
				if err != nil {
					return err
				}
				return action(ctx, env)
			}
		}
		subject, rival, cluster := makerFor(reports.Subject), makerFor(reports.Rival), makerFor(reports.Cluster)
		actors := runner.Actors{
			Subject: bind(subject, s.Subject), Setup: bind(cluster, s.Setup), Cluster: bind(cluster, s.Cluster),
			Reset: s.Reset, Moves: map[string]runner.Action{},
		}
		for _, move := range s.Moves {
			actors.Moves[move.Name] = bind(rival, move.Do)
		}
		env, err := subject.env(rest.ImpersonationConfig{})
		if s.Reconciler != nil {
			actors.Reconciler = func() reconcile.Reconciler { return s.Reconciler(env.As("")) }
		}
		return actors, err
	}
}
