package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// Service is state beyond the cluster, such as a cloud's, as one run has it. Its calls are raced like those
// of the API: each is a gap, and can fail or lose its reply. What it holds survives a crash of the subject,
// and is judged like an object, so what is leaked, made twice or lost is a finding.
type Service struct {
	ctx  context.Context
	name string
}

// Outside returns the service of that name, for a mock to keep its state in. Each run begins with what
// the scenario's Setup has put there. The context names the run: it must be the one that racer gave the
// subject, a step, a move or a hook, or derive from that.
func Outside(ctx context.Context, name string) *Service { return &Service{ctx, name} }

// Put stores a value, which is anything that JSON can hold.
func (s *Service) Put(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("the value of %s %s: %w", s.name, name, err)
	}
	return s.call(&gate.Outside{Verb: terms.Put, Name: name, Value: data})
}

// Get decodes a value. If there is none, apierrors.IsNotFound holds for the error.
func (s *Service) Get(name string, into any) error {
	call := &gate.Outside{Verb: terms.Get, Name: name}
	if err := s.call(call); err != nil {
		return err
	}
	return json.Unmarshal(call.Value, into)
}

// Delete removes a value. It is no error if there is none.
func (s *Service) Delete(name string) error {
	return s.call(&gate.Outside{Verb: terms.Delete, Name: name})
}

// List returns the names of all values, in order.
func (s *Service) List() ([]string, error) {
	call := &gate.Outside{Verb: terms.List}
	err := s.call(call)
	return call.Names, err
}

func (s *Service) call(call *gate.Outside) error {
	if s.name == "" || call.Name == "" && call.Verb != terms.List {
		return errors.New("a service outside the cluster needs a name, and so does each of its values")
	}
	call.Service = s.name
	return call.Call(s.ctx)
}

// Outside returns the values that the run left in a service, by name.
func (r *Run) Outside(service string) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, ref := range r.history.Existing(func(ref kube.Ref) bool { return kube.IsOutside(ref) && ref.Kind == service }) {
		o := r.history.Current(ref)
		values[o.GetName()] = kube.JSON(o.Object["value"])
	}
	return values
}
