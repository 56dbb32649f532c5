package manifest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/racer/racer/internal/input/manifest"
)

// largeFiles returns files that are nearly all one list or map of n parts.
func largeFiles(n int) map[string]string {
	entries := func(format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	return map[string]string{
		"YAML values":  "a: [" + strings.Repeat("1,", n) + "1]",
		"JSON values":  `{"a": [` + strings.Repeat("1,", n) + "1]}",
		"keys":         configMap("a") + "data:\n" + entries("  k%d: v\n"),
		"wrong keys":   configMap("a") + "data:\n" + entries("  k%d: v\n") + "  z: 1\n",
		"unknown keys": configMap("a") + entries("k%d: v\n"),
		"labels":       configMap("a") + "  labels:\n" + entries("    k%d: v\n"),
		"custom keys":  sample("widgets.yaml") + "---\n" + widget + "spec:\n" + entries("  k%d: v\n"),
		"custom map":   mapCRD + entries("  k%d: v\n"),
		"wrong map":    mapCRD + entries("  k%d: 1\n"),
	}
}

const mapCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bags.example.com}
spec:
  group: example.com
  names: {kind: Bag, plural: bags}
  scope: Cluster
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, additionalProperties: {type: string}}}}}}
---
apiVersion: example.com/v1
kind: Bag
metadata: {name: a}
spec:
`

// read goes as far as the file lets it. Several of the large files are wrong on purpose.
func read(text string) {
	if objects, err := manifest.Parse("large.yaml", []byte(text)); err == nil {
		_ = manifest.Validate(objects, nil, nil)
	}
}

func TestMemoryGrowsWithTheSizeOfAFile(t *testing.T) {
	allocated := func(text string) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		read(text)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	const n = 2000
	small, large := largeFiles(n), largeFiles(8*n)
	for name := range small {
		read(small[name])
		if ratio := allocated(large[name]) / allocated(small[name]); ratio > 12 {
			t.Errorf("%s: 8 times the parts take %.1f times the memory", name, ratio)
		}
	}
	if each := allocated(large["YAML values"]) / (8 * n); each > 300 {
		t.Errorf("a value takes %.0f bytes, which is more than one tree needs", each)
	}
}

func TestTheCheckOfAMapEndsOnceItHasShownEnough(t *testing.T) {
	wantError(t, manifest.Validate(parse(t, largeFiles(1000)["wrong map"]), nil, nil), "must be of type string", "and at least 80 more")
}

// BenchmarkLargeFiles reports bytes a second, which should be alike at both sizes.
func BenchmarkLargeFiles(b *testing.B) {
	for _, n := range []int{20_000, 200_000} {
		for name, text := range largeFiles(n) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					read(text)
				}
			})
		}
	}
}
