package kubeversion

import (
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// lastWithBetasOn is the last minor release whose new beta versions were served by default.
const lastWithBetasOn = 23

// dated is a Go type of a version that is not stable.
type dated interface {
	APILifecycleIntroduced() (major, minor int)
	APILifecycleRemoved() (major, minor int)
}

// life holds the first minor release that served a version, and the first that did not.
type life struct{ first, end int }

var removed = sync.OnceValue(func() map[schema.GroupVersionKind]life {
	lives, mature := map[schema.GroupVersionKind]life{}, MostMatureVersions()
	for kind, goType := range builtinTypes {
		// A kind that is still on its way to v1 has a date too, which Kubernetes keeps putting off.
		if d, ok := reflect.New(goType).Interface().(dated); ok && strings.Contains(kind.Version, "beta") && mature[kind.GroupKind()] != kind.Version {
			_, first := d.APILifecycleIntroduced()
			if _, end := d.APILifecycleRemoved(); end <= int(release.Minor()) {
				lives[kind] = life{first, end}
			}
		}
	}
	return lives
})

// IsRemoved reports whether that is a beta version which has given way to another of its group, and which this release does not serve.
func IsRemoved(kind schema.GroupVersionKind) bool {
	_, is := removed()[kind]
	return is
}

// RemovedSince returns those of them that Kubernetes 1.minor served.
func RemovedSince(minor int) (kinds []schema.GroupVersionKind) {
	for kind, l := range removed() {
		if l.first <= min(minor, lastWithBetasOn) && minor < l.end {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// TypeOf returns the Go type of a built-in kind, or nil.
func TypeOf(kind schema.GroupVersionKind) reflect.Type { return builtinTypes[kind] }
