package process

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/sim/gate"
)

// blindWindow is how long a controller must make no new call to count as quiet, where its processes cannot be seen.
const blindWindow = 2 * time.Second

// activity tells from /proc whether a command and its children are doing anything.
type activity struct {
	// leader is the command's process. It is 0 until that has started.
	leader atomic.Int64
	ticks  int
	// used is the processor time of the command, once it has ended.
	used atomic.Int64
	// outlived is set if the command succeeded, and exited before its children did.
	outlived atomic.Bool
}

func (a *activity) traits(resident bool) gate.Traits {
	traits := gate.Traits{Resident: resident, Idle: a.idle}
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		traits.Idle, traits.Window = func() bool { return true }, blindWindow
	}
	if !resident {
		traits.CPU = func() time.Duration { return time.Duration(a.used.Load()) }
		traits.Outlived = a.outlived.Load
	}
	return traits
}

// The fields of /proc/PID/stat that follow the name. The last two count the time of children that have ended.
const (
	stateField = 0
	firstTime  = 11
	lastTime   = 14
)

func readStat(folder string) []string {
	data, _ := os.ReadFile(filepath.Join(folder, "stat")) // A process may end at any time.
	if fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:])); len(fields) > lastTime {
		return fields
	}
	return nil
}

// idle reports whether no thread wants to run, and none has used the processor since the last call.
func (a *activity) idle() bool {
	leader := a.leader.Load()
	if leader == 0 {
		return false
	}
	ticks := 0
	for processes := []string{strconv.FormatInt(leader, 10)}; len(processes) > 0; processes = processes[1:] {
		folder := filepath.Join("/proc", processes[0])
		stat := readStat(folder)
		for i := firstTime; stat != nil && i <= lastTime; i++ {
			n, _ := strconv.Atoi(stat[i])
			ticks += n
		}
		threads, _ := os.ReadDir(filepath.Join(folder, "task"))
		for _, thread := range threads {
			task := filepath.Join(folder, "task", thread.Name())
			if stat := readStat(task); stat != nil && (stat[stateField] == "R" || stat[stateField] == "D") {
				return false
			}
			children, _ := os.ReadFile(filepath.Join(task, "children"))
			processes = append(processes, strings.Fields(string(children))...)
		}
	}
	worked := ticks != a.ticks
	a.ticks = ticks
	return !worked
}
