package explain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// Restore returns a case with what [Secrets.Withhold] took out of it, as the world has it now.
func Restore(c reports.Case, whole model.World) (*reports.Case, error) {
	r := &restorer{}
	for _, source := range c.Secrets {
		value, err := lookUp(source, whole)
		if err != nil {
			return nil, err
		}
		r.values = append(r.values, value)
	}
	c.Given, c.Schedule, c.Input, c.Secrets = slices.Clone(c.Given), slices.Clone(c.Schedule), r.inJSON(c.Input), nil
	for i := range c.Given {
		c.Given[i] = r.inJSON(c.Given[i])
	}
	for i := range c.Schedule {
		gap, move := &c.Schedule[i].Gap, &c.Schedule[i].Move
		for _, text := range []*string{&gap.Object.Name, &gap.Selector, &move.Target.Name, &move.Path} {
			*text = r.inText(*text)
		}
		move.Value = r.inJSON(move.Value)
	}
	return &c, r.err
}

func lookUp(source reports.SecretSource, whole model.World) (any, error) {
	value, owner := decodeJSON(whole.Input), "its Input"
	if source.Object != (kube.Ref{}) {
		i := slices.IndexFunc(whole.Given, func(o *kube.Object) bool { return kube.RefOf(o) == source.Object })
		if i < 0 {
			return nil, fmt.Errorf("the scenario has no %s", source.Object)
		}
		value, owner = whole.Given[i].Object, source.Object.String()
	}
	name := strings.Join(source.Path, ".")
	for _, key := range source.Path {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		value = fields[key]
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		}
	}
	if value == nil {
		return nil, fmt.Errorf("the scenario has no %s in %s", name, owner)
	}
	text, isText := value.(string)
	if source.Decoded {
		text, isText = fromBase64(value)
	}
	switch {
	case !source.Decoded && !source.Escaped:
		return value, nil
	case !isText:
		return nil, fmt.Errorf("in the scenario, %s in %s is no longer the text that it was", name, owner)
	case source.Escaped:
		return escaped(text), nil
	}
	return text, nil
}

type restorer struct {
	values []any
	err    error
}

func (r *restorer) valueOf(match string) any {
	n, _ := strconv.Atoi(placeholder.FindStringSubmatch(match)[1])
	if n < 1 || n > len(r.values) {
		r.err = fmt.Errorf(`its "secrets" do not say where %s is`, match)
		return match
	}
	return r.values[n-1]
}

func (r *restorer) inText(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string { return fmt.Sprint(r.valueOf(match)) })
}

func (r *restorer) inJSON(data json.RawMessage) json.RawMessage {
	if !placeholder.Match(data) {
		return data
	}
	return kube.JSON(r.inValue(decodeJSON(data)))
}

func (r *restorer) inValue(value any) any {
	switch node := value.(type) {
	case string:
		if node != "" && placeholder.FindString(node) == node {
			return r.valueOf(node)
		}
		return r.inText(node)
	case []any:
		for i, item := range node {
			node[i] = r.inValue(item)
		}
	case map[string]any:
		restored := make(map[string]any, len(node))
		for key, field := range node {
			restored[r.inText(key)] = r.inValue(field)
		}
		return restored
	}
	return value
}
