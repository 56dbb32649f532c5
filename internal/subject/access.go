package subject

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/kubeversion"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
)

// Caching says what stands behind an actor's cached client.
type Caching int

// The kinds of caching.
const (
	// NoCache sends every read to the server. Field indexes work all the same.
	NoCache Caching = iota
	// Lenient is a cache that leaves to the server what it cannot answer.
	Lenient
	// Strict is a manager's cache, which refuses that.
	Strict
)

// Access implements model.Access. It builds its clients once for each user, since that costs more than a run.
type Access struct {
	*gate.Entrance
	Scenario *model.Scenario
	Caching  Caching
	// Manager is the field manager of writes that name none.
	Manager string
	// World returns the input of the world being run.
	World func() json.RawMessage

	mu     sync.Mutex
	mapper meta.RESTMapper
	byUser map[string]*model.Clients
}

// Input implements model.Access.
func (a *Access) Input() json.RawMessage { return a.World() }

// Clients implements model.Access.
func (a *Access) Clients(as rest.ImpersonationConfig) (*model.Clients, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	user := strings.Join(append([]string{as.UserName}, as.Groups...), "\n")
	if a.byUser[user] == nil {
		built, err := a.build(as)
		if err != nil {
			return nil, err
		}
		if a.byUser == nil {
			a.byUser = map[string]*model.Clients{}
		}
		a.byUser[user] = built
	}
	return a.byUser[user], nil
}

func (a *Access) build(as rest.ImpersonationConfig) (*model.Clients, error) {
	config := &rest.Config{
		Host: kube.Host, Transport: a.Entrance, Impersonate: as,
		QPS: -1, UserAgent: a.Manager, WarningHandlerWithContext: rest.NoWarnings{},
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	web := &http.Client{Transport: transport}
	if a.mapper == nil {
		a.mapper, err = apiutil.NewDynamicRESTMapper(config, web)
		if err != nil {
			return nil, err
		}
	}
	clients := &model.Clients{Config: config}
	if clients.Live, err = kubeversion.NewClient(config, client.Options{HTTPClient: web, Scheme: a.Scenario.Scheme, Mapper: a.mapper}); err != nil {
		return nil, err
	}
	cached := &cachedClient{WithWatch: clients.Live, access: a, impersonates: as.UserName != ""}
	cached.decoded.Bytes, clients.Cached = decodedBytes, cached
	if clients.Dynamic, err = dynamic.NewForConfigAndClient(config, web); err != nil {
		return nil, err
	}
	clients.Clientset, err = kubernetes.NewForConfigAndClient(config, web)
	return clients, err
}
