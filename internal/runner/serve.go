package runner

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
)

// isWorker is read once, and the variable is kept from the programs that this one starts.
var isWorker = func() bool {
	defer os.Unsetenv(workerVariable)
	return os.Getenv(workerVariable) != ""
}()

// IsWorker reports whether this process was started to call [Serve].
func IsWorker() bool { return isWorker }

// server is a worker process, as it sees itself.
type server struct {
	worker *sim.Worker
	worlds map[int64]*sim.World
	out    *gob.Encoder
	// numbers holds the objects that have been sent, and sent the size of their JSON.
	numbers map[*kube.Object]int
	sent    int
	// next gathers what the next message must bring with it.
	next message
}

// objectBytes bounds the objects that both sides keep between runs.
const objectBytes = 4 << 20

// Serve makes runs for the parent until that is gone, and then ends the process.
// compile returns the scenario with that many subjects. failed reports whether its code has failed the test.
func Serve(compile func(subjects int) (*model.Scenario, error), failed func() bool) {
	ctx, in := context.Background(), gob.NewDecoder(os.NewFile(3, "requests"))
	s := &server{worlds: map[int64]*sim.World{}, out: gob.NewEncoder(os.NewFile(4, "messages")), numbers: map[*kube.Object]int{}}
	var first hello
	orExit(in.Decode(&first))
	s.next.Ready = &ready{Anchor: model.Anchor(), Err: encodeError(s.open(ctx, &first, compile))}
	for s.send(); ; s.send() {
		var asked request
		orExit(in.Decode(&asked))
		end := endOf(s.run(ctx, &asked))
		end.Careful, end.Failed = asked.Habits.Careful(), failed()
		s.next.End = end
	}
}

func orExit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "racer: the worker has lost its parent:", err)
		os.Exit(3)
	}
}

func (s *server) open(ctx context.Context, first *hello, compile func(int) (*model.Scenario, error)) error {
	scenario, err := compile(first.Subjects)
	if err != nil {
		return err
	}
	scenario.Switches, scenario.Backend, scenario.CRDs, scenario.Implied = first.Switches, backend.Fake, nil, nil
	for _, data := range first.CRDs {
		crd := &backend.CRD{}
		if err := json.Unmarshal(data, crd); err != nil {
			return err
		}
		scenario.CRDs = append(scenario.CRDs, crd)
	}
	if s.worker, err = sim.NewWorker(ctx, scenario); err != nil {
		return err
	}
	s.worker.Began = func(h *model.History) { h.Follow(s.sendStep) }
	if err := s.worker.Cluster.Install(ctx, scenario.CRDs); err != nil || first.SetUp == nil {
		return err
	}
	before, err := first.SetUp.decode()
	if err == nil {
		// What it does to the cluster is in the worlds that the parent sends, so that may well fail now.
		_, _ = s.worker.SetUp(ctx, before)
	}
	return err
}

func (s *server) run(ctx context.Context, asked *request) (*sim.Run, error) {
	for _, id := range asked.Forget {
		delete(s.worlds, id)
	}
	if s.sent > objectBytes {
		clear(s.numbers)
		s.sent, s.next.ForgetObjects = 0, true
	}
	asked.Habits = cmp.Or(asked.Habits, &sim.Habits{})
	if asked.World != nil {
		given, err := asked.World.decode()
		if err == nil {
			s.worlds[asked.WorldID], err = s.worker.Seed(ctx, given)
		}
		if err != nil {
			return nil, err
		}
		for _, o := range s.worlds[asked.WorldID].Start().Objects {
			s.next.Start = append(s.next.Start, s.number(o))
		}
		s.send()
	}
	world := s.worlds[asked.WorldID]
	if world.Habits = asked.Habits; asked.Careful {
		world.Habits.TakeCare()
	}
	return s.worker.Run(ctx, world, asked.Plan)
}

func (s *server) send() {
	orExit(s.out.Encode(&s.next))
	s.next = message{}
}

func (s *server) number(o *kube.Object) int {
	if o != nil && s.numbers[o] == 0 {
		data := kube.JSON(o.Object)
		s.numbers[o], s.sent, s.next.Objects = len(s.numbers)+1, s.sent+len(data), append(s.next.Objects, data)
	}
	return s.numbers[o]
}

func (s *server) sendStep(step *model.Step) {
	sent := &wireStep{Step: *step}
	sent.Step.Objects, sent.Step.Changes = nil, nil
	for _, o := range step.Objects {
		sent.Objects = append(sent.Objects, s.number(o))
	}
	for _, change := range step.Changes {
		sent.Changes = append(sent.Changes, wireChange{Ref: change.Ref, Before: s.number(change.Before), After: s.number(change.After)})
	}
	s.next.Step = sent
	s.send()
}

// endOf takes the run apart.
func endOf(run *sim.Run, err error) *wireEnd {
	end := &wireEnd{Run: run, Err: encodeError(err), CPU: cpuTime()}
	if code, ok := errors.AsType[*sim.CodeError](err); ok {
		end.Hook, end.Err = code.Hook, encodeError(code.Err)
	}
	if run == nil {
		return end
	}
	end.Steps, run.History, run.Unplayed = len(run.Steps), bare(run.History), encodeError(run.Unplayed)
	for i := range run.Openings {
		if run.Openings[i].Step != nil {
			end.Opened, run.Openings[i].Step = append(end.Opened, i), nil
		}
	}
	return end
}
