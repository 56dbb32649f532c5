package kubeversion

import (
	"context"
	"reflect"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// NewClient is client.NewWithWatch, made to behave alike on every version of controller-runtime.
func NewClient(config *rest.Config, options client.Options) (client.WithWatch, error) {
	config, options = rest.CopyConfig(config), WithoutLog(options)
	others, err := client.NewWithWatch(config, options)
	if err != nil {
		return nil, err
	}
	options.Mapper = others.RESTMapper()
	return &separateApplies{others, sync.OnceValues(func() (client.Client, error) { return client.New(config, options) })}, nil
}

// separateApplies gives applies a client of their own. Before v0.22.3 a client keeps
// the encoding of its first call for each kind, and an apply fails if that was protobuf.
type separateApplies struct {
	client.WithWatch
	applier func() (client.Client, error)
}

func (s *separateApplies) Apply(ctx context.Context, object runtime.ApplyConfiguration, options ...client.ApplyOption) error {
	applier, err := s.applier()
	if err != nil {
		return err
	}
	return applier.Apply(ctx, object, options...)
}

// WithoutLog returns options for a client that logs nothing. v0.25 adds the field
// Log. Left empty, it draws on the global logger, which keeps memory for each
// client, and prints a stack trace if the user has not set it.
func WithoutLog(options client.Options) client.Options {
	if field := reflect.ValueOf(&options).Elem().FieldByName("Log"); field.IsValid() {
		field.Set(reflect.ValueOf(logr.New(log.NullLogSink{})))
	}
	return options
}
