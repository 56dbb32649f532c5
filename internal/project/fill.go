package project

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
)

// fillScaffold gives an object with an empty spec what its schema demands, and reports whether it was one.
func fillScaffold(object map[string]any, root *structure) bool {
	spec, declared := root.Properties["spec"]
	if fields, isMap := object["spec"].(map[string]any); !declared || len(fields) > 0 || !isMap && object["spec"] != nil {
		return false
	}
	object["spec"] = fill("spec", &spec)
	return true
}

func fill(name string, s *structure) any {
	bounds := cmp.Or(s.ValueValidation, &structuralschema.ValueValidation{})
	switch {
	case s.Default.Object != nil:
		return runtime.DeepCopyJSONValue(s.Default.Object)
	case len(bounds.Enum) > 0:
		return runtime.DeepCopyJSONValue(bounds.Enum[0].Object)
	case s.Type == "boolean":
		return false
	case s.Type == "integer", s.Type == "number", s.XIntOrString:
		return fillNumber(name, bounds)
	case s.Type == "string":
		return fillString(name, bounds)
	case s.Type == "array" && s.Items != nil:
		const most = 100
		items := make([]any, min(max(*cmp.Or(bounds.MinItems, new(int64(0))), 1), most))
		for i := range items {
			items[i] = fill(name, s.Items)
		}
		return items
	}
	fields := map[string]any{}
	for key, property := range s.Properties {
		// The schema of a pod template leaves optional what a pod must have.
		forPod := name == "containers" && key == "image" || (key == "spec" || key == "template") && leadsToContainers(&property)
		if slices.Contains(bounds.Required, key) || forPod {
			fields[key] = fill(key, &property)
		}
	}
	return fields
}

func leadsToContainers(s *structure) bool {
	if len(s.Properties) == 0 {
		return false
	}
	return child(s, "containers").Type == "array" || leadsToContainers(child(s, "spec")) || leadsToContainers(child(s, "template"))
}

func fillNumber(name string, bounds *structuralschema.ValueValidation) any {
	n := 1.0
	if strings.HasSuffix(strings.ToLower(name), "port") {
		n = 8080
	}
	if most := bounds.Maximum; most != nil && n >= *most {
		if n = math.Floor(*most); bounds.ExclusiveMaximum && n == *most {
			n--
		}
	}
	if least := bounds.Minimum; least != nil && n <= *least {
		if n = math.Ceil(*least); bounds.ExclusiveMinimum && n == *least {
			n++
		}
	}
	if step := bounds.MultipleOf; step != nil && *step >= 1 {
		n = math.Ceil(n / *step) * *step
	}
	return int64(n)
}

// texts are tried in turn against a string's pattern, format and lengths.
var texts = []string{
	"sample", "1", "1Gi", "1m", "1.0.0", "v1.0.0", "example.com", "https://example.com", "sample@example.com", "/sample", "example.com/sample:1",
	"192.0.2.1", "192.0.2.0/24", "2030-01-01", "2030-01-01T00:00:00Z", "0 * * * *", "c2FtcGxl", "SAMPLE", "Sample", "00000000-0000-4000-8000-000000000000",
}

// textsByName are what a field of such a name is likely to be parsed as.
var textsByName = map[string]string{"schedule": "0 * * * *", "image": "busybox", "url": "https://example.com", "interval": "1m", "timeout": "1m", "duration": "1m"}

func fillString(name string, bounds *structuralschema.ValueValidation) string {
	const longest = 1000
	least, most := *cmp.Or(bounds.MinLength, new(int64(0))), *cmp.Or(bounds.MaxLength, new(int64(longest)))
	pattern, err := regexp.Compile(bounds.Pattern)
	for _, text := range slices.Concat([]string{cmp.Or(textsByName[name], texts[0])}, texts, []string{strings.Repeat("a", int(min(max(least, 1), longest)))}) {
		formatted := !strfmt.Default.ContainsName(bounds.Format) || strfmt.Default.Validates(bounds.Format, text)
		if n := int64(len(text)); err == nil && pattern.MatchString(text) && formatted && least <= n && n <= most {
			return text
		}
	}
	return texts[0]
}
