package harness

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/racer/racer/internal/escape"
)

// longSearch is how long a search must be about to take for a test to say so unasked.
const longSearch = 2 * time.Minute

// announceIfLong says how long a search will take, once there is an estimate, and again every few minutes.
func announceIfLong(name string, say func(line string)) func(Status) {
	const firstEstimate, interval = 10 * time.Second, 5 * time.Minute
	began := time.Now()
	next := began.Add(firstEstimate)
	return func(status Status) {
		spent := time.Since(began)
		if time.Now().Before(next) || spent+status.Remaining < longSearch {
			return
		}
		next = time.Now().Add(interval)
		line := fmt.Sprintf("racer: %s is a long search: %d schedules in %s", escape.Line(name), status.Schedules, spent.Round(time.Second))
		if status.Left > 0 {
			line += fmt.Sprintf(", and about %s to go. WithWorkers or WithRuns would shorten it", status.Remaining.Round(time.Second))
		}
		say(line + ".")
	}
}

// sayAtOnce writes to the terminal too, since `go test ./...` holds a package's output back until that ends.
func sayAtOnce(line string) {
	fmt.Fprintln(os.Stderr, line)
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer terminal.Close()
		if !term.IsTerminal(int(os.Stderr.Fd())) {
			fmt.Fprintln(terminal, line)
		}
	}
}
