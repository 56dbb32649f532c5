//go:build unix

package controlplane_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/controlplane"
)

const (
	endingVariable = "RACER_TEST_ENDING"
	stillServing   = "the servers still answer"
)

// runAsChild starts a plane, prints the ids of its servers, and ends without stopping it.
func runAsChild(t *testing.T, ending string) {
	interrupted := make(chan os.Signal, 1)
	if ending == "handled Ctrl-C" {
		signal.Notify(interrupted, os.Interrupt)
	}
	p := connect(must(controlplane.Shared(t.Context()))(t))
	if ending == "SIGKILL" {
		must(p.StartControllerManager(t.Context(), controlplane.ControllerManagerOptions{}))(t)
	}
	ids := serverIDs(t)
	check(t, json.NewEncoder(os.Stdout).Encode(ids))
	switch ending {
	case "exit":
	case "panic":
		panic("on purpose")
	default:
		<-interrupted
		for name, id := range ids {
			if must(syscall.Getpgid(id))(t) == syscall.Getpgrp() {
				t.Fatalf("%s got the signal too", name)
			}
		}
		must(p.client.CoreV1().ConfigMaps("default").Create(t.Context(), configMap("a"), metav1.CreateOptions{}))(t)
		fmt.Println(stillServing)
	}
}

func TestNothingOutlivesTheProcess(t *testing.T) {
	if ending := os.Getenv(endingVariable); ending != "" {
		runAsChild(t, ending)
		return
	}
	for ending, signal := range map[string]syscall.Signal{
		"exit": 0, "panic": 0, "Ctrl-C": syscall.SIGINT, "handled Ctrl-C": syscall.SIGINT, "SIGKILL": syscall.SIGKILL,
	} {
		t.Run(ending, func(t *testing.T) {
			temp := filepath.Join(t.TempDir(), "it's $odd *")
			check(t, os.Mkdir(temp, 0o700))
			// A shell ignores Ctrl-C for its background jobs, and they pass that on, unless they handle it.
			defer handleInterrupts()()
			child := exec.Command(os.Args[0], "-test.run=^TestNothingOutlivesTheProcess$")
			child.Env = append(os.Environ(), endingVariable+"="+ending, "TMPDIR="+temp)
			child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			output := bufio.NewReader(must(child.StdoutPipe())(t))
			check(t, child.Start())
			defer func() { _ = child.Process.Kill() }()

			line, _ := output.ReadString('\n')
			var ids map[string]int
			if err := json.Unmarshal([]byte(line), &ids); err != nil || len(ids) < 2 {
				rest, _ := output.ReadString(0)
				t.Fatalf("the child said: %s%s", line, rest)
			}
			if signal != 0 {
				check(t, syscall.Kill(-child.Process.Pid, signal)) // To the whole group, as a terminal does.
			}
			rest, _ := output.ReadString(0)
			err := child.Wait()
			if orderly := ending == "exit" || ending == "handled Ctrl-C"; orderly != (err == nil) {
				t.Errorf("the child ended with %v: %s", err, rest)
			}
			if ending == "handled Ctrl-C" && !strings.Contains(rest, stillServing) {
				t.Errorf("the child said: %s", rest)
			}

			for name, id := range ids {
				await(t, name+" to end", func() bool { return ended(id) })
			}
			await(t, "the watchdog to remove their files", func() bool { return len(must(os.ReadDir(temp))(t)) == 0 })
		})
	}
}

func handleInterrupts() (undo func()) {
	if !signal.Ignored(os.Interrupt) {
		return func() {}
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	return func() { signal.Ignore(os.Interrupt) }
}

// ended counts a zombie as ended, since a container may have nobody to reap it.
func ended(id int) bool {
	stat, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(id), "stat"))
	return strings.Contains(string(stat), ") Z ") || errors.Is(syscall.Kill(id, 0), syscall.ESRCH)
}
