package model

import (
	"regexp"
	"runtime"
	"slices"
	"strconv"

	"github.com/racer/racer/reports"
)

// Frames is a stack that is known only from what the runtime printed, innermost first.
type Frames []runtime.Frame

// printedFrame matches a function with its arguments, and its place on the next line.
var printedFrame = regexp.MustCompile(`(?m)^(?:created by )?(\S+?)(?:\([^()]*\)| in goroutine \d+)\n\t(.+):(\d+)`)

// ParseStack reads the traceback of one goroutine.
func ParseStack(traceback string) (frames Frames) {
	for _, match := range printedFrame.FindAllStringSubmatch(traceback, -1) {
		line, _ := strconv.Atoi(match[3])
		frames = append(frames, runtime.Frame{Function: match[1], File: match[2], Line: line})
	}
	return frames
}

// Source returns the innermost frame of the subject's own code, or nil.
func (f Frames) Source() *reports.Source { return append(ownFrames(slices.Values(f), 1), nil)[0] }
