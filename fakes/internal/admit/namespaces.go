package admit

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/kubernetes"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/racer/racer/fakes/internal/builtin"
)

// showNamespace leaves only the request's namespace in the index of a plugin.
func showNamespace(ctx context.Context, a admission.Attributes, index cache.Indexer) error {
	if namespace := builtin.Namespace(ctx, a.GetNamespace()); namespace != nil {
		return index.Replace([]any{namespace}, "")
	}
	return index.Replace(nil, "")
}

// The plugins ask a client for a namespace that their index lacks. Here the index is never behind.
type (
	noClient     struct{ kubernetes.Interface }
	noCore       struct{ coreclient.CoreV1Interface }
	noNamespaces struct{ coreclient.NamespaceInterface }
)

func (noClient) CoreV1() coreclient.CoreV1Interface      { return noCore{} }
func (noCore) Namespaces() coreclient.NamespaceInterface { return noNamespaces{} }

func (noNamespaces) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Namespace, error) {
	return nil, apierrors.NewNotFound(corev1.Resource("namespaces"), name)
}
