//go:build unix

package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"k8s.io/apimachinery/pkg/util/wait"
)

// With a path in this variable, the test binary prints that file's mode, which no built-in of a shell can.
const printMode = "RACER_TEST_PRINT_MODE"

// With a line of shell in this variable, the test binary runs it as a command.
const runLine = "RACER_TEST_RUN_LINE"

func TestMain(m *testing.M) {
	if path := os.Getenv(printMode); path != "" {
		fmt.Println(must(os.Stat(path)).Mode())
		return
	}
	if line := os.Getenv(runLine); line != "" {
		fmt.Println(runShell(context.Background(), line))
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func runShell(ctx context.Context, line string) ([]string, error) {
	return must(New(Shell(line), "", nil)).Run(ctx, &rest.Config{Host: "http://gate.invalid"})
}

func TestTheDoorWantsItsTokenAndStreams(t *testing.T) {
	type key struct{}
	events, send := io.Pipe()
	defer send.Close()
	arrived := make(chan *http.Request, 2)
	config := &rest.Config{Host: "http://gate.invalid", Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		arrived <- r
		return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: events}, nil
	})}
	d := must(newProxy(context.WithValue(t.Context(), key{}, "attempt"), config, nil))
	defer d.close()
	if err := d.listen(); err != nil {
		t.Fatal(err)
	}
	other := must(newProxy(t.Context(), config, nil))
	other.close()

	client := must(clientcmd.NewDefaultClientConfig(d.kubeconfig(), nil).ClientConfig())
	if !strings.HasPrefix(client.Host, "https://127.0.0.1:") {
		t.Errorf("it listens on %s", client.Host)
	}
	for _, token := range []string{"", other.token} {
		client.BearerToken = token
		response, err := must(rest.HTTPClientFor(client)).Get(client.Host + "/api")
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != http.StatusUnauthorized || len(arrived) > 0 {
			t.Fatalf("with the token %q: %s", token, response.Status)
		}
	}

	client.BearerToken = d.token
	response, err := must(rest.HTTPClientFor(client)).Get(client.Host + "/api/v1/pods?watch=true")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if r := <-arrived; r.Header.Get("Authorization") != "" || r.Context().Value(key{}) != "attempt" || r.URL.String() != "http://gate.invalid/api/v1/pods?watch=true" {
		t.Errorf("the gate got %+v", r)
	}
	fmt.Fprintln(send, "event")
	if line := must(bufio.NewReader(response.Body).ReadString('\n')); line != "event\n" {
		t.Errorf("while the stream was open, read %q", line)
	}
}

func TestTheCommandGetsAPrivateHomeThatIsRemoved(t *testing.T) {
	home, scratch := t.TempDir(), t.TempDir()
	for name, content := range map[string]string{".kube/config": "theirs", ".kube/production": "theirs", "tools/version": "7"} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("TMPDIR", scratch)
	t.Setenv("SELF", must(os.Executable()))
	output, err := runShell(t.Context(), `echo $KUBECONFIG; `+printMode+`="$KUBECONFIG" "$SELF"; cd ~/.kube; echo *
		while IFS= read -r line; do case $line in *server* | *token*) echo "$line" ;; esac; done <config
		read -r version <~/tools/version; echo $version`)
	want := []string{"~/.kube/config", "-rw-------", "config", "    server: https://127.0.0.1:<port>", "    token: <token>", "7"}
	if err != nil || !slices.Equal(output, want) {
		t.Errorf("got %q, %v", output, err)
	}
	if left := must(os.ReadDir(scratch)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	if _, err := os.Stat(filepath.Join(home, "tools/version")); err != nil {
		t.Errorf("the real home lost a file: %v", err)
	}
}

func TestTheEnvironmentLeadsNowhereElse(t *testing.T) {
	inherited := []string{"KUBECTL_APPLYSET=true", "HELM_NAMESPACE=team", "NO_PROXY=example.com"}
	for _, name := range strings.Fields(`KUBECONFIG KUBERNETES_SERVICE_HOST KUBERNETES_MASTER HELM_KUBEAPISERVER HELM_KUBECONTEXT
		HELM_DRIVER_SQL_CONNECTION_STRING KUBE_HOST K8S_AUTH_HOST KAPP_KUBECONFIG_YAML USE_EXISTING_CLUSTER`) {
		inherited = append(inherited, name+"=elsewhere")
	}
	got := (&exec.Cmd{Env: environment(inherited, "/private")}).Environ()
	if strings.Contains(strings.Join(got, " "), "elsewhere") {
		t.Errorf("got %v", got)
	}
	for _, want := range []string{"KUBECTL_APPLYSET=true", "HELM_NAMESPACE=team", "NO_PROXY=example.com,127.0.0.1", "KUBERC=off"} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is not in %v", want, got)
		}
	}
}

// A child holds a named pipe open, so the pipe's end of file says that it has died.
func TestTheWholeProcessGroupEnds(t *testing.T) {
	stopped := errors.New("stopped")
	for name, want := range map[string]error{"with the context": stopped, "with the command": nil} {
		t.Run(name, func(t *testing.T) {
			// Nothing writes to the second pipe, so the child waits on it for ever.
			pipe, never := filepath.Join(t.TempDir(), "pipe"), filepath.Join(t.TempDir(), "never")
			if err := errors.Join(syscall.Mkfifo(pipe, 0o600), syscall.Mkfifo(never, 0o600)); err != nil {
				t.Fatal(err)
			}
			line := `exec 3>"` + pipe + `"; trap '' TERM INT HUP; read -r _ <"` + never + `" & echo started >&3`
			if want != nil {
				line += "; wait"
			}
			ctx, stop := context.WithCancelCause(t.Context())
			defer stop(nil)
			ended := make(chan error)
			go func() {
				_, err := runShell(ctx, line)
				ended <- err
			}()
			file := must(os.Open(pipe))
			defer file.Close()
			reader := bufio.NewReader(file)
			if must(reader.ReadString('\n')); want != nil {
				stop(want)
			}
			must(io.ReadAll(reader))
			if err := <-ended; !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	scratch, pipe, never := t.TempDir(), filepath.Join(t.TempDir(), "pipe"), filepath.Join(t.TempDir(), "never")
	if err := errors.Join(syscall.Mkfifo(pipe, 0o600), syscall.Mkfifo(never, 0o600)); err != nil {
		t.Fatal(err)
	}
	parent := exec.Command(must(os.Executable()))
	parent.Env = append(os.Environ(), "TMPDIR="+scratch,
		runLine+`=exec 3>"`+pipe+`"; trap '' TERM INT HUP PIPE; read -r _ <"`+never+`" & echo started >&3; wait`)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	file := must(os.Open(pipe))
	defer file.Close()
	reader := bufio.NewReader(file)
	must(reader.ReadString('\n'))
	await := func(what string, done func() bool) {
		condition := func(context.Context) (bool, error) { return done(), nil }
		if err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, condition); err != nil {
			t.Fatalf("waiting for %s: %v", what, err)
		}
	}
	await("the command to be registered", func() bool {
		files := must(fs.Glob(os.DirFS(scratch), "*/running/*"))
		return len(files) == 1 && must(os.Stat(filepath.Join(scratch, files[0]))).Size() > 0
	})
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	await("the home to be removed", func() bool { return len(must(os.ReadDir(scratch))) == 0 })
	// The pipe ends when the command and its child have both died.
	must(io.ReadAll(reader))
}

func TestOutputIsBounded(t *testing.T) {
	output, err := runShell(t.Context(), `n=0; while [ $n -lt 100000 ]; do echo 0123456789; n=$((n + 1)); done; echo last >&2; exit 7`)
	size := len(strings.Join(output[1:], "\n"))
	if fmt.Sprint(err) != "exit status 7" || size > KeptOutput || size < KeptOutput-20 ||
		output[0] != "[earlier output left out]" || output[1] != "0123456789" || output[len(output)-1] != "last" {
		t.Errorf("got %v, and %d bytes that start with %q", err, size, output[:2])
	}
	if _, err := runShell(t.Context(), "while :; do printf %65536s; done"); !errors.Is(err, errTooMuchOutput) {
		t.Errorf("endless output gave %v", err)
	}
}

func TestOutputReadsTheSameInEveryRun(t *testing.T) {
	for printed, want := range map[string]string{
		"LAST DEPLOYED: Fri Mar  6 11:06:35 2026":            "LAST DEPLOYED: <time>",
		"W0306 11:06:35.123456   4242 prune.go:71] old":      "W prune.go:71] old",
		"time=2026-03-06T11:06:35.123+01:00 level=WARN":      "time=<time> level=WARN",
		"read tcp 127.0.0.1:50123->127.0.0.1:40001: reset\r": "read tcp 127.0.0.1:<port>->127.0.0.1:<port>: reset",
		"caf\xe9": "caf\ufffd",
	} {
		var c capture
		fmt.Fprintln(&c, printed)
		if got := c.lines(strings.NewReplacer()); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAProgramThatCannotRunIsKnownAtOnce(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"good": "#!/bin/sh\n", "bare": "ls\n", "crlf": "#!/bin/sh\r\n", "odd": "#!/no/such/shell\n", "plain": "#!/bin/sh\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chmod(filepath.Join(dir, "plain"), 0o600); err != nil {
		t.Fatal(err)
	}
	for program, want := range map[string]string{
		"./gone": "no such file", "./bare": "#!/bin/sh", "./crlf": "Windows line endings", "./odd": `"/no/such/shell" is missing`,
		"./plain": "chmod +x", "good": "write ./good", "ls -l": "use sh -c", "./": "is a directory",
	} {
		if _, err := New([]string{program}, dir, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", program, err, want)
		}
	}
	if c, err := New([]string{"good"}, dir, []string{"PATH=."}); err != nil || c.program != filepath.Join(dir, "good") {
		t.Errorf("with a PATH of its own: %+v, %v", c, err)
	}
}
