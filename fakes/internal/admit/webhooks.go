package admit

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/generic"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/validating"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/racer/racer/fakes/internal/builtin"
	"github.com/racer/racer/fakes/internal/webhooks"
	"github.com/racer/racer/internal/kubeversion"
)

var (
	mutatingConfigurations   = builtin.Reader[admissionv1.MutatingWebhookConfiguration]("mutatingwebhookconfigurations")
	validatingConfigurations = builtin.Reader[admissionv1.ValidatingWebhookConfiguration]("validatingwebhookconfigurations")

	mutatingPlugins = newByContent(func(hooks []admissionv1.MutatingWebhook) (*pool, error) {
		return &pool{build: func() (*plugin, error) { return newMutatingPlugin(hooks) }}, nil
	})
	// The plugin calls its validating webhooks in parallel, so each gets one of its own.
	validatingPlugins = newByContent(func(hook admissionv1.ValidatingWebhook) (*pool, error) {
		return &pool{build: func() (*plugin, error) { return newValidatingPlugin(hook) }}, nil
	})
)

// mutatingHooksFor returns the webhooks that may match, in a real server's order: by the name of their configuration.
func mutatingHooksFor(ctx context.Context, a admission.Attributes) (hooks []admissionv1.MutatingWebhook) {
	for _, configuration := range mutatingConfigurations(ctx) {
		for _, hook := range configuration.Webhooks {
			if anyMayMatch(hook.Rules, a) {
				hook.ClientConfig = byURL(hook.ClientConfig)
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks
}

func validatingHooksFor(ctx context.Context, a admission.Attributes) (hooks []admissionv1.ValidatingWebhook) {
	for _, configuration := range validatingConfigurations(ctx) {
		for _, hook := range configuration.Webhooks {
			if anyMayMatch(hook.Rules, a) {
				hook.ClientConfig = byURL(hook.ClientConfig)
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks
}

func byURL(config admissionv1.WebhookClientConfig) admissionv1.WebhookClientConfig {
	if s := config.Service; s != nil {
		config.URL = webhooks.ServiceURL(s.Namespace, s.Name, s.Port, s.Path)
	}
	return admissionv1.WebhookClientConfig{URL: config.URL}
}

func (c *Chain) mutate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, hooks []admissionv1.MutatingWebhook) error {
	plugins, err := mutatingPlugins.get(hooks)
	if err != nil {
		return err
	}
	return plugins.dispatch(ctx, a, o, c.Transport)
}

func (c *Chain) validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, hook admissionv1.ValidatingWebhook) error {
	plugins, err := validatingPlugins.get(hook)
	if err != nil {
		return err
	}
	return plugins.dispatch(ctx, a, o, c.Transport)
}

// plugin serves one request at a time, since it looks up a namespace with no context to say in which server.
type plugin struct {
	*generic.Webhook
	namespaces cache.Indexer
	transport  http.RoundTripper
}

func (p *plugin) RoundTrip(req *http.Request) (*http.Response, error) {
	return p.transport.RoundTrip(req)
}

func newMutatingPlugin(hooks []admissionv1.MutatingWebhook) (*plugin, error) {
	made, err := mutating.NewMutatingWebhook(nil)
	if err != nil {
		return nil, err
	}
	idle := informers.NewSharedInformerFactory(noClient{}, 0)
	configuration := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "all"}, Webhooks: hooks}
	if err := idle.Admissionregistration().V1().MutatingWebhookConfigurations().Informer().GetIndexer().Add(configuration); err != nil {
		return nil, err
	}
	return newPlugin(made.Webhook, idle)
}

func newValidatingPlugin(hook admissionv1.ValidatingWebhook) (*plugin, error) {
	made, err := validating.NewValidatingAdmissionWebhook(nil)
	if err != nil {
		return nil, err
	}
	idle := informers.NewSharedInformerFactory(noClient{}, 0)
	configuration := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "one"}, Webhooks: []admissionv1.ValidatingWebhook{hook}}
	if err := idle.Admissionregistration().V1().ValidatingWebhookConfigurations().Informer().GetIndexer().Add(configuration); err != nil {
		return nil, err
	}
	return newPlugin(made.Webhook, idle)
}

// newPlugin takes informers that are never started, and whose indexes are filled by hand.
func newPlugin(webhook *generic.Webhook, idle informers.SharedInformerFactory) (*plugin, error) {
	p := &plugin{Webhook: webhook, namespaces: idle.Core().V1().Namespaces().Informer().GetIndexer()}
	p.SetExternalKubeClientSet(noClient{})
	p.SetExternalKubeInformerFactory(idle)
	p.SetAuthenticationInfoResolverWrapper(webhooks.Through(p))
	kubeversion.SetAuthorizer(webhook, authorizerfactory.NewAlwaysAllowAuthorizer())
	if err := p.ValidateInitialization(); err != nil {
		return nil, fmt.Errorf("starting the plugin for webhooks: %w", err)
	}
	p.SetReadyFunc(func() bool { return true })
	return p, nil
}

// pool has as many plugins for the same webhooks as were ever in use at once.
type pool struct {
	build func() (*plugin, error)
	mu    sync.Mutex
	free  []*plugin
}

func (p *pool) dispatch(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, transport http.RoundTripper) error {
	taken, err := p.take()
	if err != nil {
		return err
	}
	defer p.put(taken)
	taken.transport = transport
	if err := showNamespace(ctx, a, taken.namespaces); err != nil {
		return err
	}
	return taken.Dispatch(ctx, a, o)
}

func (p *pool) take() (*plugin, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) == 0 {
		return p.build()
	}
	taken := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return taken, nil
}

func (p *pool) put(done *plugin) {
	done.transport = nil
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, done)
}
