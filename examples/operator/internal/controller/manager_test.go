package controller

import (
	"context"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
	"github.com/racer/racer/fakes"
)

// racer assumes the watches and never calls SetupWithManager, so a real manager tries them here.
func TestWatches(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(time.Minute)
	site, directory := newSite(), newDirectory()
	c := startManager(t, site, directory)

	ready := func() (bool, error) {
		err := c.Get(ctx, client.ObjectKeyFromObject(site), site)
		return meta.IsStatusConditionTrue(site.Status.Conditions, webv1.ConditionReady), err
	}
	entries := func() (map[string]string, error) {
		directory = &corev1.ConfigMap{}
		err := c.Get(ctx, client.ObjectKeyFromObject(newDirectory()), directory)
		return directory.Data, err
	}
	exists := func(o client.Object) func() (bool, error) {
		return func() (bool, error) {
			err := c.Get(ctx, client.ObjectKeyFromObject(o), o)
			return !apierrors.IsNotFound(err), client.IgnoreNotFound(err)
		}
	}

	t.Log("the Deployment's status wakes it")
	g.Eventually(func() (bool, error) {
		if err := rollOut(ctx, c); err != nil {
			return false, err
		}
		return ready()
	}).Should(BeTrue())

	t.Log("an owned ConfigMap wakes it, and the index finds it")
	old := oldPage(site)
	g.Expect(c.Create(ctx, old)).To(Succeed())
	g.Eventually(exists(old)).Should(BeFalse())

	t.Log("the directory wakes it")
	g.Expect(entries()).To(HaveKey("shop"))
	delete(directory.Data, "shop")
	g.Expect(c.Update(ctx, directory)).To(Succeed())
	g.Eventually(entries).Should(HaveKeyWithValue("shop", "/shop"))

	t.Log("a deleted site leaves the directory")
	g.Expect(c.Delete(ctx, site)).To(Succeed())
	g.Eventually(exists(site)).Should(BeFalse())
	g.Eventually(entries).Should(Equal(newDirectory().Data))
}

// startManager runs the operator on an in-memory server until the test ends.
func startManager(t *testing.T, objects ...client.Object) client.Client {
	g, scheme := NewWithT(t), newScheme()
	server, err := fakes.New(fakes.WithScheme(scheme), fakes.WithCRDPaths(crdPath), fakes.WithObjects(objects...))
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(server.Close)

	ctrl.SetLogger(logr.Discard())
	mgr, err := ctrl.NewManager(server.Config(), ctrl.Options{
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	g.Expect(err).NotTo(HaveOccurred())
	r := &WebsiteReconciler{Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), Scheme: scheme, Recorder: mgr.GetEventRecorder("website")}
	g.Expect(r.SetupWithManager(t.Context(), mgr)).To(Succeed())

	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	t.Cleanup(func() {
		stop()
		g.Expect(<-stopped).To(Succeed())
	})
	return server.Client()
}
