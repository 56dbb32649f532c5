// Package linked is what `racer check` links into a project, in place of the calls that would end its process or reach beyond it.
// It is of no use to any other program.
package linked

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	utilexec "k8s.io/client-go/util/exec"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/project/steps"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/subject"
)

var mocks steps.Mocks

// Serve makes runs of the project's main for racer, and does not return.
func Serve(main func()) {
	if !runner.IsWorker() {
		fmt.Fprintln(os.Stderr, "This program is an operator that is linked with racer. Run it through `racer check`.")
		os.Exit(2)
	}
	refuseDials()
	runner.Serve(func(hello *runner.Hello) (*model.Scenario, error) {
		if err := json.Unmarshal(hello.Payload, &mocks); err != nil {
			return nil, err
		}
		code, err := subject.Main(main, os.Args[1:], nil)
		scenario := &model.Scenario{Scheme: scheme.Scheme, Step: steps.Do, StepsInInput: true, VirtualTime: true}
		for _, name := range hello.Subjects {
			scenario.Subjects = append(scenario.Subjects, model.Subject{Name: name, Copy: name != "", Function: code})
		}
		return scenario, err
	}, func() bool { return false })
}

// NewManager stands in for manager.New.
func NewManager(config *rest.Config, options manager.Options) (manager.Manager, error) {
	return subject.Current().NewManager(config, options)
}

// SetupSignalHandler stands in for that of package signals.
func SetupSignalHandler() context.Context { return subject.Current().Context }

// StopChannel stands in for the SetupSignalHandler of k8s.io/apiserver.
func StopChannel() <-chan struct{} { return subject.Current().Context.Done() }

// NotifyContext stands in for that of package signal.
func NotifyContext(parent context.Context, signals ...os.Signal) (context.Context, context.CancelFunc) {
	p := subject.Current()
	if p == nil {
		return signal.NotifyContext(parent, signals...)
	}
	ctx, cancel := context.WithCancel(parent)
	context.AfterFunc(p.Context, cancel)
	return ctx, cancel
}

// Notify stands in for that of package signal. The end of a run is the only signal.
func Notify(c chan<- os.Signal, signals ...os.Signal) {
	if p := subject.Current(); p != nil && (len(signals) == 0 || slices.Contains(signals, os.Interrupt) || slices.Contains(signals, os.Signal(syscall.SIGTERM))) {
		context.AfterFunc(p.Context, func() {
			select {
			case c <- syscall.SIGTERM:
			default:
			}
		})
	}
}

// InClusterConfig stands in for that of package rest.
func InClusterConfig() (*rest.Config, error) { return BuildConfigFromFlags("", "") }

// BuildConfigFromFlags stands in for that of package clientcmd.
func BuildConfigFromFlags(_, _ string) (*rest.Config, error) {
	return clientcmd.BuildConfigFromFlags("", os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
}

// Exit stands in for os.Exit.
func Exit(status int) {
	if p := subject.Current(); p != nil {
		p.Exit(status)
	}
	os.Exit(status)
}

// Fatal stands in for log.Fatal.
func Fatal(values ...any) {
	if p := subject.Current(); p != nil {
		p.Log(fmt.Sprint(values...))
	} else {
		fmt.Fprintln(os.Stderr, values...)
	}
	Exit(1)
}

// Fatalf stands in for log.Fatalf.
func Fatalf(format string, values ...any) { Fatal(fmt.Sprintf(format, values...)) }

// Fatalln stands in for log.Fatalln.
func Fatalln(values ...any) { Fatal(strings.TrimSpace(fmt.Sprintln(values...))) }

// Idle stands in for a ListenAndServe of any signature. It serves nobody, until the run ends.
func Idle[F any](F) F {
	idle, _ := reflect.TypeAssert[F](reflect.MakeFunc(reflect.TypeFor[F](), func([]reflect.Value) []reflect.Value {
		if p := subject.Current(); p != nil {
			<-p.Context.Done()
		}
		runtime.Goexit()
		return nil
	}))
	return idle
}

// Exec answers an exec into a pod.
func Exec(_ context.Context, target *url.URL, stdout, stderr io.Writer) error {
	_, pod, _ := strings.Cut(target.Path, "/namespaces/")
	if parts := strings.Split(pod, "/"); len(parts) > 2 {
		subject.Current().Session().Needs(model.Permission{Verb: "create", Resource: "pods/exec", Namespace: parts[0], Name: parts[2]})
	}
	answer := mocks.Exec.To(target.Query()["command"])
	_, err := io.WriteString(cmp.Or(stdout, io.Discard), answer.Stdout)
	if err == nil {
		_, err = io.WriteString(cmp.Or(stderr, io.Discard), answer.Stderr)
	}
	if status := answer.ExitCode; status != 0 {
		return utilexec.CodeExitError{Err: fmt.Errorf("command terminated with exit code %d", status), Code: status}
	}
	return err
}
