package gate

import (
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// ServeWebhooks says where the session's webhooks can be called from now on.
func (s *Session) ServeWebhooks(handler http.Handler) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	s.webhooks = handler
	s.run.clock.Signal()
}

// Webhooks returns that handler if it serves the request, or nil.
func (s *Session) Webhooks(request *http.Request) http.Handler {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	if mux, known := s.webhooks.(*http.ServeMux); known {
		if _, pattern := mux.Handler(request); pattern == "" {
			return nil
		}
	}
	return s.webhooks
}

// Register notes the path of a webhook of the session's.
func (s *Session) Register(path string) { note(s, &s.run.history.Registered, path) }

// Dialled notes an address outside the cluster that the session tried to reach.
func (s *Session) Dialled(address string) { note(s, &s.run.history.Dialled, address) }

// Handles notes a kind for whose events the session has a handler.
func (s *Session) Handles(kind schema.GroupKind) { note(s, &s.run.history.Handled, kind) }

// Lacks notes a kind that the session wants to watch, and the server does not have.
func (s *Session) Lacks(kind schema.GroupVersionKind) { note(s, &s.run.history.Unserved, kind) }

func note[T comparable](s *Session, list *[]T, item T) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	if !s.closed && !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// Needs notes a call that is no step, for the sake of RBAC.
func (s *Session) Needs(permission model.Permission) {
	h := s.run.history
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	known := func(call model.Call) bool {
		return call.Needs.String() == permission.String() && call.Needs.Namespace == permission.Namespace
	}
	if !s.closed && s.Actor == terms.Subject && permission.Verb != "" && !slices.ContainsFunc(h.Unrecorded, known) {
		h.Unrecorded = append(h.Unrecorded, model.Call{Gap: model.Gap{Subject: s.Name}, Actor: s.Actor, Needs: permission})
	}
}

// webhooksUp reports whether a write would meet the webhooks as usual, and so whether a remembered answer will do.
func (r *Run) webhooksUp() bool {
	if !r.Webhooks {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.sessions, func(s *Session) bool { return !s.closed && s.webhooks != nil })
}

// Interrupt lets further calls be served inside the one that is being served, as a webhook needs. It reports whether there is one.
func (r *Run) Interrupt(meanwhile func()) bool {
	if !r.inCall.Load() {
		return false
	}
	r.serving.Unlock()
	defer r.serving.Lock()
	meanwhile()
	return true
}
