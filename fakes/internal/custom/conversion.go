package custom

import (
	"context"
	"net/http"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/lru"

	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/fakes/internal/webhooks"
)

// Converters holds one server's handlers for the CRDs that have a conversion webhook.
// Servers cannot share these: a conversion has no context to say whose transport it is for.
type Converters struct {
	transport http.RoundTripper
	built     *lru.Cache
}

// NewConverters returns converters that call their webhooks through the transport.
func NewConverters(transport http.RoundTripper) *Converters {
	return &Converters{transport: transport, built: lru.New(256)}
}

type convertersKey struct{}

// WithConverters returns a context whose requests call conversion webhooks.
func WithConverters(ctx context.Context, c *Converters) context.Context {
	return context.WithValue(ctx, convertersKey{}, c)
}

func convertersFrom(ctx context.Context) *Converters {
	c, _ := ctx.Value(convertersKey{}).(*Converters)
	return c
}

func (c *Converters) handlersOf(d *Definition) (*handlers, error) {
	build, ok := c.built.Get(d)
	if !ok {
		build = sync.OnceValues(func() (*handlers, error) {
			crd := *d.crd
			crd.Spec.Conversion = d.conversion
			return d.newHandlers(&crd, webhooks.Through(c.transport))
		})
		c.built.Add(d, build)
	}
	return build.(func() (*handlers, error))()
}

// webhookConversion returns the CRD's conversion as webhooks.Through needs it, or nil if it has no webhook.
func webhookConversion(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceConversion {
	conversion := crd.Spec.Conversion.DeepCopy()
	if conversion == nil || conversion.Strategy != apiextensionsv1.WebhookConverter {
		return nil
	}
	config := conversion.Webhook.ClientConfig
	if s := config.Service; s != nil {
		config.URL = webhooks.ServiceURL(s.Namespace, s.Name, s.Port, s.Path)
	}
	config.Service, config.CABundle = nil, nil
	return conversion
}

// converting passes a request to its server's converters, if it has any.
func (d *Definition) converting(otherwise http.Handler) http.Handler {
	if d.conversion == nil {
		return otherwise
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		c := convertersFrom(req.Context())
		if c == nil {
			otherwise.ServeHTTP(w, req)
			return
		}
		handler, err := c.handlersOf(d)
		if err != nil {
			served.Fail(w, req, err)
			return
		}
		handler.ServeHTTP(w, req)
	})
}
