//go:build linux

package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	st "github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/subject/process"
)

func init() {
	roles["count"] = func([]string) error {
		listener := must(net.Listen("tcp", "127.0.0.1:7000"))
		for n := 1; ; n++ {
			conn := must(listener.Accept())
			must(fmt.Fprint(conn, string(must(io.ReadAll(conn))), n))
			_ = conn.Close()
		}
	}
	roles["ask"] = func(addresses []string) error {
		for _, address := range addresses {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				fmt.Println(err)
				continue
			}
			must(fmt.Fprint(conn, "call "))
			_ = conn.(*net.TCPConn).CloseWrite()
			answer, _ := io.ReadAll(conn)
			fmt.Println(string(answer))
		}
		return nil
	}
}

func TestAStandInAnswersAndLastsForOneRun(t *testing.T) {
	command := operator(self("ask", "db.racer.invalid:7000", "10.244.1.2:7000", "10.244.1.2:7001"))
	command.StandIn = &process.StandIn{Command: operator(self("count")), Ports: []int{7000}}
	var answers []string
	rig := st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		output, err := command.Run(ctx, c.Config)
		if answers = append(answers, output[:min(2, len(output))]...); len(answers) == 2 {
			return errors.New("another attempt")
		}
		return err
	})})
	run := rig.Run()
	rig.Run()
	if got := strings.Join(answers, ", "); got != "call 1, call 2, call 3, call 4, call 1, call 2" {
		t.Errorf("got %s", got)
	}
	if !slices.Equal(run.Dialled, []string{"10.244.1.2:7001"}) {
		t.Errorf("it could not reach %q", run.Dialled)
	}
}

func TestAStandInThatEndsVoidsTheRun(t *testing.T) {
	command := operator(self("ask", "db.racer.invalid:7000"))
	command.StandIn = &process.StandIn{Command: operator(shell("echo no licence; exit 3")), Ports: []int{7000}}
	worker := must(sim.NewWorker(t.Context(), &model.Scenario{
		Backend: backend.Fake, Scheme: scheme.Scheme, Attempts: 1, MaxCalls: 10, Timeout: time.Minute,
		Subjects: st.Function(func(ctx context.Context, c *model.Clients) error { return command.RunSetup(ctx, c.Config) }),
	}))
	defer worker.Close()
	_, err := worker.Run(t.Context(), must(worker.Seed(t.Context(), model.World{})), sim.Plan{})
	if err == nil || !strings.Contains(err.Error(), "the stand-in has ended: exit status 3; its output ends:\nno licence") {
		t.Errorf("got %v", err)
	}
}
