package harness

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/model"
)

// Env is the cluster as a subject, a move or a hook sees it. All its clients go through racer.
type Env struct {
	// Client is what a manager's GetClient gives: with stale reads on, its reads may lag.
	Client client.WithWatch
	// APIReader never lags.
	APIReader client.Reader
	Dynamic   dynamic.Interface
	Clientset kubernetes.Interface
	// Config makes further clients. It has no address: its Transport is the only way in.
	Config *rest.Config
	Scheme *runtime.Scheme
	// Recorder and Events discard what they are given.
	Recorder record.EventRecorder
	Events   events.EventRecorder

	access model.Access
}

// Input decodes the input of the world being run.
func (e *Env) Input(into any) error { return decodeInput(e.access.Input(), into) }

func decodeInput(input json.RawMessage, into any) error {
	if len(input) == 0 {
		return errors.New("the scenario has no Input")
	}
	return json.Unmarshal(input, into)
}

// Record keeps lines, such as what the subject says it did, for checks and for the trace.
func (e *Env) Record(lines ...string) {
	for _, line := range lines {
		e.access.Record(line)
	}
}

// As returns the same cluster for a named user. Only envtest has the RBAC and
// admission that tell users apart; the group "system:masters" may do anything that RBAC decides.
func (e *Env) As(user string, groups ...string) *Env {
	env, err := newEnv(e.access, rest.ImpersonationConfig{UserName: user, Groups: groups})
	if err != nil {
		// Only the user name differs from a configuration that has worked.
		panic(fmt.Errorf("acting as %q: %w", user, err))
	}
	return env
}

// newEnv returns an Env that its user may change.
func newEnv(access model.Access, as rest.ImpersonationConfig) (*Env, error) {
	clients, err := access.Clients(as)
	if err != nil {
		return nil, err
	}
	return &Env{
		Client: clients.Cached, APIReader: clients.Live, Dynamic: clients.Dynamic, Clientset: clients.Clientset,
		Config: rest.CopyConfig(clients.Config), Scheme: clients.Live.Scheme(),
		Recorder: &record.FakeRecorder{}, Events: &events.FakeRecorder{}, access: access,
	}, nil
}
