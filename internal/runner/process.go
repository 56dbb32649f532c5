package runner

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/watchdog"
)

// process is a worker process, as its parent sees it.
type process struct {
	// isOperator is set if all that it prints is the subject's.
	isOperator bool
	cmd        *exec.Cmd
	dog        *watchdog.Watchdog
	kill       func()
	pipes      [2]*os.File
	requests   *gob.Encoder
	messages   *gob.Decoder
	stacks     []model.Stack
	objects    []*kube.Object
	// worlds are those that it has, oldest first, and starts how it has stored them.
	worlds []int64
	starts map[int64]*model.Start
	// checkpoints holds, by world, the steps that a resumed run does not send again.
	checkpoints map[int64][]*model.Step
	runs        int
	cpu         time.Duration
	ended       bool
}

const (
	// workerVariable tells a process that it is a worker.
	workerVariable = "RACER_WORKER"
	outputFile     = "output"
	// startLimit is how long a process gets to reach its scenario.
	startLimit = 2 * time.Minute
	keptWorlds = 48
)

func startProcess(ctx context.Context, launcher *Launcher, first *Hello) (_ *process, err error) {
	p := &process{cmd: launcher.Command(slices.Collect(maps.Values(first.Servers))), isOperator: launcher.IsOperator, starts: map[int64]*model.Start{}, checkpoints: map[int64][]*model.Step{}}
	if p.dog, err = watchdog.Start("racer-worker-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("a worker process did not start: %w%s", err, p.outputTail())
			p.stop()
		}
	}()
	if launcher.ScratchHome {
		p.cmd.Env = append(p.cmd.Environ(), "HOME="+p.dog.Dir)
	}
	if err := p.launch(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	defer context.AfterFunc(ctx, p.kill)()
	var answer message
	if err := p.requests.Encode(first); err != nil {
		return nil, err
	}
	if err := p.messages.Decode(&answer); err != nil {
		return nil, errors.New("it ended before it came to the scenario")
	}
	return p, answer.Ready.Err
}

func (p *process) launch() error {
	output, err := os.Create(filepath.Join(p.dog.Dir, outputFile))
	if err != nil {
		return err
	}
	defer output.Close()
	theirIn, ourOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirIn.Close()
	p.pipes[0] = ourOut
	ourIn, theirOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirOut.Close()
	p.pipes[1], p.requests, p.messages = ourIn, gob.NewEncoder(ourOut), gob.NewDecoder(ourIn)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.ExtraFiles = output, output, []*os.File{theirIn, theirOut}
	// Whatever it leaves in temporary files goes with the folder.
	p.cmd.Env = append(p.cmd.Environ(), WorkerEnv, "TMPDIR="+p.dog.Dir, "GOTMPDIR="+p.dog.Dir)
	p.kill, err = p.dog.Launch(p.cmd)
	return err
}

func (p *process) stop() {
	if p.kill != nil {
		p.kill()
		_ = p.cmd.Wait() // It has been killed.
	}
	for _, pipe := range p.pipes {
		_ = pipe.Close()
	}
	p.dog.Stop()
}

func (p *process) run(ctx context.Context, world *sim.World, plan sim.Plan) (*sim.Run, error) {
	defer context.AfterFunc(ctx, p.kill)()
	asked := request{WorldID: world.ID, Habits: world.Habits, Careful: world.Habits.Careful(), Plan: plan}
	if !slices.Contains(p.worlds, world.ID) {
		asked.World, p.worlds = encodeWorld(world.World), append(p.worlds, world.ID)
		if len(p.worlds) > keptWorlds {
			asked.Forget, p.worlds = p.worlds[:1], p.worlds[1:]
			delete(p.starts, asked.Forget[0])
			delete(p.checkpoints, asked.Forget[0])
		}
	}
	var steps []*model.Step
	if plan.Resumed {
		steps = slices.Clone(p.checkpoints[world.ID])
	}
	for err := p.requests.Encode(asked); err == nil; {
		var m message
		if err = p.receive(&m); err != nil {
			break
		}
		switch {
		case m.Step != nil:
			// A run that meets a lock begins again.
			steps = append(steps[:min(len(steps), m.Step.Step.Index)], p.stepOf(m.Step))
		case m.End != nil:
			return p.runOf(m.End, world, steps)
		default:
			stored := map[kube.Ref]*kube.Object{}
			for _, n := range m.Start.Objects {
				stored[kube.RefOf(p.object(n))] = p.object(n)
			}
			p.starts[world.ID] = model.NewStart(stored, world.Own, world.Input)
		}
	}
	p.ended = true
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return p.crashed(cmp.Or(p.starts[world.ID], world.Start()), plan, steps)
}

func (p *process) receive(m *message) error {
	if err := p.messages.Decode(m); err != nil {
		return err
	}
	if m.ForgetObjects {
		p.objects = nil
	}
	for _, frames := range m.Stacks {
		p.stacks = append(p.stacks, frames.Stack())
	}
	objects, err := decodeObjects(m.Objects)
	p.objects = append(p.objects, objects...)
	return err
}

func (p *process) object(n int) *kube.Object {
	if n == 0 {
		return nil
	}
	return p.objects[n-1]
}

func (p *process) restoreStack(call *model.Call) {
	if call != nil && len(call.Stack) > 0 {
		call.Stack = p.stacks[call.Stack[0]-1]
	}
}

func (p *process) stepOf(sent *wireStep) *model.Step {
	step := &sent.Step
	p.restoreStack(&step.Call)
	for _, n := range sent.Objects {
		step.Objects = append(step.Objects, p.object(n))
	}
	for _, change := range sent.Changes {
		step.Changes = append(step.Changes, model.Change{Ref: change.Ref, Before: p.object(change.Before), After: p.object(change.After)})
	}
	return step
}

func (p *process) runOf(end *wireEnd, world *sim.World, steps []*model.Step) (*sim.Run, error) {
	if p.cpu, p.ended = end.CPU, end.Spent; end.Careful {
		world.Habits.TakeCare()
	}
	run := end.Run
	if run == nil {
		return nil, end.Err
	}
	if run.Rebuild(p.starts[world.ID], steps[:end.Steps]); run.Restarted != nil {
		run.Restarted.Rebuild(run.Start, steps)
	}
	if run.ResumedAt > 0 {
		p.checkpoints[world.ID] = steps[:run.ResumedAt]
	}
	for _, i := range end.Opened {
		run.Openings[i].Step = steps[run.Openings[i].Index]
	}
	p.restoreStack(run.Late)
	if last := len(run.Attempts) - 1; p.isOperator && last >= 0 && run.Ending == model.Failed && len(run.Schedule)+len(run.Reconciles)+len(run.Attempts[last].Output) == 0 {
		// A main that does not start may say why on its standard streams alone.
		run.Attempts[last].Output = p.lastLines()
	}
	if end.Failed {
		return nil, &EndedError{fmt.Errorf("code of the scenario has failed the test, in a worker process%s", p.outputTail()), run.History}
	}
	if end.Hook != "" {
		return run, &sim.CodeError{Hook: end.Hook, Err: end.Err, History: run.History}
	}
	return run, end.Err
}
