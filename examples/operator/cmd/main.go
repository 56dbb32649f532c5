// The example operator serves each Website from a Deployment.
package main

import (
	"context"
	"flag"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
	"github.com/racer/racer/examples/operator/internal/controller"
	"github.com/racer/racer/examples/operator/internal/webhook"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 object crd webhook rbac:roleName=website-operator paths=../... output:crd:dir=../config/crd output:rbac:dir=../config/rbac output:webhook:dir=../config/webhook

var (
	metricsAddress = flag.String("metrics-bind-address", "0", "where to serve metrics, such as :8080; 0 is nowhere")
	webhooks       = flag.Bool("webhooks", false, "serve the webhooks, which takes a certificate")
)

func main() {
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		ctrl.Log.Error(err, "the operator stopped")
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	scheme, builder := runtime.NewScheme(), runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, webv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: *metricsAddress}})
	if err != nil {
		return err
	}
	reconciler := &controller.WebsiteReconciler{
		Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), Scheme: scheme, Recorder: mgr.GetEventRecorder("website"),
	}
	if err := reconciler.SetupWithManager(ctx, mgr); err != nil {
		return err
	}
	if *webhooks {
		if err := webhook.SetupWithManager(mgr); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}
