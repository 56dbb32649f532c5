// Package controlplane runs a real etcd and kube-apiserver on loopback, and
// resets them between runs by writing straight to etcd.
//
// It talks only to servers that it started: no kubeconfig and no variable that
// names a cluster is ever read. The servers and their files end with the
// process, however that ends, and a Ctrl-C at the terminal does not reach them.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/racer/racer/internal/watchdog"
)

// limit bounds every wait for a server. It is long because test machines are busy.
const limit = 2 * time.Minute

var errStopped = errors.New("the control plane has been stopped")

// A Plane is a running etcd and API server. It is safe for concurrent use.
type Plane struct {
	life     context.Context // Ends, with a cause, when a server does.
	end      context.CancelCauseFunc
	stopOnce sync.Once
	watchdog *watchdog.Watchdog
	servers  []*server
	auditLog string
	// mutatingPolicies is the version in which the server has MutatingAdmissionPolicies.
	mutatingPolicies schema.GroupVersion

	config *rest.Config
	client kubernetes.Interface
	crds   apiextensions.CustomResourceDefinitionInterface

	lease    chan struct{}
	pristine *Snapshot

	mu        sync.Mutex // Guards what follows.
	envtest   envtest.ControlPlane
	store     *store
	sentinels int
}

// Start starts a private control plane. ctx bounds only the start.
func Start(ctx context.Context) (*Plane, error) {
	if err := checkPlatform(); err != nil {
		return nil, err
	}
	dog, err := watchdog.Start("racer-controlplane-")
	if err != nil {
		return nil, err
	}
	p := &Plane{watchdog: dog, lease: make(chan struct{}, 1)}
	p.life, p.end = context.WithCancelCause(context.Background())
	if err := p.start(ctx); err != nil {
		p.Stop()
		return nil, fmt.Errorf("start the control plane: %w", err)
	}
	return p, nil
}

func (p *Plane) start(ctx context.Context) error {
	for _, name := range []string{etcdBinary, apiServerBinary} {
		s, err := newServer(p.watchdog, name)
		if err != nil {
			return err
		}
		p.servers = append(p.servers, s)
	}
	etcd, apiServer := p.servers[0], p.servers[1]
	p.envtest = envtest.ControlPlane{Etcd: configureEtcd(etcd), APIServer: configureAPIServer(apiServer)}
	p.configureMutatingPolicies(ctx, apiServer)
	if err := p.configureAudit(apiServer); err != nil {
		return err
	}

	// envtest takes no context, but gives up when its servers are killed.
	disarm := context.AfterFunc(ctx, p.watchdog.Trip)
	err := p.envtest.Start()
	if !disarm() {
		return context.Cause(ctx)
	}
	if err != nil {
		p.Stop() // This also reads the logs to their end.
		if p.envtest.APIServer.EtcdURL == nil {
			return fmt.Errorf("%w%s", err, etcd.lastWords())
		}
		return fmt.Errorf("%w%s", err, apiServer.lastWords())
	}
	for _, s := range p.servers {
		_ = s.output.Close()
		go func() {
			<-s.exited
			p.end(fmt.Errorf("%s has died%s", s.name, s.lastWords()))
		}()
	}
	if err := p.connect(); err != nil {
		return err
	}
	return p.exclusively(ctx, p.recordPristine)
}

func configureEtcd(s *server) *envtest.Etcd {
	etcd := &envtest.Etcd{Path: s.launcher, DataDir: filepath.Join(s.dir(), "data"), Out: s.output, Err: s.output, StartTimeout: limit}
	etcd.Configure().
		Set("unsafe-no-fsync", "true"). // etcd 3.4 has it, but leaves it out of its help.
		Set("heartbeat-interval", "20").
		Set("election-timeout", "100"). // A lone member waits this long to elect itself.
		Set("snapshot-count", "10000").
		Set("max-txn-ops", fmt.Sprint(maxTxnOps))
	return etcd
}

func configureAPIServer(s *server) *envtest.APIServer {
	apiServer := &envtest.APIServer{Path: s.launcher, CertDir: s.dir(), Out: s.output, Err: s.output, StartTimeout: limit}
	apiServer.Configure().
		Set("watch-cache", "false"). // Reads must see a restore at once.
		Set("enable-priority-and-fairness", "false").
		Set("max-requests-inflight", "0").
		Set("max-mutating-requests-inflight", "0").
		Set("profiling", "false").
		Set("etcd-compaction-interval", "1m").
		Set("advertise-address", "127.0.0.1"). // Otherwise it needs a default route.
		Set("endpoint-reconciler-type", "none").
		// It gives volumes a finalizer that only a controller would remove.
		Append("disable-admission-plugins", "StorageObjectInUseProtection")
	return apiServer
}

func (p *Plane) connect() error {
	admin, err := p.envtest.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, &rest.Config{
		QPS:            -1,
		Proxy:          func(*http.Request) (*url.URL, error) { return nil, nil },
		WarningHandler: rest.NoWarnings{},
	})
	if err != nil {
		return err
	}
	p.config = admin.Config()
	if p.client, err = kubernetes.NewForConfig(p.config); err != nil {
		return err
	}
	extensions, err := apiextensions.NewForConfig(p.config)
	if err != nil {
		return err
	}
	p.crds = extensions.CustomResourceDefinitions()
	p.store, err = openStore(p.envtest.Etcd.URL.String())
	return err
}

// Stop kills the servers and removes their files. It may be called more than once.
func (p *Plane) Stop() {
	p.stopOnce.Do(func() {
		p.end(errStopped)
		if p.store != nil {
			_ = p.store.etcd.Close()
		}
		p.watchdog.Stop()
		for _, s := range p.servers {
			_ = s.output.Close()
			<-s.exited
		}
	})
}

// Config returns a new copy of an administrator's configuration, with no rate
// limit, no proxy and no logging of warnings.
func (p *Plane) Config() *rest.Config { return rest.CopyConfig(p.config) }

// Acquire waits until nobody else holds the plane, and resets it to the state in which it started.
func (p *Plane) Acquire(ctx context.Context) (release func(), err error) {
	select {
	case p.lease <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-p.life.Done():
		return nil, context.Cause(p.life)
	}
	release = sync.OnceFunc(func() { <-p.lease })
	if err := p.Restore(ctx, p.pristine); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// exclusively runs work under the lock, with a context that also ends when the
// plane does: the etcd client would wait for ever for a dead server.
func (p *Plane) exclusively(ctx context.Context, work func(context.Context) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return context.Cause(p.life)
	}
	// client-go logs a request that is cancelled while it reads the reply. The zero Logger discards.
	ctx, cancel := context.WithTimeout(klog.NewContext(ctx, klog.Logger{}), limit)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	err := work(ctx)
	if err != nil && p.life.Err() != nil {
		return context.Cause(p.life)
	}
	return err
}

// await polls until check returns nil. Its error tells what check said last.
func await(ctx context.Context, what string, check func() error) error {
	var last error
	for pause := time.Millisecond; ; pause = min(pause*3/2, 25*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w (last seen: %w)", what, context.Cause(ctx), last)
		case <-time.After(pause):
		}
	}
}
