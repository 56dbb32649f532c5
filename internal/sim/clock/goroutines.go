package clock

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// goroutine is one entry of a goroutineDump: the runtime's list of all goroutines and what they wait for.
type goroutine struct {
	id, parent, bubble int
	state              string
}

var dumps = sync.Pool{New: func() any { return new(make([]byte, 128<<10)) }}

func goroutineDump() (all []goroutine) {
	eachTraceback(func(entry []byte) { all = append(all, parse(entry)) })
	return all
}

// Traceback returns the stack of the goroutine with that number, as the runtime prints it.
func Traceback(id int) (text string) {
	eachTraceback(func(entry []byte) {
		if parse(entry).id == id {
			text = string(entry)
		}
	})
	return text
}

func eachTraceback(visit func(entry []byte)) {
	buffer := dumps.Get().(*[]byte)
	defer dumps.Put(buffer)
	n := runtime.Stack(*buffer, true)
	for n == len(*buffer) {
		*buffer = make([]byte, 2*n)
		n = runtime.Stack(*buffer, true)
	}
	for entry := range bytes.SplitSeq((*buffer)[:n], []byte("\n\n")) {
		visit(entry)
	}
}

// self returns the calling goroutine, without its parent.
func self() goroutine {
	var header [128]byte
	return parse(header[:runtime.Stack(header[:], false)])
}

// Goroutine returns the number of the calling goroutine.
func Goroutine() int { return self().id }

// parse reads an entry such as "goroutine 7 [select, 2 minutes, synctest bubble 1]:".
func parse(entry []byte) (g goroutine) {
	header, _, _ := bytes.Cut(entry, []byte("\n"))
	number, details, _ := strings.Cut(strings.TrimPrefix(string(header), "goroutine "), "[")
	g.id = leadingNumber(number)
	g.state = details[:max(0, strings.IndexAny(details, ",]"))]
	if _, bubble, ok := strings.Cut(details, "synctest bubble "); ok {
		g.bubble = leadingNumber(bubble)
	}
	if i := bytes.LastIndex(entry, []byte("\ncreated by ")); i >= 0 {
		line, _, _ := bytes.Cut(entry[i+len("\ncreated by "):], []byte("\n"))
		_, parent, _ := strings.Cut(string(line), " in goroutine ")
		g.parent = leadingNumber(parent)
	}
	return g
}

func leadingNumber(text string) int {
	n, _ := strconv.Atoi(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))])
	return n
}

func (g goroutine) hasState(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(g.state, prefix) })
}

func (g goroutine) locked() bool { return g.hasState("sync.Mutex", "sync.RWMutex") }

func (g goroutine) blocked() bool {
	return g.hasState("chan ", "select", "sleep", "sync.", "synctest", "IO wait", "coroutine")
}

// durable reports whether only its own bubble can wake the goroutine, so that it does not hold the clock.
func (g goroutine) durable() bool { return strings.Contains(g.state, "(durable)") }

// waiting says what it waits for, and in which function outside Go's own library.
func (g goroutine) waiting() string {
	for _, function := range functionsIn(strings.Split(Traceback(g.id), "\n")) {
		if host, _, imported := strings.Cut(function, "/"); imported && strings.Contains(host, ".") || strings.HasPrefix(function, "main.") {
			return g.state + " in " + function
		}
	}
	return g.state
}

// computeLimit is how long a goroutine may compute before the run is given up, and socketLimit how long it may wait for a socket.
const computeLimit, socketLimit = time.Minute, 2 * time.Second

// BusyError ends a search. To go on without the goroutine would make the run depend on the machine's speed.
type BusyError struct{ Traceback string }

func (e *BusyError) Error() string {
	const shown = 13
	lines := strings.Split(e.Traceback, "\n")
	return fmt.Sprintf("a goroutine of the subject has computed for %s without waiting for anything:\n%s", computeLimit, strings.Join(functionsIn(lines[:min(len(lines), shown)]), "\n"))
}

// functionsIn leaves out the paths of this machine and the arguments.
func functionsIn(traceback []string) (functions []string) {
	for _, line := range traceback {
		if i := strings.LastIndex(line, "("); i > 0 && !strings.HasPrefix(line, "\t") && !strings.HasPrefix(line, "goroutine ") {
			functions = append(functions, line[:i])
		}
	}
	return functions
}

// absences counts the times that a goroutine has left the clock for racer's own work, during which it only looks blocked.
type absences struct{ left, back atomic.Int64 }

// awaitRest takes dumps until all the members are blocked, and returns the last.
func awaitRest(members func() []goroutine, away *absences) ([]goroutine, error) {
	// A lock may be held for a moment by someone else, so it must be found taken twice.
	wasLocked := false
	for began, pause := time.Now(), 20*time.Microsecond; ; pause = min(2*pause, 5*time.Millisecond) {
		giveWay()
		back := away.back.Load()
		found := members()
		resting := away.left.Load() == back && !slices.ContainsFunc(found, func(g goroutine) bool { return !g.blocked() })
		locked := resting && slices.ContainsFunc(found, goroutine.locked)
		if resting && (!locked || wasLocked) {
			return found, nil
		}
		if time.Since(began) > computeLimit {
			busy := found[max(0, slices.IndexFunc(found, func(g goroutine) bool { return !g.blocked() })):]
			if len(busy) == 0 {
				return nil, &BusyError{}
			}
			return nil, &BusyError{Traceback(busy[0].id)}
		}
		wasLocked = locked
		time.Sleep(pause)
	}
}

// Parent returns the number of the goroutine that started the one with this traceback.
func Parent(traceback string) int { return parse([]byte(traceback)).parent }
