package search

import (
	"errors"
	"strings"
	"testing"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/sim"
)

func TestAStepThatFailsWhileABinarysFindingIsConfirmedEndsNoSearch(t *testing.T) {
	for _, external := range []bool{true, false} {
		s := &search{tally: &tally{flaky: map[explain.Cause]string{}}}
		run := mt.Script{mt.With(func(step *model.Step) { step.External = external }, mt.Get("web"))}.Play()
		err := s.conclude(&confirmation{err: &sim.CodeError{Hook: "create it", Err: errors.New("it exists"), History: run}}, nil, explain.Cause{})
		if reason := s.tally.flaky[explain.Cause{}]; (err == nil) != external || strings.Contains(reason, "create it failed: it exists") != external {
			t.Errorf("for another process: %v, got %v and the reason %q", external, err, reason)
		}
	}
}
