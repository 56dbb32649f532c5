package harness

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

const (
	defaultAttempts = 3
	defaultTimeout  = 10 * time.Second
	defaultMaxCalls = 10_000
)

// toolRecords are the private bookkeeping of helm and kapp. The name also picks one that does not exist yet.
var toolRecords = []Selector{
	{Kind: "Secret", Labels: "owner=helm"}, {Name: "sh.helm.release.v1.*"},
	{Kind: "ConfigMap", Labels: "kapp.k14s.io/is-app"}, {Kind: "ConfigMap", Labels: "kapp.k14s.io/is-app-change"},
}

// quietLogger keeps controller-runtime from printing a stack when a subject uses
// its global logger and nobody has set that. One that has been set stays.
var quietLogger = sync.OnceFunc(func() { log.SetLogger(logr.New(log.NullLogSink{})) })

// compile checks a scenario and puts it in the engine's terms.
func (s *Scenario) compile(settings *settings) (*model.Scenario, error) {
	if err := cmp.Or(s.validateSubjects(), s.validate()); err != nil {
		return nil, err
	}
	if s.Main == nil {
		quietLogger()
	}
	settings.Worlds = cmp.Or(s.WorldCount, defaultWorlds)
	if settings.short {
		settings.Worlds = min(settings.Worlds, shortWorlds)
	}
	scheme := cmp.Or(s.Scheme, builtInScheme())
	spec := &model.Scenario{
		Name: s.Name, Backend: string(cmp.Or(s.Backend, settings.backend)), Scheme: scheme,
		Setup: bind(s.Setup), Cluster: bind(s.Cluster), Reset: s.Reset,
		OnlyMoves: s.OnlyMoves, ProtectStrangers: s.ProtectStrangers, VirtualTime: s.VirtualTime,
		Switches: model.Switches{
			StaleReads: s.StaleReads == On, Faults: s.Faults, Workloads: s.Workloads,
			Collector: s.GarbageCollector || s.CollectorInGaps, CollectorInGaps: s.CollectorInGaps,
		},
		Attempts: cmp.Or(s.Attempts, defaultAttempts), MaxCalls: cmp.Or(s.MaxCalls, defaultMaxCalls), Timeout: cmp.Or(s.Timeout, defaultTimeout),
	}
	for _, index := range s.Indexes {
		spec.Indexes = append(spec.Indexes, model.Index(index))
	}
	for _, move := range s.Moves {
		spec.Moves = append(spec.Moves, model.CustomMove{Name: move.Name, Do: bind(move.Do)})
	}
	for _, check := range s.Checks {
		spec.Checks = append(spec.Checks, model.Check{Name: check.Name, Holds: func(h *model.History) error {
			return check.Holds(&Run{history: h, scheme: scheme})
		}})
	}
	if err := s.compileSelectors(spec); err != nil {
		return nil, err
	}
	installed, err := s.readInstall()
	if err != nil {
		return nil, err
	}
	if err := s.compileWorlds(spec, scheme, settings.world, installed.CRDs); err != nil {
		return nil, err
	}
	installed.AddTo(spec)
	if err := s.compileSubjects(spec, installed); err != nil {
		return nil, err
	}
	s.compileSteps(spec)
	if settings.adjust != nil {
		settings.adjust(spec, &settings.Options)
	}
	return spec, nil
}

func (s *Scenario) validate() error {
	switch {
	case s.Attempts < 0 || s.Timeout < 0 || s.MaxCalls < 0:
		return errors.New("its Attempts, Timeout and MaxCalls cannot be negative")
	case s.Faults && s.NoFaults, s.Workloads && s.NoWorkloads, (s.GarbageCollector || s.CollectorInGaps) && s.NoGarbageCollector:
		return errors.New("it turns its faults, its workloads or its garbage collector both on and off")
	case s.Backend != "" && s.Backend != Fake && s.Backend != Envtest:
		return fmt.Errorf("unknown backend %q: want %s or %s", s.Backend, Fake, Envtest)
	}
	for i, move := range s.Moves {
		if move.Name == "" || move.Do == nil || slices.ContainsFunc(s.Moves[:i], func(m Move) bool { return m.Name == move.Name }) {
			return fmt.Errorf("move %d needs a Name of its own and a Do function", i+1)
		}
	}
	for i, step := range s.Steps {
		if step.Name == "" || step.Do == nil || s.Change != nil {
			return fmt.Errorf("step %d needs a Name and a Do function, and takes the place of Change", i+1)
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
		kinds = append(kinds, allowance.Kind)
		if strings.TrimSpace(allowance.Reason) == "" {
			return fmt.Errorf("allowing %q needs a reason", allowance.Kind)
		}
	}
	for _, kind := range kinds {
		if !kind.Valid() {
			return fmt.Errorf("unknown kind of finding %q: want one of %v", kind, reports.AllKinds())
		}
	}
	for _, kind := range s.OnlyMoves {
		if !slices.Contains(reports.AllMoveKinds(), kind) {
			return fmt.Errorf("unknown kind of move %q", kind)
		}
	}
	return nil
}

func (s *Scenario) compileSelectors(spec *model.Scenario) error {
	ignore := s.Ignore
	if !s.RaceToolRecords {
		ignore = slices.Concat(ignore, toolRecords)
	}
	for _, group := range []struct {
		name string
		from []Selector
		into *kube.Selectors
	}{
		{"SubjectOnly", s.SubjectOnly, &spec.SubjectOnly}, {"Ignore", ignore, &spec.Ignore},
		{"Protect", s.Protect, &spec.Protect}, {"Own", s.Own, &spec.Own},
	} {
		for i, selector := range group.from {
			compiled, err := selector.compile()
			if err != nil {
				return fmt.Errorf("%s %d: %w", group.name, i+1, err)
			}
			*group.into = append(*group.into, compiled)
		}
	}
	spec.SubjectOnly = append(spec.SubjectOnly, spec.Ignore...)
	for i, allowance := range s.Allow {
		on, err := allowance.On.compile()
		if err == nil && len(on.Fields) > 0 {
			err = errors.New("it picks whole objects; use Ignore or SubjectOnly for fields")
		}
		if err != nil {
			return fmt.Errorf("allowance %d: %w", i+1, err)
		}
		spec.Allow = append(spec.Allow, model.Allowance{Kind: allowance.Kind, On: on, Reason: allowance.Reason})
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
