package subject

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/racer/racer/internal/kubeversion"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
)

// Manager returns the code that runs a real manager until its context ends. configure may be nil.
func Manager(register func(manager.Manager) error, configure func(*manager.Options)) model.Code {
	return func(ctx context.Context, access model.Access) error {
		clients, err := access.Clients(rest.ImpersonationConfig{})
		if err != nil {
			return err
		}
		gate.SessionOf(ctx).Announce(gate.Traits{Resident: true})
		options := manager.Options{Scheme: clients.Live.Scheme()}
		if configure != nil {
			configure(&options)
		}
		mgr, err := newManager(ctx, clients, clients.Config.UserAgent, options)
		if err != nil {
			return err
		}
		if err := register(mgr); err != nil {
			return err
		}
		return mgr.Start(logr.NewContext(ctx, logr.Discard()))
	}
}

// newManager returns one whose calls all belong to the context's session.
func newManager(ctx context.Context, clients *model.Clients, userAgent string, options manager.Options) (manager.Manager, error) {
	session, config := gate.SessionOf(ctx), rest.CopyConfig(clients.Config)
	config.Transport, config.UserAgent = session.Transport(false), userAgent
	confine(ctx, &options, &missMapper{RESTMapper: clients.Live.RESTMapper(), session: session, own: sync.OnceValues(func() (meta.RESTMapper, error) {
		return apiutil.NewDynamicRESTMapper(config, &http.Client{Transport: config.Transport})
	})})
	options.Logger, options.Controller.Logger = silent, silent
	options.Cache.HTTPClient = &http.Client{Transport: session.Transport(true)}
	options.NewCache = scheduled(session, options.NewCache)
	mgr, err := manager.New(config, options)
	return observedManager{mgr, session}, err
}

// confine overrides whatever would open a port, reach another server, or outlive the run.
func confine(ctx context.Context, o *manager.Options, mapper meta.RESTMapper) {
	o.LeaderElection, o.LeaderElectionConfig, o.LeaderElectionResourceLockInterface = false, nil, nil
	o.Metrics, o.HealthProbeBindAddress, o.PprofBindAddress = metricsserver.Options{BindAddress: "0"}, "", ""
	o.WebhookServer = &webhookServer{mux: http.NewServeMux(), session: gate.SessionOf(ctx)}
	o.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil }
	o.Client = kubeversion.WithoutLog(o.Client)
	o.Client.HTTPClient = nil
	// Each run registers the same controllers again, and a panic must not end the process.
	o.Controller.SkipNameValidation, o.Controller.RecoverPanic = new(true), new(true)
	o.GracefulShutdownTimeout = new(time.Second)
	base, session := o.BaseContext, gate.SessionOf(ctx)
	o.BaseContext = func() context.Context {
		values := context.WithoutCancel(ctx)
		if base != nil {
			values = session.Into(context.WithoutCancel(base()))
		}
		return logr.NewContext(values, logr.Discard())
	}
	// The default resync is no excuse for a missed event. None at all would stop virtual time.
	if period := o.Cache.SyncPeriod; period == nil || *period == 10*time.Hour {
		o.Cache.SyncPeriod = new(365 * 24 * time.Hour)
	}
	if o.NewCache == nil {
		o.NewCache = cache.New
	}
}

// webhookServer is called in the process, and opens no port.
type webhookServer struct {
	mux     *http.ServeMux
	session *gate.Session
}

func (s *webhookServer) Register(path string, hook http.Handler) {
	s.mux.Handle(path, hook)
	s.session.Register(path)
}

func (s *webhookServer) Start(ctx context.Context) error {
	s.session.ServeWebhooks(s.mux)
	<-ctx.Done()
	return nil
}

func (s *webhookServer) WebhookMux() *http.ServeMux      { return s.mux }
func (s *webhookServer) NeedLeaderElection() bool        { return false }
func (s *webhookServer) StartedChecker() healthz.Checker { return healthz.Ping }

// A controller that recovers from a panic tells its session. This is the only hook that has the stack.
func init() {
	handlers := utilruntime.PanicHandlers
	utilruntime.PanicHandlers = []func(context.Context, any){func(ctx context.Context, value any) {
		if session := gate.SessionOf(ctx); session != nil {
			session.Panic(recovered(value))
			return
		}
		for _, handle := range handlers {
			handle(ctx, value)
		}
	}}
}

// silent is not logr.Discard, whose nil sink a manager takes for no choice at all.
var silent = logr.New(log.NullLogSink{})
