package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/kubeversion"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/reports"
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

	maker *envMaker
}

// Input decodes the input of the world being run.
func (e *Env) Input(into any) error { return decodeInput(e.maker.seat.Input(), into) }

func decodeInput(input json.RawMessage, into any) error {
	if len(input) == 0 {
		return errors.New("the scenario has no Input")
	}
	return json.Unmarshal(input, into)
}

// Record keeps lines, such as what the subject says it did, for checks and for the trace.
func (e *Env) Record(lines ...string) {
	for _, line := range lines {
		e.maker.seat.Record(line)
	}
}

// As returns the same cluster for a named user. Only envtest has the RBAC and
// admission that tell users apart; the group "system:masters" may do anything that RBAC decides.
func (e *Env) As(user string, groups ...string) *Env {
	env, err := e.maker.env(rest.ImpersonationConfig{UserName: user, Groups: groups})
	if err != nil {
		// Only the user name differs from a configuration that has worked.
		panic(fmt.Errorf("acting as %q: %w", user, err))
	}
	return env
}

// envMaker builds one actor's clients once for each user, since that costs more than a run.
type envMaker struct {
	seat    runner.Seat
	actor   reports.Actor
	scheme  *runtime.Scheme
	indexes []Index

	mu     sync.Mutex
	mapper meta.RESTMapper
	byUser map[string]*Env
}

// env returns a copy, which its user may change.
func (m *envMaker) env(as rest.ImpersonationConfig) (*Env, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := as.UserName
	for _, group := range as.Groups {
		key += "\n" + group
	}
	if m.byUser[key] == nil {
		built, err := m.build(as)
		if err != nil {
			return nil, err
		}
		if m.byUser == nil {
			m.byUser = map[string]*Env{}
		}
		m.byUser[key] = built
	}
	env := *m.byUser[key]
	env.Config = rest.CopyConfig(env.Config)
	return &env, nil
}

func (m *envMaker) build(as rest.ImpersonationConfig) (*Env, error) {
	config := &rest.Config{
		Host: kube.Host, Transport: m.seat.Transport(m.actor), Impersonate: as,
		QPS: -1, UserAgent: m.fieldManager(), WarningHandlerWithContext: rest.NoWarnings{},
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	web := &http.Client{Transport: transport}
	if m.mapper == nil {
		if m.mapper, err = apiutil.NewDynamicRESTMapper(config, web); err != nil {
			return nil, err
		}
	}
	live, err := kubeversion.NewClient(config, client.Options{HTTPClient: web, Scheme: m.scheme, Mapper: m.mapper})
	if err != nil {
		return nil, err
	}
	env := &Env{
		Client: &cachedClient{WithWatch: live, indexes: m.indexes}, APIReader: live, Config: config, Scheme: m.scheme,
		Recorder: &record.FakeRecorder{}, Events: &events.FakeRecorder{}, maker: m,
	}
	if env.Dynamic, err = dynamic.NewForConfigAndClient(config, web); err != nil {
		return nil, err
	}
	env.Clientset, err = kubernetes.NewForConfigAndClient(config, web)
	return env, err
}

// fieldManager is the manager of writes that name none. A set-up is the subject's earlier self.
func (m *envMaker) fieldManager() string {
	if m.actor == reports.Rival {
		return string(reports.Rival)
	}
	return string(reports.Subject)
}
