package search

import (
	"context"
	"slices"

	"github.com/racer/racer/internal/moves"
)

type repeatKey struct{}

// Repeating makes a search run its likeliest schedule that many times in place
// of all one-move schedules, so that a benchmark can time one known schedule.
func Repeating(ctx context.Context, times int) context.Context {
	return context.WithValue(ctx, repeatKey{}, times)
}

func repeated(ctx context.Context, first []moves.Candidate) []moves.Candidate {
	if times, ok := ctx.Value(repeatKey{}).(int); ok && len(first) > 0 {
		return slices.Repeat(first[:1], times)
	}
	return first
}
