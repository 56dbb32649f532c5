package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// ControllerManagerOptions configures StartControllerManager.
type ControllerManagerOptions struct {
	// UseServiceAccountCredentials makes each controller act as its own service
	// account in kube-system, and not as system:kube-controller-manager.
	UseServiceAccountCredentials bool
}

// StartControllerManager runs the real garbage collector and namespace
// controller, and returns once each has removed something. That takes over 5 s,
// which is how long the namespace controller waits before it acts.
//
// Install CRDs first: the collector looks for new kinds only every 30 s. Restore
// only snapshots taken after this call, since it creates the service accounts,
// and stop it before releasing the plane. ctx bounds only the start.
func (p *Plane) StartControllerManager(ctx context.Context, options ControllerManagerOptions) (stop func(), err error) {
	stop = func() {}
	err = p.exclusively(ctx, func(ctx context.Context) error {
		s, err := p.watchdog.newServer(controllerManagerBinary)
		if err != nil {
			return err
		}
		cmd, err := p.launchControllerManager(s, options)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancelCause(ctx)
		reaped := make(chan struct{})
		go func() {
			defer close(reaped)
			_ = cmd.Wait()
			<-s.exited
			cancel(fmt.Errorf("it ended with %s", cmd.ProcessState))
		}()
		stop = sync.OnceFunc(func() {
			select {
			case <-reaped: // Its id may have gone to a stranger's process.
			default:
				kill(cmd)
				<-reaped
			}
		})
		if err := p.awaitControllers(ctx); err != nil {
			return fmt.Errorf("%w%s", err, s.lastWords())
		}
		return nil
	})
	if err != nil {
		stop()
		return nil, fmt.Errorf("start %s: %w", controllerManagerBinary, err)
	}
	return stop, nil
}

func (p *Plane) launchControllerManager(s *server, options ControllerManagerOptions) (*exec.Cmd, error) {
	defer s.output.Close()
	identity := envtest.User{Name: "system:kube-controller-manager"}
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
		"--controllers=garbage-collector-controller,namespace-controller",
		fmt.Sprintf("--use-service-account-credentials=%t", options.UseServiceAccountCredentials),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
	)
	cmd.Stdout, cmd.Stderr = s.output, s.output
	detach(cmd)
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
