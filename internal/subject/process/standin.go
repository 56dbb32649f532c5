package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/sandbox"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/watchdog"
)

// standInStart is how long a stand-in may take to open a port.
const standInStart = 30 * time.Second

// StandIn is a program that answers a sandboxed command's dials in the place of pods and Services.
type StandIn struct {
	// Command has a Sandbox of its own. It listens on the Ports of that one's loopback.
	Command *Command
	Ports   []int
}

// runningStandIn is that of one run. It outlives the command's attempts, as pods outlive a crash of their operator.
type runningStandIn struct {
	network *sandbox.Network
	watched activity
	// ctx ends with the program.
	ctx  context.Context
	fail func(error)
	// connecting counts the dials that wait for its port.
	connecting atomic.Int32
}

// of returns the stand-in of the session's run, which the first attempt starts.
func (s *StandIn) of(session *gate.Session) (*runningStandIn, error) {
	return gate.Keep(session, func() (*runningStandIn, func(), error) { return s.start(session.Void) })
}

func (s *StandIn) start(fail func(error)) (_ *runningStandIn, stop func(), _ error) {
	spec := *s.Command.Sandbox
	spec.Program, spec.Args = s.Command.program, s.Command.words[1:]
	cmd := sandbox.Command(spec)
	if cmd.Err != nil {
		return nil, nil, cmd.Err
	}
	cmd.Dir = s.Command.dir
	dog, err := watchdog.Start("racer-stand-in-")
	if err != nil {
		return nil, nil, err
	}
	network, err := sandbox.Attach(cmd, true)
	if err != nil {
		dog.Stop()
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	r, ended := &runningStandIn{network: network, ctx: ctx, fail: fail}, make(chan struct{})
	a := &attempt{cmd: cmd, started: func() {
		if network.Open() == nil {
			go answerLookups(network.Resolver, false, func(string) {})
		}
	}}
	go func() {
		defer close(ended)
		defer cancel()
		output := &capture{}
		if err := supervise(ctx, dog, a, output, &r.watched); ctx.Err() == nil {
			if err == nil {
				err = errors.New("exit status 0")
			}
			fail(withOutput(fmt.Errorf("the stand-in has ended: %w", err), output.lines(strings.NewReplacer())))
		}
	}()
	return r, func() {
		cancel()
		<-ended
		network.Close()
		dog.Stop()
	}, nil
}

// idle reports whether the command is not waiting for it.
func (r *runningStandIn) idle() bool {
	return r.ctx.Err() != nil || r.watched.idle() && r.connecting.Load() == 0
}

// relay passes on the connections to a port of the command's sandbox, until its listener is closed.
func (r *runningStandIn) relay(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		r.connecting.Add(1)
		go r.connect(conn.(*net.TCPConn), listener.Addr().(*net.TCPAddr).Port)
	}
}

func (r *runningStandIn) connect(caller *net.TCPConn, port int) {
	defer caller.Close()
	ctx, cancel := context.WithTimeout(r.ctx, standInStart)
	defer cancel()
	conn, err := awaitPort(ctx, r.network.Dial, port)
	if errors.Is(err, context.DeadlineExceeded) {
		r.fail(fmt.Errorf("the stand-in has not opened port %d within %s", port, standInStart))
	}
	if r.connecting.Add(-1); err != nil {
		return
	}
	defer conn.Close()
	go pour(conn.(*net.TCPConn), caller)
	pour(caller, conn.(*net.TCPConn))
}

// pour copies one direction. Either end may go at any time, and the other then sees the end of its input.
func pour(to, from *net.TCPConn) {
	_, _ = io.Copy(to, from)
	_ = to.CloseWrite()
}
