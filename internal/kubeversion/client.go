package kubeversion

import (
	"reflect"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// WithoutLog returns options for a client that logs nothing. controller-runtime
// v0.25 adds the field Log. Left empty, it draws on the global logger, which keeps
// memory for each client, and prints a stack trace if the user has not set it.
func WithoutLog(options client.Options) client.Options {
	if field := reflect.ValueOf(&options).Elem().FieldByName("Log"); field.IsValid() {
		field.Set(reflect.ValueOf(logr.New(log.NullLogSink{})))
	}
	return options
}
