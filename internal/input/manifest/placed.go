package manifest

import (
	"errors"
	"strconv"
	"strings"
)

// Placed is an object that knows the lines of its fields.
type Placed struct {
	Object
	place place
	lines *Lines
}

// ParsePlaced is [Parse] for a file that may be no manifest: it passes over each document that lacks a kind or an apiVersion.
func ParsePlaced(name string, data []byte) ([]Placed, error) {
	var placed []Placed
	c := collection{place: func(p Placed) { placed = append(placed, p) }}
	if err := c.parse(name, data); err != nil {
		return nil, err
	}
	return placed, nil
}

// Problem is [Object.Problem]. For a [FieldError] it has the line of the field, or else of the nearest one around it.
func (p Placed) Problem(err error) error {
	if mistake, ok := errors.AsType[*FieldError](err); ok {
		lines := p.lines
		for part := range strings.FieldsFuncSeq(mistake.Field, func(r rune) bool { return r == '.' || r == '[' }) {
			key, bracketed := strings.CutSuffix(part, "]")
			if i, err := strconv.Atoi(key); err == nil && bracketed {
				lines = lines.Index(i)
			} else {
				lines = lines.Key(key)
			}
		}
		p.Origin = p.place.at(lines.Line).String()
	}
	return p.Object.Problem(err)
}
