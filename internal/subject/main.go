package subject

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	_ "unsafe" // For go:linkname.

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
)

// Process is one call of a project's main, which takes the whole process for its own.
type Process struct {
	// Context ends when it is to stop, as on a signal.
	Context context.Context
	clients *model.Clients
	access  model.Access
	exited  chan error
	said    sync.Map
}

var current atomic.Pointer[Process]

// Current returns the call of main that began last, or nil.
func Current() *Process { return current.Load() }

// Main returns the code that runs a project's main. It changes the process for good, so that has to be a worker.
func Main(main func(), args, env []string) (model.Code, error) {
	if err := takeOverProcess(); err != nil {
		return nil, err
	}
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); name != clientcmd.RecommendedConfigPathEnvVar {
			if err := os.Setenv(name, value); err != nil {
				return nil, fmt.Errorf("the variable %q: %w", name, err)
			}
		}
	}
	reset := globalsAsNow()
	return func(ctx context.Context, access model.Access) error {
		clients, err := access.Clients(rest.ImpersonationConfig{})
		if err != nil {
			return err
		}
		session := gate.SessionOf(ctx)
		session.Announce(gate.Traits{Resident: true})
		p := &Process{Context: logr.NewContext(ctx, logr.Discard()), clients: clients, access: access, exited: make(chan error, 1)}
		reset()
		os.Args = append([]string{"manager"}, args...)
		current.Store(p)
		go func() {
			p.end(Shielded(func() error {
				main()
				return errors.New("main returned")
			}))
		}()
		select {
		case err = <-p.exited:
			return err
		case <-ctx.Done():
			return nil
		}
	}, nil
}

func (p *Process) end(err error) {
	select {
	case p.exited <- err:
	default:
	}
}

// Exit ends the call of main, and the calling goroutine.
func (p *Process) Exit(status int) {
	p.end(fmt.Errorf("main exited with status %d", status))
	runtime.Goexit()
}

// Log adds a line to its output, once: a controller says the same at each retry.
func (p *Process) Log(line string) {
	if _, said := p.said.LoadOrStore(line, true); !said {
		p.access.Record(line)
	}
}

// Session is that of its calls.
func (p *Process) Session() *gate.Session { return gate.SessionOf(p.Context) }

// NewManager stands in for manager.New.
func (p *Process) NewManager(config *rest.Config, options manager.Options) (manager.Manager, error) {
	if config == nil {
		return nil, errors.New("must specify Config")
	}
	mgr, err := newManager(p.Context, p.clients, config.UserAgent, options)
	return &mainsManager{Manager: mgr, process: p}, err
}

type mainsManager struct {
	manager.Manager
	process *Process
	started atomic.Bool
}

// moment of virtual time passes only once all other goroutines wait.
const moment = time.Millisecond

// Add holds back a controller that comes late, as after a wait for certificates, until it has all its watches.
// It would otherwise poll its first cache with a lock that its builder wants, and virtual time would stop.
func (m *mainsManager) Add(runnable manager.Runnable) error {
	if !m.started.Load() || !isController(runnable) {
		return m.Manager.Add(runnable)
	}
	time.AfterFunc(moment, func() {
		if err := m.Manager.Add(runnable); err != nil && m.process.Context.Err() == nil {
			m.process.end(err)
		}
	})
	return nil
}

// Start stops with the run, and then keeps main from going on, since that may end the process.
func (m *mainsManager) Start(ctx context.Context) error {
	// Controllers may be set up on another goroutine.
	time.Sleep(moment)
	m.started.Store(true)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.process.Context, cancel)()
	err := m.Manager.Start(ctx)
	if m.process.Context.Err() != nil {
		runtime.Goexit()
	}
	return err
}

// controllerNames has those that are taken. No option of a manager's spares a controller that is made without one.
//
//go:linkname controllerNames sigs.k8s.io/controller-runtime/pkg/controller.usedNames
var controllerNames sets.Set[string]

// globalsAsNow returns what undoes the registrations of one call of main, which a second would repeat.
func globalsAsNow() (reset func()) {
	flags, pflags := flag.CommandLine, pflag.CommandLine
	return func() {
		flag.CommandLine, pflag.CommandLine = flag.NewFlagSet("manager", flag.ExitOnError), pflag.NewFlagSet("manager", pflag.ExitOnError)
		flags.VisitAll(func(f *flag.Flag) { flag.Var(f.Value, f.Name, f.Usage) })
		pflag.CommandLine.AddFlagSet(pflags)
		registry := prometheus.NewRegistry()
		metrics.Registry, prometheus.DefaultRegisterer, prometheus.DefaultGatherer = prometheus.NewRegistry(), registry, registry
		http.DefaultServeMux = http.NewServeMux()
		clear(controllerNames)
	}
}

// authProvider is the name under which racer takes over each client that is made from the kubeconfig, whatever has loaded that.
const authProvider = "racer"

var takeOverProcess = sync.OnceValue(func() error {
	ctrl.NewManager = func(config *rest.Config, options manager.Options) (manager.Manager, error) {
		return Current().NewManager(config, options)
	}
	ctrl.SetupSignalHandler = func() context.Context { return Current().Context }
	ctrl.SetLogger = func(logr.Logger) {}
	log.SetLogger(logr.New(errorLog{}))
	klog.SetLogger(logr.New(errorLog{}))
	klog.OsExit = func(status int) { Current().Exit(status) }

	folder, err := os.MkdirTemp("", "racer-")
	if err != nil {
		return err
	}
	kubeconfig := filepath.Join(folder, "kubeconfig")
	return cmp.Or(
		rest.RegisterAuthProviderPlugin(authProvider, func(string, map[string]string, rest.AuthProviderConfigPersister) (rest.AuthProvider, error) {
			return toGate{Current().Session()}, nil
		}),
		clientcmd.WriteToFile(clientcmdapi.Config{
			// Only a secure server gets the user's settings.
			Clusters:       map[string]*clientcmdapi.Cluster{authProvider: {Server: strings.Replace(kube.Host, "http:", "https:", 1)}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{authProvider: {AuthProvider: &clientcmdapi.AuthProviderConfig{Name: authProvider}}},
			Contexts:       map[string]*clientcmdapi.Context{authProvider: {Cluster: authProvider, AuthInfo: authProvider}},
			CurrentContext: authProvider,
		}, kubeconfig),
		os.Setenv(clientcmd.RecommendedConfigPathEnvVar, kubeconfig),
	)
})

type toGate struct{ session *gate.Session }

func (t toGate) WrapTransport(http.RoundTripper) http.RoundTripper { return t.session.Transport(false) }
func (toGate) Login() error                                        { return nil }

// errorLog keeps the errors that main logs, which say why it exits.
type errorLog struct{ log.NullLogSink }

func (l errorLog) WithName(string) logr.LogSink   { return l }
func (l errorLog) WithValues(...any) logr.LogSink { return l }

func (errorLog) Error(err error, message string, _ ...any) {
	if p := Current(); p != nil && p.Context.Err() == nil {
		p.Log(strings.TrimSuffix(fmt.Sprint(strings.TrimSpace(message), ": ", err), ": <nil>"))
	}
}
