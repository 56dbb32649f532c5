package process

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/gate"
)

// blindWindow is how long a controller must make no new call to count as quiet, where its processes cannot be seen.
const blindWindow = 2 * time.Second

// activity tells from /proc whether a command and its children are doing anything.
type activity struct {
	// leader is the command's process, which leads a session. It is 0 until that has started.
	leader atomic.Int64
	ticks  int
}

func (a *activity) presence(resident bool) gate.Presence {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		return gate.Presence{Resident: resident, Idle: func() bool { return true }, Window: blindWindow}
	}
	return gate.Presence{Resident: resident, Idle: a.idle}
}

// The fields of /proc/PID/stat that follow the name.
const (
	stateField   = 0
	sessionField = 3
	userField    = 11
	systemField  = 12
)

func readStat(path string) []string {
	data, _ := os.ReadFile(path) // A process may end at any time.
	if fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:])); len(fields) > systemField {
		return fields
	}
	return nil
}

// idle reports whether no thread wants to run, and none has used the processor since the last call.
func (a *activity) idle() bool {
	leader := strconv.FormatInt(a.leader.Load(), 10)
	if leader == "0" {
		return false
	}
	processes, _ := os.ReadDir("/proc")
	ticks, running := 0, false
	for _, process := range processes {
		if _, err := strconv.Atoi(process.Name()); err != nil {
			continue
		}
		folder := filepath.Join("/proc", process.Name())
		stat := readStat(filepath.Join(folder, "stat"))
		if stat == nil || stat[sessionField] != leader {
			continue
		}
		user, _ := strconv.Atoi(stat[userField])
		system, _ := strconv.Atoi(stat[systemField])
		ticks += user + system
		threads, _ := os.ReadDir(filepath.Join(folder, "task"))
		for _, thread := range threads {
			stat := readStat(filepath.Join(folder, "task", thread.Name(), "stat"))
			running = running || stat != nil && (stat[stateField] == "R" || stat[stateField] == "D")
		}
	}
	worked := ticks != a.ticks
	a.ticks = ticks
	return !running && !worked
}
