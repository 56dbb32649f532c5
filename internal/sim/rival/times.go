package rival

import (
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

var directions = []struct {
	variant string
	to      time.Time
}{{"into the future", model.FarFuture}, {"into the past", model.FarPast}}

// timeMoves move each timestamp far to either side of the present. Both are
// tried whichever side it is on, since a time just gone may still count as fresh.
func timeMoves(s *site) []model.Move {
	var found []model.Move
	tried := map[string]bool{}
	visit := func(path fieldpath.Path, value any) bool {
		if s.isRecord(path) {
			return false
		}
		if path.Last().Type != fieldpath.Field {
			_, present := path.Get(s.state.Object)
			return present
		}
		if !model.IsTime(value) || isKey(path) || tried[path.String()] {
			return true
		}
		tried[path.String()] = true
		for _, direction := range directions {
			if moved, ok := timeLike(value, direction.to.Add(time.Duration(s.pen)*time.Second)); ok {
				found = append(found, withVariant(direction.variant, s.move(terms.MoveEdit, path, moved))...)
			}
		}
		return true
	}
	for _, o := range s.everyState() {
		fieldpath.Walk(o.Object, visit)
	}
	for _, d := range s.documents() {
		if !d.encoded {
			d.walk(visit)
		}
	}
	return found
}

// isRecord reports whether the times below the path only record when something happened, or are the subject's alone.
func (s *site) isRecord(path fieldpath.Path) bool {
	return path.Below("metadata", "managedFields") || path.Last().Name == "conditions" ||
		s.shape.builtIn && path.Below("status") || s.statusValues.has(kube.KindOf(s.ref), path)
}

// timeLike writes a time in the form of the sample: RFC 3339, or Unix time in the same unit as a number or as text.
func timeLike(sample any, t time.Time) (any, bool) {
	switch v := sample.(type) {
	case int64:
		unix := t.Unix()
		for ; v > 1e11; v /= 1000 {
			unix *= 1000
		}
		return unix, true
	case string:
		if n, err := strconv.ParseInt(v, 10, 64); err == nil && model.IsTime(n) {
			unix, _ := timeLike(n, t)
			return fieldpath.Encode(unix), true
		}
		layout := time.RFC3339
		if strings.Contains(v, ".") {
			layout = metav1.RFC3339Micro
		}
		_, err := time.Parse(time.RFC3339, v)
		return t.Format(layout), err == nil
	}
	return nil, false
}

func withVariant(variant string, moves []model.Move) []model.Move {
	for i := range moves {
		moves[i].Variant = variant
	}
	return moves
}
