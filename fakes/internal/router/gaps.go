package router

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/transport"

	"github.com/racer/racer/fakes/internal/served"
)

// gaps collects what a server was asked for and does not do.
type gaps struct {
	mu        sync.Mutex
	sentences map[string]bool
	// watched asks again for the gap of each resource that has had a watch, since a later write may open it.
	watched map[*served.Resource]func() string
}

func (g *gaps) note(sentence string) {
	if sentence == "" {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sentences == nil {
		g.sentences = map[string]bool{}
	}
	g.sentences[sentence] = true
}

func (g *gaps) watch(resource *served.Resource, gap func() string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.watched == nil {
		g.watched = map[*served.Resource]func() string{}
	}
	g.watched[resource] = gap
}

func (g *gaps) noteWatched() {
	g.mu.Lock()
	watched := maps.Clone(g.watched)
	g.mu.Unlock()
	for _, gap := range watched {
		g.note(gap())
	}
}

func (g *gaps) resetTo(sentences []string) {
	g.mu.Lock()
	g.sentences, g.watched = nil, nil
	g.mu.Unlock()
	for _, sentence := range sentences {
		g.note(sentence)
	}
}

// Unsupported returns the gaps met on the way to the present state, sorted.
func (r *Router) Unsupported() []string {
	r.gaps.mu.Lock()
	defer r.gaps.mu.Unlock()
	return slices.Sorted(maps.Keys(r.gaps.sentences))
}

func (r *Router) noteImpersonation(req *http.Request) {
	if name := req.Header.Get(transport.ImpersonateUserHeader); name != "" {
		r.gaps.note(fmt.Sprintf("The fake has no RBAC, so it allows every request made as %q.", name))
	}
}

// noteAbsent covers the resources that a real server has and the fake does not.
func (r *Router) noteAbsent(resource schema.GroupVersionResource) {
	if resource.Group == "" && (resource.Resource == "bindings" || resource.Resource == "componentstatuses") {
		r.gaps.note(fmt.Sprintf("The fake does not serve %s.", resource.Resource))
	}
}
