package runner

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
)

// isWorker is read once, and the variable is kept from the programs that this one starts.
var isWorker = func() bool {
	defer os.Unsetenv(workerVariable)
	return os.Getenv(workerVariable) != ""
}()

// WorkerEnv marks a worker. A command that starts one by way of this program must pass it on itself.
const WorkerEnv = workerVariable + "=1"

// IsWorker reports whether this process was started to call [Serve].
func IsWorker() bool { return isWorker }

// server is a worker process, as it sees itself.
type server struct {
	worker *sim.Worker
	worlds map[int64]*sim.World
	// world is that of the run under way, and starts holds what the parent has been told of each.
	world  int64
	starts map[int64]*model.Start
	stacks map[uint64]uintptr
	out    *gob.Encoder
	// numbers holds the objects that have been sent, and sent the size of their JSON.
	numbers map[*kube.Object]int
	sent    int
	// next gathers what the next message must bring with it.
	next message
	heap heap
}

// objectBytes bounds the objects that both sides keep between runs.
const objectBytes = 4 << 20

// Serve makes runs for the parent until that is gone, and then ends the process.
// compile returns the scenario, which the hello then completes. failed reports whether its code has failed the test.
func Serve(compile func(*Hello) (*model.Scenario, error), failed func() bool) {
	// A run does one thing at a time, and leaves much garbage. A second thread would mostly look for work.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(workerBytes)
	ctx, in := context.Background(), gob.NewDecoder(os.NewFile(3, "requests"))
	s := &server{worlds: map[int64]*sim.World{}, out: gob.NewEncoder(os.NewFile(4, "messages")), numbers: map[*kube.Object]int{}}
	s.starts, s.stacks = map[int64]*model.Start{}, map[uint64]uintptr{}
	var first Hello
	orExit(in.Decode(&first))
	s.next.Ready = &ready{Err: encodeError(s.open(ctx, &first, compile))}
	for s.send(); ; s.send() {
		var asked request
		orExit(in.Decode(&asked))
		end := s.endOf(s.run(ctx, &asked))
		end.Careful, end.Failed, end.Spent = asked.Habits.Careful(), failed(), s.heap.afterRun()
		s.next.End = end
	}
}

func orExit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "racer: the worker has lost its parent:", err)
		os.Exit(3)
	}
}

func (s *server) open(ctx context.Context, first *Hello, compile func(*Hello) (*model.Scenario, error)) error {
	scenario, err := compile(first)
	if err != nil {
		return err
	}
	if err := first.complete(scenario); err != nil {
		return err
	}
	first.Servers.Use()
	if s.worker, err = sim.NewWorker(ctx, scenario); err != nil {
		return err
	}
	s.worker.Began = s.begin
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
		delete(s.starts, id)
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
	}
	world := s.worlds[asked.WorldID]
	s.world = asked.WorldID
	if world.Habits = asked.Habits; asked.Careful {
		world.Habits.TakeCare()
	}
	return s.worker.Run(ctx, world, asked.Plan)
}

func (s *server) begin(h *model.History) {
	if s.starts[s.world] != h.Start {
		s.starts[s.world], s.next.Start = h.Start, &wireStart{}
		for _, o := range h.Start.Objects {
			s.next.Start.Objects = append(s.next.Start.Objects, s.number(o))
		}
		s.send()
	}
	h.Follow(s.sendStep)
}

func (s *server) numberStack(call *model.Call) {
	if call == nil || len(call.Stack) == 0 {
		return
	}
	key := call.Stack.Key()
	if s.stacks[key] == 0 {
		s.stacks[key], s.next.Stacks = uintptr(len(s.stacks)+1), append(s.next.Stacks, call.Stack.Frames())
	}
	call.Stack = model.Stack{s.stacks[key]}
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
	s.numberStack(&sent.Step.Call)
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
func (s *server) endOf(run *sim.Run, err error) *wireEnd {
	end := &wireEnd{Run: run, Err: encodeError(err), CPU: cpuTime()}
	if code, ok := errors.AsType[*sim.CodeError](err); ok {
		end.Hook, end.Err = code.Hook, encodeError(code.Err)
	}
	if run == nil {
		return end
	}
	end.Steps, run.History, run.Unplayed = len(run.Steps), bare(run.History), encodeError(run.Unplayed)
	s.numberStack(run.Late)
	for i := range run.Openings {
		if run.Openings[i].Step != nil {
			end.Opened, run.Openings[i].Step = append(end.Opened, i), nil
		}
	}
	return end
}
