package fakes

import (
	"errors"
	"net/http"
	"net/url"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/kubeversion"
)

// host is under a top-level domain that is reserved never to resolve.
const host = "http://fake.invalid"

var builtinScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme)))
	return scheme
})

type clients struct {
	controllerRuntime func() client.WithWatch
	dynamic           func() dynamic.Interface
	clientset         func() kubernetes.Interface
}

// newClients can insist on success: the constructors only reject a malformed config, and Config is fixed.
func newClients(s *Server, scheme *runtime.Scheme) clients {
	return clients{
		controllerRuntime: sync.OnceValue(func() client.WithWatch {
			if scheme == nil {
				scheme = builtinScheme()
			}
			c, err := kubeversion.NewClient(s.Config(), client.Options{Scheme: scheme})
			utilruntime.Must(err)
			return c
		}),
		dynamic:   sync.OnceValue(func() dynamic.Interface { return dynamic.NewForConfigOrDie(s.Config()) }),
		clientset: sync.OnceValue(func() kubernetes.Interface { return kubernetes.NewForConfigOrDie(s.Config()) }),
	}
}

// Config returns a new config that reaches the server in process, with no rate limit.
func (s *Server) Config() *rest.Config {
	config := unlimitedConfig(host)
	config.Transport = s
	// Exec and port-forward bypass Transport and dial; this stops them before they do.
	config.Proxy = func(*http.Request) (*url.URL, error) {
		return nil, errors.New("the fake API server has no socket, and does not serve exec, attach or port-forward")
	}
	return config
}

func unlimitedConfig(host string) *rest.Config {
	return &rest.Config{Host: host, QPS: -1, WarningHandler: rest.NoWarnings{}, WarningHandlerWithContext: rest.NoWarnings{}}
}

// Client returns a controller-runtime client. Its scheme is that of
// [WithScheme], or else has the built-in kinds and CustomResourceDefinition.
func (s *Server) Client() client.WithWatch { return s.clients.controllerRuntime() }

// Dynamic returns a dynamic client.
func (s *Server) Dynamic() dynamic.Interface { return s.clients.dynamic() }

// Clientset returns a typed client.
func (s *Server) Clientset() kubernetes.Interface { return s.clients.clientset() }
