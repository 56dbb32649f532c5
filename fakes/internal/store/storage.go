package store

import (
	"bytes"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"

	"github.com/racer/racer/fakes/internal/stamp"
)

var (
	_         storage.Interface = (*View)(nil)
	versioner                   = storage.APIObjectVersioner{}
)

// Versioner implements storage.Interface, as do the methods below.
func (v *View) Versioner() storage.Versioner { return versioner }

func (v *View) Create(ctx context.Context, key string, object, out runtime.Object, _ uint64) error {
	if revision, err := versioner.ObjectResourceVersion(object); err == nil && revision != 0 {
		return storage.ErrResourceVersionSetOnCreate
	}
	stamp.From(ctx).Storing(object, nil)
	entry, err := v.encode(key, object)
	if err != nil {
		return err
	}
	if _, ok := From(ctx).swap(nil, entry); !ok {
		return storage.NewKeyExistsError(key, 0)
	}
	return v.copyInto(entry, out)
}

func (v *View) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions) error {
	s := From(ctx)
	for {
		entry := s.get(key)
		if entry == nil {
			return storage.NewKeyNotFoundError(key, 0)
		}
		object, err := v.copy(entry)
		if err != nil {
			return err
		}
		if err := preconditions.Check(key, object); err != nil {
			return err
		}
		if err := validate(ctx, object); err != nil {
			return err
		}
		if revision, ok := s.swap(entry, nil); ok {
			assign(out, object)
			return versioner.UpdateObject(out, revision)
		}
	}
}

func (v *View) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, _ runtime.Object) error {
	s := From(ctx)
	for {
		old := s.get(key)
		if old == nil && !ignoreNotFound {
			return storage.NewKeyNotFoundError(key, 0)
		}
		next, err := v.updated(stamp.From(ctx), key, old, preconditions, update)
		if err != nil {
			return err
		}
		if old != nil && bytes.Equal(old.data, next.data) {
			return v.copyInto(old, out)
		}
		if _, ok := s.swap(old, next); ok {
			return v.copyInto(next, out)
		}
	}
}

func (v *View) updated(at *stamp.Time, key string, old *Entry, preconditions *storage.Preconditions, update storage.UpdateFunc) (*Entry, error) {
	var (
		object runtime.Object
		state  storage.ResponseMeta
		err    error
	)
	if old == nil {
		object = v.New()
		err = runtime.SetZeroValue(object)
	} else {
		object, err = v.copy(old)
		state.ResourceVersion = old.revision
	}
	if err != nil {
		return nil, err
	}
	if err := preconditions.Check(key, object); err != nil {
		return nil, err
	}
	var was runtime.Object
	if at != nil && old != nil {
		was = object.DeepCopyObject() // The update may change it in place.
	}
	if object, _, err = update(object, state); err != nil {
		return nil, err
	}
	at.Storing(object, was)
	return v.encode(key, object)
}

func (v *View) Get(ctx context.Context, key string, options storage.GetOptions, out runtime.Object) error {
	s := From(ctx)
	if err := s.checkReached(options.ResourceVersion); err != nil {
		return err
	}
	if entry := s.get(key); entry != nil {
		return v.copyInto(entry, out)
	}
	if options.IgnoreNotFound {
		return runtime.SetZeroValue(out)
	}
	return storage.NewKeyNotFoundError(key, 0)
}

func (v *View) GetList(ctx context.Context, key string, options storage.ListOptions, list runtime.Object) error {
	s, keys := From(ctx), newSpan(key, options.Recursive)
	at, from, err := storage.ValidateListOptions(keys.key, versioner, options)
	if err != nil {
		return err
	}
	if err := s.checkReached(options.ResourceVersion); err != nil {
		return err
	}
	entries, revision, ok := s.read(keys, from, uint64(at))
	if !ok {
		return expired(uint64(at))
	}
	limit := options.Predicate.Limit
	if options.ResourceVersion == "0" && from == "" {
		limit = 0 // as the real server's watch cache does
	}
	items := make([]runtime.Object, 0, len(entries))
	var next string
	var remaining *int64
	for i, entry := range entries {
		object, err := v.matching(entry, options.Predicate)
		if err != nil {
			return err
		}
		if object == nil {
			continue
		}
		// SetList copies structs shallowly, which is all that encoding them needs. Maps are converted in place.
		if generic, ok := object.(*unstructured.Unstructured); ok {
			object = generic.DeepCopy()
		}
		items = append(items, object)
		if int64(len(items)) == limit {
			next, remaining, err = storage.PrepareContinueToken(entry.key, keys.key, int64(revision), int64(len(entries)), i+1 < len(entries), options)
			if err != nil {
				return err
			}
			break
		}
	}
	if err := meta.SetList(list, items); err != nil {
		return err
	}
	return versioner.UpdateList(list, revision, next, remaining)
}

// matching returns the shared object, or nil if there is no entry or it does not match.
func (v *View) matching(entry *Entry, predicate storage.SelectionPredicate) (runtime.Object, error) {
	if entry == nil {
		return nil, nil
	}
	object, err := v.Object(entry)
	if err != nil {
		return nil, err
	}
	if ok, err := predicate.Matches(object); !ok {
		return nil, err
	}
	return object, nil
}

func (v *View) Stats(ctx context.Context) (storage.Stats, error) {
	return storage.Stats{ObjectCount: int64(len(From(ctx).List(v.Prefix)))}, nil
}

func (v *View) GetCurrentResourceVersion(ctx context.Context) (uint64, error) {
	return From(ctx).revision(), nil
}

// The rest serves the watch cache and health checks, which the fake has no use for.

func (v *View) ReadinessCheck() error                      { return nil }
func (v *View) RequestWatchProgress(context.Context) error { return nil }
func (v *View) CompactRevision() int64                     { return 0 }

// checkReached refuses a resourceVersion from the future.
func (s *Store) checkReached(resourceVersion string) error {
	wanted, err := versioner.ParseResourceVersion(resourceVersion)
	if err != nil || wanted == 0 {
		return err
	}
	if current := s.revision(); wanted > current {
		return storage.NewTooLargeResourceVersionError(wanted, current, 0)
	}
	return nil
}

func expired(revision uint64) *apierrors.StatusError {
	return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d", revision))
}
