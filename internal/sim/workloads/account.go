package workloads

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/kube"
)

func defaultAccount(namespace string) *kube.Object {
	return &kube.Object{Object: fields{
		"apiVersion": "v1", "kind": accountKind.Kind, "metadata": fields{"namespace": namespace, "name": kube.DefaultAccount(namespace).Name},
	}}
}

// MissingAccounts returns the service accounts that a cluster which starts with these objects has besides.
func MissingAccounts(objects []*kube.Object) (accounts []*kube.Object) {
	namespaces := []string{metav1.NamespaceDefault}
	for _, o := range objects {
		if ref := kube.RefOf(o); kube.KindOf(ref) == kube.NamespaceKind {
			namespaces = append(namespaces, ref.Name)
		} else if ref.Namespace != "" {
			namespaces = append(namespaces, ref.Namespace)
		}
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		if !slices.ContainsFunc(objects, func(o *kube.Object) bool { return kube.RefOf(o) == kube.DefaultAccount(namespace) }) {
			accounts = append(accounts, defaultAccount(namespace))
		}
	}
	return accounts
}

func (p *plan) provideAccount(namespace object) {
	ref := kube.DefaultAccount(namespace.GetName())
	if (p.Unlisted == nil || !p.Unlisted(ref)) && !p.find(accountKind, ref.Namespace, ref.Name).exists() {
		p.create(object{defaultAccount(ref.Namespace)}, accountKind, ref.Name, nil, nil)
	}
}
