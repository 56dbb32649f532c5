package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/racer/racer/internal/watchdog"
)

const controllerManagerUser = "system:kube-controller-manager"

// ControllerManagerOptions configures a controller manager.
type ControllerManagerOptions struct {
	// UseServiceAccountCredentials makes each controller act as its own service
	// account in kube-system, and not as system:kube-controller-manager.
	UseServiceAccountCredentials bool
	// Also names more controllers to run, as the flag --controllers does.
	Also []string
}

// StartControllerManager runs the real garbage collector and namespace
// controller, and returns once each has removed something. That takes over 5 s,
// which is how long the namespace controller waits before it acts.
//
// Install CRDs first: the collector looks for new kinds only every 30 s. Restore
// only snapshots taken after this call, since it creates the service accounts,
// and stop it before releasing the plane. ctx bounds only the start.
func (p *Plane) StartControllerManager(ctx context.Context, options ControllerManagerOptions) (stop func(), err error) {
	var manager *controllerManager
	err = p.exclusively(ctx, func(ctx context.Context) (err error) {
		if manager, err = p.newControllerManager(options); err != nil {
			return err
		}
		if err = manager.during(ctx, p.awaitControllers); err != nil {
			manager.stop()
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", controllerManagerBinary, err)
	}
	return manager.stop, nil
}

// WithControllerManager runs the same controllers for as long as work takes. It
// does not wait for them to be ready, so it suits work that waits for an effect
// of theirs. The context of work ends if they do.
func (p *Plane) WithControllerManager(ctx context.Context, options ControllerManagerOptions, work func(context.Context) error) error {
	var manager *controllerManager
	err := p.exclusively(ctx, func(context.Context) (err error) {
		manager, err = p.newControllerManager(options)
		return err
	})
	if err != nil {
		return fmt.Errorf("start %s: %w", controllerManagerBinary, err)
	}
	defer manager.stop()
	return manager.during(ctx, work)
}

// FindControllerManager returns an error that wraps ErrMissing if there is none to start.
func FindControllerManager() error {
	_, err := FindBinary(controllerManagerBinary)
	return err
}

type controllerManager struct {
	*server
	cmd *exec.Cmd
	// life ends, with a cause, once the process has been reaped.
	life context.Context
}

func (p *Plane) newControllerManager(options ControllerManagerOptions) (*controllerManager, error) {
	s, err := newServer(p.watchdog, controllerManagerBinary)
	if err != nil {
		return nil, err
	}
	cmd, err := p.launchControllerManager(s, options)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancelCause(context.Background())
	go func() {
		_ = cmd.Wait()
		<-s.exited
		end(fmt.Errorf("%s ended with %s", s.name, cmd.ProcessState))
	}()
	return &controllerManager{server: s, cmd: cmd, life: life}, nil
}

func (m *controllerManager) during(ctx context.Context, work func(context.Context) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(m.life, func() { cancel(context.Cause(m.life)) })()
	err := work(watched)
	if death := context.Cause(m.life); err != nil && death != nil && !errors.Is(err, death) {
		// Not every call passes on why its context ended.
		err = fmt.Errorf("%w: %w", death, err)
	}
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		return fmt.Errorf("%w%s", err, m.lastWords())
	}
	return err
}

func (m *controllerManager) stop() {
	// Once it is reaped, its id may go to a stranger's process.
	if m.life.Err() == nil {
		watchdog.Kill(m.cmd)
		<-m.life.Done()
	}
}

func (p *Plane) launchControllerManager(s *server, options ControllerManagerOptions) (*exec.Cmd, error) {
	defer s.output.Close()
	identity := envtest.User{Name: controllerManagerUser}
	if !options.UseServiceAccountCredentials {
		identity.Groups = []string{"system:masters"} // Its built-in role may not delete.
	}
	user, err := p.envtest.AddUser(identity, nil)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := user.KubeConfig()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(s.dir(), "kubeconfig")
	if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(s.launcher,
		"--kubeconfig="+path,
		"--controllers="+strings.Join(append([]string{"garbage-collector-controller", "namespace-controller"}, options.Also...), ","),
		fmt.Sprintf("--use-service-account-credentials=%t", options.UseServiceAccountCredentials),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
	)
	cmd.Stdout, cmd.Stderr = s.output, s.output
	watchdog.Detach(cmd)
	return cmd, cmd.Start()
}

// awaitControllers stores one thing for each controller to remove, and waits until both are gone.
func (p *Plane) awaitControllers(ctx context.Context) error {
	name := p.sentinelName()
	garbage := map[string]runtime.Object{
		"namespaces/" + name: terminatingNamespace(name),
		"clusterroles/" + name: &rbacv1.ClusterRole{
			TypeMeta: typeMeta(rbacv1.SchemeGroupVersion, "ClusterRole"),
			ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name + "-role"), OwnerReferences: []metav1.OwnerReference{
				{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: name + "-owner", UID: types.UID(name + "-owner")},
			}},
		},
	}
	return p.withObjects(ctx, garbage, func() error {
		return await(ctx, "its controllers to work", func() error {
			if err := p.store.refresh(ctx); err != nil {
				return err
			}
			for key := range garbage {
				if p.store.values[registry+key] != nil {
					return fmt.Errorf("%s has not been removed", key)
				}
			}
			return nil
		})
	})
}
