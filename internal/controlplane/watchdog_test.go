//go:build unix

package controlplane

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	endingVariable = "RACER_TEST_ENDING"
	stillServing   = "the servers still answer"
)

// runAsChild starts a plane, prints the ids of its processes, and ends without stopping it.
func runAsChild(t *testing.T, ending string) {
	interrupted := make(chan os.Signal, 1)
	if ending == "handled Ctrl-C" {
		signal.Notify(interrupted, os.Interrupt)
	}
	p := must(Shared(t.Context()))(t)
	if ending == "SIGKILL" {
		must(p.StartControllerManager(t.Context(), ControllerManagerOptions{}))(t)
	}
	ids := serverIDs(t, p)
	ids["watchdog"] = p.watchdog.cmd.Process.Pid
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
			detach(child)
			output := bufio.NewReader(must(child.StdoutPipe())(t))
			check(t, child.Start())
			defer func() { _ = child.Process.Kill() }()

			line, _ := output.ReadString('\n')
			var ids map[string]int
			if err := json.Unmarshal([]byte(line), &ids); err != nil || len(ids) < 3 {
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

			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			for name, id := range ids {
				check(t, await(ctx, name+" to end", func() error { return checkEnded(id) }))
			}
			wantEmpty(t, temp)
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

// checkEnded counts a zombie as ended, since a container may have nobody to reap it.
func checkEnded(id int) error {
	stat, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(id), "stat"))
	if strings.Contains(string(stat), ") Z ") || syscall.Kill(id, 0) == syscall.ESRCH {
		return nil
	}
	return fmt.Errorf("process %d is running", id)
}
