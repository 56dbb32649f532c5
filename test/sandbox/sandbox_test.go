//go:build linux

// Package sandbox_test needs user namespaces.
package sandbox_test

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/racer/racer/internal/sandbox"
	"github.com/racer/racer/internal/watchdog"
)

// roles are the programs that this one can be.
var roles = map[string]func(args []string) error{}

func TestMain(m *testing.M) {
	sandbox.Init()
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](os.Args[2:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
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

func self(args ...string) sandbox.Spec {
	return sandbox.Spec{Program: must(os.Executable()), Args: args}
}

func shell(line string) sandbox.Spec {
	return sandbox.Spec{Program: "/bin/sh", Args: []string{"-ec", line}}
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
	return name
}

func expect(t *testing.T, spec sandbox.Spec, want string) {
	t.Helper()
	cmd := sandbox.Command(spec)
	cmd.Env = append(cmd.Environ(), "RACER_WORKER=1", "TMPDIR="+t.TempDir())
	if output, err := cmd.CombinedOutput(); strings.TrimSpace(string(output)) != want {
		t.Errorf("it printed %q and ended with %v; want %q", output, err, want)
	}
}

func init() {
	roles["dial"] = func(args []string) error {
		for _, found := range must(net.Interfaces()) {
			if found.Flags&net.FlagUp != 0 {
				fmt.Println(found.Name)
			}
		}
		_, err := net.Dial("tcp", args[0])
		fmt.Println(errors.Is(err, syscall.ECONNREFUSED))
		own := must(net.Listen("tcp", "127.0.0.1:443"))
		_, err = net.Dial("tcp", own.Addr().String())
		return err
	}
	roles["certificate"] = func([]string) error {
		dir := filepath.Join(os.TempDir(), "certs")
		_, err := tls.LoadX509KeyPair(dir+"/tls.crt", dir+"/tls.key")
		fmt.Print(string(must(os.ReadFile(dir + "/ca.crt"))))
		return err
	}
	roles["panic"] = func([]string) error { panic("on purpose") }
	roles["launch"] = func([]string) error {
		cmd := sandbox.Command(shell("setsid sleep 1000 & echo started; wait"))
		cmd.Stdout = os.Stdout
		must(must(watchdog.Start("test-")).Launch(cmd))
		fmt.Println("registered")
		return cmd.Wait()
	}
}

func TestItHasALoopbackOfItsOwnAndNoOtherNetwork(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	expect(t, self("dial", listener.Addr().String()), "lo\ntrue")
}

func TestItGetsOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("TOKEN", "the user's")
	expect(t, sandbox.Spec{Program: "env", Env: []string{"PATH=/bin", "A=b"}}, "HOME=/home/racer\nTMPDIR=/tmp\nPATH=/bin\nA=b\nRACER_WORKER=1")
}

func TestOfHomeItSeesOnlyItselfAndWhatIsVisible(t *testing.T) {
	parent := t.TempDir()
	home := filepath.Join(parent, "home")
	t.Setenv("HOME", home)
	write(t, home+"/.kube/config", "")
	write(t, home+"/.cache/other", "")
	write(t, home+"/project/file", "")
	write(t, parent+"/beside", "")
	program := write(t, home+"/.cache/operator", "#!/bin/sh\ncd "+parent+"; find . -type f | sort; for d in /run /var/run; do test -e $d && echo $d; done")
	expect(t, sandbox.Spec{Program: program, Visible: []string{parent, home + "/project"}}, "./beside\n./home/.cache/operator\n./home/project/file")
}

func TestItWritesOnlyToScratch(t *testing.T) {
	project := t.TempDir()
	spec := shell(`touch ~/a /tmp/a /data/a; touch "$0/a" 2>/dev/null || echo refused
		grep -c ' /usr [^ ]* ro,' /proc/self/mounts; grep CapEff /proc/self/status`)
	spec.Args, spec.Dirs, spec.Visible = append(spec.Args, project), []string{"/data"}, []string{project}
	expect(t, spec, "refused\n1\nCapEff:\t0000000000000402")
}

func TestFilesLieWhereTheyAreMounted(t *testing.T) {
	spec := shell("cat /config.yaml /etc/operator/a /usr/share/operator/b /var/run/secrets/c; wc -c </large")
	spec.Files = map[string][]byte{
		"/config.yaml": []byte("0"), "/etc/operator/a": []byte("1"), "/usr/share/operator/b": []byte("2"), "/var/run/secrets/c": []byte("3 "),
		"/large": make([]byte, 1<<20),
	}
	expect(t, spec, "0123 1048576")
}

func TestCertificatesAreAddedToTheFiles(t *testing.T) {
	for _, unisolated := range []bool{false, true} {
		spec := self("certificate")
		spec.Certificates, spec.Files, spec.Unisolated = []string{"/tmp/certs"}, map[string][]byte{"/tmp/certs/ca.crt": []byte("given")}, unisolated
		expect(t, spec, "given")
	}
}

func TestUnisolatedItStillHasItsOwnHomeAndFiles(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("TOKEN", "the user's")
	write(t, home+"/file", "")
	spec := shell(`ls ~; echo "$TOKEN$RACER_WORKER"; cat "${0#*=}" "$DIR/a" etc/operator/a`)
	spec.Args, spec.Env = append(spec.Args, "--config=/etc/operator/a"), []string{"DIR=/etc/operator/"}
	spec.Files, spec.Unisolated = map[string][]byte{"/etc/operator/a": []byte("a")}, true
	expect(t, spec, "1\naaa")
}

func TestFilesStatusAndCrashesComeThrough(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	cmd := sandbox.Command(shell("cat <&3 >&4; exit 7"))
	cmd.ExtraFiles = []*os.File{must(os.Open(write(t, t.TempDir()+"/in", "through"))), writer}
	err = cmd.Run()
	writer.Close()
	if got := string(must(io.ReadAll(reader))); got != "through" || cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("it wrote %q and ended with %v", got, err)
	}
	cmd = sandbox.Command(self("panic"))
	if output, err := cmd.CombinedOutput(); !strings.HasPrefix(string(output), "panic: on purpose\n") || cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("it printed %q and ended with %v", output, err)
	}
}

func TestAllOfItEndsWhenItsParentIsKilled(t *testing.T) {
	parent := exec.CommandContext(t.Context(), must(os.Executable()), "launch")
	parent.Env = []string{"TMPDIR=" + t.TempDir()}
	output := bufio.NewReader(must(parent.StdoutPipe()))
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	if said := must(output.ReadString('\n')) + must(output.ReadString('\n')); !strings.Contains(said, "started") {
		t.Fatal(said)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	// The output ends when no process has it any more.
	if rest, err := io.ReadAll(output); len(rest) > 0 || err != nil || parent.Wait() == nil {
		t.Errorf("it went on to print %q: %v", rest, err)
	}
}

func TestABadSpecIsNamed(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for want, spec := range map[string]sandbox.Spec{
		"no such file":      {Program: home + "/missing"},
		"absolute path":     {Program: "sh", Dirs: []string{"data"}},
		"mounted as a file": {Program: "sh", Files: map[string][]byte{"/a": nil, "/a/b": nil}},
		"all of HOME":       {Program: "sh", Visible: []string{home}},
		"cannot show":       {Program: "sh", Visible: []string{home + "/missing"}},
		"NUL":               {Program: "sh", Env: []string{"A=\x00"}},
	} {
		if err := sandbox.Command(spec).Run(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
