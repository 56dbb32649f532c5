package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DNS is a provider outside the cluster. Both calls may be repeated.
type DNS interface {
	Set(ctx context.Context, host, target string) error
	Remove(ctx context.Context, host string) error
}

func hostOf(site client.ObjectKey) string { return site.Name + "." + site.Namespace + ".example.com" }

// announce lists the site in the directory and in the DNS. It needs the finalizer to be stored first.
func (r *WebsiteReconciler) announce(ctx context.Context, site client.ObjectKey) error {
	if err := r.setEntry(ctx, site, "/"+site.Name); err != nil || r.DNS == nil {
		return err
	}
	return r.DNS.Set(ctx, hostOf(site), "ingress.example.com")
}

func (r *WebsiteReconciler) withdraw(ctx context.Context, site client.ObjectKey) error {
	if err := r.setEntry(ctx, site, ""); err != nil || r.DNS == nil {
		return err
	}
	return r.DNS.Remove(ctx, hostOf(site))
}
