package check

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// A random value is masked, but keeps its identity: a password that is made twice differs from one that is made once.

// randomField is one field of the objects that have a name, or a generated one like it.
type randomField struct {
	family kube.Ref
	name   string
}

// remadeValues are those that the subject has given a field of one object, after the first.
type remadeValues struct {
	count int
	// last is the call that stored the last of them, as difference.
	last       *model.Step
	ref        kube.Ref
	difference fieldpath.Difference
}

// opaque matches a string that could be a password, a key or an ID, and is no number, message or masked time.
var opaque = regexp.MustCompile(`^"[^\s<]{8,}"$`)

// randomValue is what one field of one object has held.
type randomValue struct {
	uid        types.UID
	name, text string
}

// madeValue is a random value as plain text, and whether it only passes on one that another object got first.
type madeValue struct {
	plain  string
	copied bool
}

func newMadeValue(change *model.Change, d fieldpath.Difference, earlier map[randomValue]*madeValue) *madeValue {
	made := &madeValue{plain: strings.Trim(d.After, `"`)}
	if decoded, err := base64.StdEncoding.DecodeString(made.plain); err == nil && kube.KindOf(change.Ref) == kube.SecretKind && d.Path.Below("data") {
		made.plain = string(decoded)
	}
	for value, other := range earlier {
		made.copied = made.copied || value.uid != change.After.GetUID() && strings.Contains(made.plain, other.plain)
	}
	return made
}

// randomValuesRemade returns the fields in which the subject replaced a random value of its own by a new one.
// One copy may follow another, since what they pass on is judged where it was made.
func randomValuesRemade(h *model.Masked) map[randomField]remadeValues {
	remade, made := map[randomField]remadeValues{}, map[randomValue]*madeValue{}
	for _, step := range h.Steps {
		for _, change := range step.Changes {
			if !step.BySubject() || change.After == nil || !h.Mask.HasVarying(change.Ref) || h.Ignores(change.Ref) {
				continue
			}
			family, _ := model.Family(change.Ref)
			for _, d := range fieldpath.Diff(model.Content(change.Before, h.StableText), model.Content(change.After, h.StableText)) {
				old, next := randomValue{change.After.GetUID(), d.Name, d.Before}, randomValue{change.After.GetUID(), d.Name, d.After}
				if !h.Mask.Varying(change.Ref, d.Path) || h.Mask.Ignore.Field(change.Ref, change.After, d.Path) || !opaque.MatchString(d.After) || strings.Trim(d.After, `"0123456789`) == "" {
					continue
				}
				if made[next] != nil {
					continue
				}
				made[next] = newMadeValue(&change, d, made)
				if field := (randomField{family, d.Name}); made[old] != nil && (!made[old].copied || !made[next].copied) && step.Index >= h.RaceFrom {
					remade[field] = remadeValues{remade[field].count + 1, step, change.Ref, d}
				}
			}
		}
	}
	return remade
}

// randomnessBreaches returns the first call that replaced a value. Later ones mostly pass the new value on.
func randomnessBreaches(remade map[randomField]remadeValues, control *Control) (found []Breach) {
	for _, values := range slices.SortedFunc(maps.Values(remade), func(a, b remadeValues) int {
		return cmp.Or(a.last.Index-b.last.Index, cmp.Compare(a.difference.Name, b.difference.Name))
	}) {
		if len(found) == 0 {
			found = []Breach{{Ground: Randomness, Ref: values.ref, Step: values.last, Control: control}}
		}
		if found[0].Step == values.last {
			found[0].Fields = append(found[0].Fields, values.difference)
		}
	}
	return found
}
