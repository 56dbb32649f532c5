package deletion

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
)

// A stage is a spec's world on the shared control plane.
type stage struct {
	spec    *Spec
	cluster *backend.Cluster
	plane   *controlplane.Plane

	// world holds the guarded object and all that is given, with their namespaces settled.
	world  []*kube.Object
	object kube.Ref
	owners []kube.Ref
	start  backend.Snapshot
}

func newStage(ctx context.Context, cluster *backend.Cluster, spec *Spec) (s *stage, err error) {
	s = &stage{spec: spec, cluster: cluster}
	if s.plane, err = controlplane.Shared(ctx); err != nil {
		return nil, err
	}
	if err := cluster.Install(ctx, spec.CRDs); err != nil {
		return nil, err
	}
	if s.world, err = cluster.Scoped(ctx, append([]*kube.Object{spec.Object}, spec.Given...)); err != nil {
		return nil, err
	}
	s.object = kube.RefOf(s.world[0])
	// The real collector would take any object whose owner is missing, whatever the path.
	for _, o := range slices.Backward(s.world) {
		if s.owners, err = s.ownersOf(o); err != nil {
			return nil, err
		}
		if kube.Terminating(o) {
			return nil, fmt.Errorf("%s is being deleted already", kube.RefOf(o))
		}
	}
	return s, nil
}

func (s *stage) ownersOf(child *kube.Object) ([]kube.Ref, error) {
	var owners []kube.Ref
	for _, owner := range child.GetOwnerReferences() {
		i := slices.IndexFunc(s.world, func(o *kube.Object) bool {
			ref := kube.RefOf(o)
			return ref.Group == kube.GroupOf(owner.APIVersion) && ref.Kind == owner.Kind && ref.Name == owner.Name &&
				(ref.Namespace == "" || ref.Namespace == child.GetNamespace()) &&
				(o.GetUID() == "" || owner.UID == "" || o.GetUID() == owner.UID)
		})
		if i < 0 {
			return nil, fmt.Errorf("the owner of %s, %s %s, is not given", kube.RefOf(child), owner.Kind, owner.Name)
		}
		owners = append(owners, kube.RefOf(s.world[i]))
	}
	return owners, nil
}

func (s *stage) seed(ctx context.Context) error {
	binding := rbacv1.ClusterRoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRoleBinding"},
		ObjectMeta: metav1.ObjectMeta{Name: "racer-deletion-users"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
	}
	// A binding, unlike the group system:masters, leaves the groups that a policy sees as they were given.
	for _, user := range s.spec.Users {
		if !user.OwnRoles {
			binding.Subjects = append(binding.Subjects, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user.Name})
		}
	}
	admins, err := kube.Decode(kube.JSON(binding))
	if err != nil {
		return err
	}
	_, s.start, err = s.cluster.Seed(ctx, append(slices.Clip(s.world), admins))
	return err
}

func (s *stage) as(user User) kube.API {
	api := s.cluster.API
	api.Server = transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: user.Name, Groups: user.Groups}, api.Server)
	return api
}

func (s *stage) namespace() kube.Ref {
	return kube.Ref{Kind: kube.NamespaceKind.Kind, Name: s.object.Namespace}
}
