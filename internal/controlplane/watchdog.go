package controlplane

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// watchdogScript makes a folder, waits for its input to close, then kills the
// process groups of the servers that are registered in the folder and removes
// it. The kernel closes that input however we end, so no exit hook is needed.
// The rename turns away servers that are just starting; see launcherScript.
const watchdogScript = `
trap '' HUP INT PIPE QUIT TERM
PATH=/usr/bin:/bin:$PATH
dir=$(mktemp -d "$1/racer-controlplane-XXXXXX" 2>&1) || { echo "$dir"; exit 1; }
mkdir "$dir/running"
printf 'made %s\n' "$dir"
read -r _
mv "$dir/running" "$dir/stopping"
for file in "$dir"/stopping/*; do
	read -r pid <"$file" && kill -s KILL -- "-$pid"
done
for _ in 1 2 3 4 5; do
	rm -rf "$dir" && exit
	sleep 1
done
`

// A watchdog owns a temporary folder and the servers that run in it.
type watchdog struct {
	dir      string
	cmd      *exec.Cmd
	lifeline io.Closer
}

func startWatchdog() (*watchdog, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "racer-watchdog", parent)
	detach(cmd)
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the control plane's watchdog: %w", err)
	}
	w := &watchdog{cmd: cmd, lifeline: lifeline}
	line, _ := bufio.NewReader(output).ReadString('\n')
	line = strings.TrimSuffix(line, "\n")
	dir, made := strings.CutPrefix(line, "made ")
	if !made {
		w.stop()
		return nil, fmt.Errorf("make a folder for the control plane in %s: %s", parent, line)
	}
	w.dir = dir
	return w, nil
}

// stop returns when every server has been killed and the folder is gone.
func (w *watchdog) stop() {
	_ = w.lifeline.Close()
	_ = w.cmd.Wait()
}
