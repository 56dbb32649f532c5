package model

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/racer/racer/internal/terms"
)

// Frames is a stack that means the same in any process, innermost first.
type Frames []Frame

// Frame is one call on a stack.
type Frame struct {
	Function, File string
	Line           int
}

// printedFrame matches a function with its arguments, and its place on the next line.
var printedFrame = regexp.MustCompile(`(?m)^(?:created by )?(\S+?)(?:\([^()]*\)| in goroutine \d+)\n\t(.+):(\d+)`)

// ParseStack reads the traceback of one goroutine.
func ParseStack(traceback string) (frames Frames) {
	for _, match := range printedFrame.FindAllStringSubmatch(traceback, -1) {
		line, _ := strconv.Atoi(match[3])
		frames = append(frames, Frame{Function: match[1], File: match[2], Line: line})
	}
	return frames
}

// Source returns the innermost frame of the subject's own code, or nil.
func (f Frames) Source() *terms.Source { return append(ownFrames(slices.Values(f), 1), nil)[0] }

// Panic is a panic in code of the scenario's.
type Panic struct {
	Value string
	Stack Frames
}

func (p *Panic) Error() string { return "panic: " + p.Describe() }

// Describe returns the value and the scenario's own frames, in a form that is the same in every run.
func (p *Panic) Describe() string {
	const shown = 10
	text := p.Value
	for _, frame := range ownFrames(slices.Values(p.Stack), shown) {
		text += fmt.Sprintf("\n  in %s at %s:%d", frame.Function, frame.File, frame.Line)
	}
	return text
}
