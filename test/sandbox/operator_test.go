//go:build linux

package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sandbox"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/gate"
	st "github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/subject/process"
)

func init() {
	// It makes a ConfigMap by each of the ways to find a cluster that it is told.
	roles["find"] = func(ways []string) error {
		for _, way := range ways {
			config, err := rest.InClusterConfig()
			if path := map[string]string{"variable": os.Getenv("KUBECONFIG"), "home": clientcmd.RecommendedHomeFile}[way]; path != "" {
				config, err = clientcmd.BuildConfigFromFlags("", path)
			}
			if err != nil {
				return err
			}
			must(kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default").Create(context.Background(), st.ConfigMap(way), metav1.CreateOptions{}))
		}
		return nil
	}
	roles["exec"] = func(command []string) error {
		config := must(rest.InClusterConfig())
		for _, input := range []io.Reader{nil, strings.NewReader("input")} {
			url := kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name("a").SubResource("exec").
				VersionedParams(&corev1.PodExecOptions{Command: command, Stdin: input != nil, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
			for _, executor := range []remotecommand.Executor{
				must(remotecommand.NewSPDYExecutor(config, http.MethodPost, url)), must(remotecommand.NewWebSocketExecutor(config, http.MethodGet, url.String())),
			} {
				var output strings.Builder
				err := executor.StreamWithContext(context.Background(), remotecommand.StreamOptions{Stdin: input, Stdout: &output, Stderr: io.Discard})
				fmt.Printf("result: %q %v\n", output.String(), err)
			}
		}
		return nil
	}
	roles["webhook"] = func(args []string) error {
		return http.ListenAndServeTLS(":9443", "/certs/tls.crt", "/certs/tls.key", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/exit" {
				os.Exit(0)
			}
			_, _ = fmt.Fprint(w, args[0], r.URL.Path, " ", string(must(io.ReadAll(r.Body))))
		}))
	}
	roles["lookup"] = func([]string) error {
		_, err := net.Dial("tcp", "db.racer.invalid:5432")
		if lookup, ok := errors.AsType[*net.DNSError](err); !ok || !lookup.IsNotFound {
			return err
		}
		// As Go prints it for an address that needs no lookup.
		fmt.Println("dial tcp 192.0.2.1:80: connect: network is unreachable")
		return nil
	}
}

func operator(spec sandbox.Spec) *process.Command {
	command := must(process.New(append([]string{spec.Program}, spec.Args...), "", nil))
	spec.Program, spec.Args, command.Sandbox = "", nil, &spec
	return command
}

// runOnce runs the command as a subject, with meanwhile beside it.
func runOnce(t *testing.T, command *process.Command, meanwhile func(context.Context)) (run *sim.Run, output []string) {
	t.Helper()
	run = st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		var group errgroup.Group
		group.Go(func() (err error) {
			output, err = command.Run(ctx, c.Config)
			return err
		})
		if meanwhile != nil {
			meanwhile(ctx)
		}
		if err := group.Wait(); err != nil && ctx.Err() == nil {
			t.Errorf("%v: %q", err, output)
		}
		return nil
	})}).Run()
	return run, output
}

func TestAnOperatorReachesTheGateHoweverItLooksForIt(t *testing.T) {
	spec := self("find", "variable", "home", "pod")
	spec.Env = []string{"KUBECONFIG=/missing"}
	if run, _ := runOnce(t, operator(spec), nil); st.Calls(run.History) != "CREATE variable, CREATE home, CREATE pod" {
		t.Errorf("it made %s", st.Calls(run.History))
	}
	spec = self("find", "variable", "home")
	spec.Unisolated = true
	if run, _ := runOnce(t, operator(spec), nil); st.Calls(run.History) != "CREATE variable, CREATE home" {
		t.Errorf("unisolated, it made %s", st.Calls(run.History))
	}
}

func TestAControllerGoesQuietOnlyOnceItHasStoppedComputing(t *testing.T) {
	spec := shell(`timeout 0.6 sh -c 'while :; do :; done' || "$0" find pod; exec sleep 1000`)
	spec.Args, spec.Visible = append(spec.Args, must(os.Executable())), []string{must(os.Executable())}
	command := operator(spec)
	command.Resident = true
	if run, output := runOnce(t, command, nil); st.Calls(run.History) != "CREATE pod" || run.Ending != model.Finished {
		t.Errorf("it made %s, printed %q and ended with %v", st.Calls(run.History), output, run.Ending)
	}
}

func TestAControllerGetsThePauseThatItIsSaidToMake(t *testing.T) {
	t.Parallel()
	// It outwaits the usual limit, and its exit ends the run.
	spec := shell(`sleep 4.5; exec "$0" find pod`)
	spec.Args, spec.Visible = append(spec.Args, must(os.Executable())), []string{must(os.Executable())}
	command := operator(spec)
	command.Resident = true
	run := st.New(t, model.Scenario{Operator: model.Operator{Pause: time.Minute}, Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		return command.RunSetup(ctx, c.Config)
	})}).Plan(sim.Plan{Mode: sim.Mode{Thorough: true}})
	if got := st.Calls(run.History); got != "CREATE pod" {
		t.Errorf("it made %q", got)
	}
}

func TestExecIsAnswered(t *testing.T) {
	for want, answer := range map[string]func([]string) (string, int){
		`"" <nil>`: nil,
		`"a+b c" command terminated with exit code 3`: func(command []string) (string, int) { return strings.Join(command, "+"), 3 },
	} {
		command := operator(self("exec", "a", "b c"))
		command.Exec = answer
		run, output := runOnce(t, command, nil)
		if strings.Count(strings.Join(output, "\n"), "result: "+want) != 4 {
			t.Errorf("got %q, want %s", output, want)
		}
		if len(run.Unrecorded) != 1 || run.Unrecorded[0].Needs.String() != "create pods/exec" {
			t.Errorf("it needs %v", run.Unrecorded)
		}
	}
}

func TestWebhooksOnOnePortAreCalledSideBySide(t *testing.T) {
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := self("webhook", name)
			spec.Certificates = []string{"/certs"}
			command := operator(spec)
			command.WebhookPort = 9443
			runOnce(t, command, func(ctx context.Context) {
				call := func(path string) *httptest.ResponseRecorder {
					request, answer := httptest.NewRequestWithContext(ctx, http.MethodPost, path, strings.NewReader("review")), httptest.NewRecorder()
					var handler http.Handler
					_ = wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(context.Context) (bool, error) {
						handler = gate.SessionOf(ctx).Webhooks(request)
						return handler != nil, nil
					})
					handler.ServeHTTP(answer, request)
					return answer
				}
				for range 2 {
					if got := call("/mutate").Body.String(); got != name+"/mutate review" {
						t.Errorf("got %q", got)
					}
				}
				if exit, after := call("/exit"), call("/mutate"); exit.Code != http.StatusBadGateway || after.Code != http.StatusBadGateway {
					t.Errorf("an operator that has ended gave %d and %d", exit.Code, after.Code)
				}
			})
		})
	}
}

func TestWhatCouldNotBeReachedIsNamed(t *testing.T) {
	if run, _ := runOnce(t, operator(self("lookup")), nil); !slices.Equal(run.Dialled, []string{"db.racer.invalid", "192.0.2.1:80"}) {
		t.Errorf("got %q", run.Dialled)
	}
}
