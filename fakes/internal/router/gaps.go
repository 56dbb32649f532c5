package router

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/transport"

	"github.com/racer/racer/fakes/internal/builtin"
	"github.com/racer/racer/fakes/internal/served"
)

// ignored are the kinds that the fake stores but that only a real server acts on.
var ignored = []ignoredKind{
	{builtin.Prefix("validatingadmissionpolicies"), "enforce the ValidatingAdmissionPolicy"},
	{builtin.Prefix("validatingadmissionpolicybindings"), "enforce the ValidatingAdmissionPolicyBinding"},
	{builtin.Prefix("mutatingadmissionpolicies"), "apply the MutatingAdmissionPolicy"},
	{builtin.Prefix("mutatingadmissionpolicybindings"), "apply the MutatingAdmissionPolicyBinding"},
	{builtin.Prefix("validatingwebhookconfigurations"), "call the webhooks of the ValidatingWebhookConfiguration"},
	{builtin.Prefix("mutatingwebhookconfigurations"), "call the webhooks of the MutatingWebhookConfiguration"},
	{builtin.Prefix("resourcequotas"), "enforce the ResourceQuota"},
	{builtin.Prefix("limitranges"), "enforce the LimitRange"},
	{builtin.Prefix("apiregistration.k8s.io/apiservices"), "route requests to the APIService"},
}

type ignoredKind struct{ prefix, omission string }

// gaps collects what a server was asked for and does not do.
type gaps struct {
	mu        sync.Mutex
	sentences map[string]bool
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

func (g *gaps) resetTo(sentences []string) {
	g.mu.Lock()
	g.sentences = nil
	g.mu.Unlock()
	for _, sentence := range sentences {
		g.note(sentence)
	}
}

// Unsupported returns the gaps met since the last restore, sorted.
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

// noteIgnored runs after each write, so that an object counts even if it is deleted again.
func (r *Router) noteIgnored(resource *served.Resource) {
	if slices.ContainsFunc(ignored, func(kind ignoredKind) bool { return kind.prefix == resource.Prefix }) {
		r.noteStored()
	}
}

func (r *Router) noteStored() {
	for _, sentence := range r.storedGaps() {
		r.gaps.note(sentence)
	}
}

func (r *Router) storedGaps() []string {
	var sentences []string
	for _, kind := range ignored {
		for _, entry := range r.store.List(kind.prefix) {
			sentences = append(sentences, fmt.Sprintf("The fake does not %s %s.", kind.omission, entry.Name(kind.prefix)))
		}
	}
	for _, name := range r.catalog.Load().crds.WithWebhook {
		sentences = append(sentences, fmt.Sprintf("The fake does not call the conversion webhook of %s; it only rewrites apiVersion.", name))
	}
	return sentences
}
