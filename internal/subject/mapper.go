package subject

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/sim/gate"
)

// missMapper remembers which kinds the server lacks. An operator that polls for an optional CRD
// would otherwise have the mapper built anew at each try, and virtual time makes those many.
type missMapper struct {
	meta.RESTMapper
	session *gate.Session
	misses  sync.Map
	// own is for a run that has made kinds. The shared mapper would keep them for the next.
	own func() (meta.RESTMapper, error)
}

func (m *missMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if m.session.HasNewKinds() {
		own, err := m.own()
		if err != nil {
			return nil, err
		}
		return own.RESTMapping(kind, versions...)
	}
	key := kind.WithVersion(strings.Join(versions, ","))
	known, _ := m.misses.Load(key)
	if miss, ok := known.(error); ok {
		return nil, miss
	}
	mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
	if meta.IsNoMatchError(err) {
		m.misses.Store(key, err)
	}
	return mapping, err
}
