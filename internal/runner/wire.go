package runner

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/subject"
)

// A worker process and its parent talk in gob, over two pipes. Steps are sent as they happen, so that those of a run which crashes are not lost.

// Hello is the parent's first message: all of the scenario that a search or a replay may have changed, or that a worker cannot know.
type Hello struct {
	// CRDs are in JSON.
	CRDs []json.RawMessage
	// Subjects holds their names.
	Subjects           []string
	Backend            string
	Switches           model.Switches
	Operator           model.Operator
	Attempts, MaxCalls int
	Timeout            time.Duration
	// Servers are what it starts for a backend that is real.
	Servers controlplane.Servers
	// SetUp is the world to run the scenario's set-up in, or nil.
	SetUp *wireWorld
	// Payload is the launcher's.
	Payload []byte
}

func helloOf(s *model.Scenario, beforeSetUp *model.World, payload []byte) *Hello {
	h := &Hello{Backend: s.Backend, Switches: s.Switches, Operator: s.Operator, Attempts: s.Attempts, MaxCalls: s.MaxCalls, Timeout: s.Timeout, Payload: payload}
	for _, subject := range s.Subjects {
		h.Subjects = append(h.Subjects, subject.Name)
	}
	for _, crd := range s.AllCRDs() {
		h.CRDs = append(h.CRDs, kube.JSON(crd))
	}
	if beforeSetUp != nil && s.Setup != nil {
		h.SetUp = encodeWorld(*beforeSetUp)
	}
	return h
}

func (h *Hello) complete(s *model.Scenario) error {
	s.Backend, s.Switches, s.Operator, s.Attempts, s.MaxCalls, s.Timeout = h.Backend, h.Switches, h.Operator, h.Attempts, h.MaxCalls, h.Timeout
	s.CRDs, s.Implied = make([]*backend.CRD, len(h.CRDs)), nil
	for i, data := range h.CRDs {
		if err := json.Unmarshal(data, &s.CRDs[i]); err != nil {
			return err
		}
	}
	return nil
}

type wireWorld struct {
	Given, Installed []json.RawMessage
	Steps            []string
	Own              []kube.Ref
	Input            json.RawMessage
}

func encodeWorld(world model.World) *wireWorld {
	encoded := &wireWorld{Own: world.Own, Input: world.Input, Steps: world.Steps}
	for _, o := range world.Installed {
		encoded.Installed = append(encoded.Installed, kube.JSON(o))
	}
	for _, o := range world.Given {
		encoded.Given = append(encoded.Given, kube.JSON(o))
	}
	return encoded
}

func (w *wireWorld) decode() (world model.World, err error) {
	world.Own, world.Input, world.Steps = w.Own, w.Input, w.Steps
	if world.Given, err = decodeObjects(w.Given); err == nil {
		world.Installed, err = decodeObjects(w.Installed)
	}
	return world, err
}

func decodeObjects(encoded []json.RawMessage) ([]*kube.Object, error) {
	objects := make([]*kube.Object, len(encoded))
	for i, data := range encoded {
		objects[i] = &kube.Object{}
		if err := utiljson.Unmarshal(data, &objects[i].Object); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// request asks for one run.
type request struct {
	WorldID int64
	// World is set unless the worker has it. Forget lists those that it need not keep.
	World   *wireWorld
	Forget  []int64
	Habits  *sim.Habits
	Careful bool
	Plan    sim.Plan
}

// message is one of a worker's. Each object is sent once, in Objects, and is from then on known by its number, from 1.
type message struct {
	// ForgetObjects has the numbers start again.
	ForgetObjects bool
	Objects       []json.RawMessage
	// Stacks are likewise sent once. A stack in a call is then its number alone.
	Stacks []model.Frames
	// At most one of these is set. Start, the given objects as they are stored, precedes a run unless the last of its world had the same.
	Ready *ready
	Start *wireStart
	Step  *wireStep
	End   *wireEnd
}

type ready struct{ Err error }

type wireStart struct{ Objects []int }

type wireStep struct {
	// Step has no objects.
	Step    model.Step
	Objects []int
	Changes []wireChange
}

type wireChange struct {
	Ref           kube.Ref
	Before, After int
}

type wireEnd struct {
	// Run has no steps. Steps counts those that come before a restart, and Opened holds the indices of the openings that have one.
	Run     *sim.Run
	Steps   int
	Opened  []int
	Err     error
	Careful bool
	// Failed is set once the test that the worker is in has failed.
	Failed bool
	// Spent is set if it should make no more runs.
	Spent bool
	// Hook is set if the error is that of a step.
	Hook string
	// CPU is the process's time so far.
	CPU time.Duration
}

// wireError is what is left of an error in another process.
type wireError struct {
	Text     string
	Terminal bool
}

func (e *wireError) Error() string { return e.Text }

func (e *wireError) Is(target error) bool {
	return e.Terminal && errors.Is(reconcile.TerminalError(nil), target)
}

func init() {
	gob.Register(&wireError{})
	gob.Register(&model.Panic{})
}

func encodeError(err error) error {
	if err == nil {
		return nil
	}
	if p := subject.Panicked(err); p != nil && p.Error() == err.Error() {
		return p
	}
	return &wireError{Text: err.Error(), Terminal: !model.Retried(err)}
}

// bare returns a history without its steps.
func bare(h *model.History) *model.History {
	if h == nil {
		return nil
	}
	b := h.Clone()
	b.Start, b.Steps, b.Checked, b.Restarted = nil, nil, nil, bare(h.Restarted)
	for i := range b.Attempts {
		b.Attempts[i].Err = encodeError(b.Attempts[i].Err)
	}
	for i := range b.Reconciles {
		b.Reconciles[i].Err = encodeError(b.Reconciles[i].Err)
	}
	for _, err := range h.Checked {
		b.Checked = append(b.Checked, encodeError(err))
	}
	return b
}
