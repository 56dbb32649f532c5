package runner

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/subject"
)

// A worker process and its parent talk in gob, over two pipes. Steps are sent as they happen, so that those of a run which crashes are not lost.

// hello is the parent's first message: all that a search or a replay may have changed in the scenario.
type hello struct {
	// CRDs are in JSON.
	CRDs     []json.RawMessage
	Subjects int
	Switches model.Switches
	// SetUp is the world to run the scenario's set-up in, or nil.
	SetUp *wireWorld
}

func helloOf(scenario *model.Scenario, beforeSetUp *model.World) *hello {
	h := &hello{Subjects: len(scenario.Subjects), Switches: scenario.Switches}
	for _, crd := range scenario.AllCRDs() {
		h.CRDs = append(h.CRDs, kube.JSON(crd))
	}
	if beforeSetUp != nil && scenario.Setup != nil {
		h.SetUp = encodeWorld(*beforeSetUp)
	}
	return h
}

type wireWorld struct {
	Given []json.RawMessage
	Own   []kube.Ref
	Input json.RawMessage
}

func encodeWorld(world model.World) *wireWorld {
	encoded := &wireWorld{Own: world.Own, Input: world.Input}
	for _, o := range world.Given {
		encoded.Given = append(encoded.Given, kube.JSON(o))
	}
	return encoded
}

func (w *wireWorld) decode() (world model.World, err error) {
	world.Own, world.Input = w.Own, w.Input
	world.Given, err = decodeObjects(w.Given)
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
	// At most one of these is set. Start, the given objects as they are stored, precedes a world's first run.
	Ready *ready
	Start []int
	Step  *wireStep
	End   *wireEnd
}

type ready struct {
	Anchor uintptr
	Err    error
}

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
	// Hook is set if the error is that of a Change.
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
