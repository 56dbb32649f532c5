package builtin

import (
	"context"
	"path"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/racer/racer/fakes/internal/store"
)

// readOnlyView lets one kind's rules read another kind without building its handlers.
func readOnlyView[T any, P interface {
	*T
	runtime.Object
}](plural string) *store.View {
	return &store.View{Prefix: Prefix(plural), Codec: storageCodec{}, New: func() runtime.Object { return P(new(T)) }}
}

// stored returns the objects in a namespace, or all for "". They are shared, and must not be changed.
func stored[P runtime.Object](ctx context.Context, view *store.View, namespace string) []P {
	var all []P
	for _, entry := range store.From(ctx).List(path.Join(view.Prefix, namespace)) {
		if object, err := view.Object(entry); err == nil { // The fake itself encoded it.
			all = append(all, object.(P))
		}
	}
	return all
}

// Reader returns a function that lists a built-in kind by name, as stored does.
func Reader[T any, P interface {
	*T
	runtime.Object
}](plural string) func(context.Context) []P {
	view := readOnlyView[T, P](plural)
	return func(ctx context.Context) []P { return stored[P](ctx, view, "") }
}
