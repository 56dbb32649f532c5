package controlplane

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/racer/racer/internal/escape"
	"github.com/racer/racer/internal/watchdog"
)

// launcherScript registers with the watchdog and then becomes the server.
//
// envtest asks for --help only to learn of flags that we set ourselves. The
// environment is dropped because variables such as ETCD_INITIAL_CLUSTER and
// KUBERNETES_SERVICE_HOST would point a server at somebody's cluster. etcd 3.4
// runs on arm64 only when told to.
const launcherScript = `#!/bin/sh
[ "$1" = --help ] && exit
echo $$ >%[1]s && [ -f %[1]s ] || exit 1
exec /usr/bin/env -i PATH="$PATH" HOME="$HOME" GOGC=200 ETCD_UNSUPPORTED_ARCH=%[3]s /bin/sh -c 'exec "$0" "$@"' %[2]s "$@"
`

const (
	keptLogLines  = 12
	keptLineBytes = 400
)

// A server is one process under the watchdog. envtest hides the processes that
// it starts, so we learn their ids from the launcher and their end from the
// end of their output.
type server struct {
	name     string
	binary   string
	launcher string
	output   *os.File      // For the process to write to. Close it once the process has started.
	exited   chan struct{} // Closed when the process has ended.

	mu      sync.Mutex
	lastLog []string
}

func newServer(w *watchdog.Watchdog, name string) (*server, error) {
	binary, err := FindBinary(name)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(w.Dir, name+"-")
	if err != nil {
		return nil, err
	}
	s := &server{name: name, binary: binary, launcher: filepath.Join(dir, name), exited: make(chan struct{})}
	pidFile := w.PIDFile(filepath.Base(dir))
	if err := writeScript(s.launcher, fmt.Sprintf(launcherScript, escape.ShellWord(pidFile), escape.ShellWord(binary), runtime.GOARCH)); err != nil {
		return nil, err
	}
	log, output, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.output = output
	go func() {
		defer close(s.exited)
		defer log.Close()
		s.keepLastLines(log)
		_ = os.Remove(pidFile) // The id may now go to a stranger's process.
	}()
	return s, nil
}

// dir is a folder for the server's own files.
func (s *server) dir() string { return filepath.Dir(s.launcher) }

func (s *server) keepLastLines(log io.Reader) {
	reader := bufio.NewReader(log)
	for {
		line, err := reader.ReadString('\n')
		if line = strings.TrimSpace(line); line != "" {
			s.mu.Lock()
			s.lastLog = append(s.lastLog, strings.Clone(line[:min(len(line), keptLineBytes)]))
			s.lastLog = s.lastLog[max(0, len(s.lastLog)-keptLogLines):]
			s.mu.Unlock()
		}
		if err != nil {
			return
		}
	}
}

// lastWords is the end of the server's log, to append to an error message.
func (s *server) lastWords() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.lastLog) == 0 {
		return ""
	}
	return fmt.Sprintf("\nthe log of %s ends:\n  %s", s.name, strings.Join(s.lastLog, "\n  "))
}
