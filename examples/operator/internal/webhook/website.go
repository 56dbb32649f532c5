// Package webhook admits Websites.
package webhook

import (
	"context"
	"errors"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
)

// +kubebuilder:webhook:path=/mutate-web-example-com-v1-website,mutating=true,failurePolicy=fail,sideEffects=None,groups=web.example.com,resources=websites,verbs=create;update,versions=v1,name=default.web.example.com,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-web-example-com-v1-website,mutating=false,failurePolicy=fail,sideEffects=None,groups=web.example.com,resources=websites,verbs=create;update,versions=v1,name=validate.web.example.com,admissionReviewVersions=v1

// SetupWithManager registers both webhooks.
func SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &webv1.Website{}).WithDefaulter(websites{}).WithValidator(websites{}).Complete()
}

type websites struct{}

func (websites) Default(_ context.Context, site *webv1.Website) error {
	site.Spec.Replicas = max(site.Spec.Replicas, 1)
	return nil
}

func (websites) ValidateCreate(_ context.Context, site *webv1.Website) (admission.Warnings, error) {
	if strings.Contains(strings.ToLower(site.Spec.HTML), "<script") {
		return nil, errors.New("a page may not hold scripts")
	}
	return nil, nil
}

func (w websites) ValidateUpdate(ctx context.Context, _, site *webv1.Website) (admission.Warnings, error) {
	return w.ValidateCreate(ctx, site)
}

func (websites) ValidateDelete(context.Context, *webv1.Website) (admission.Warnings, error) {
	return nil, nil
}
