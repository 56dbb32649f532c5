package controlplane

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	registry = "/registry/"

	maxTxnOps   = 1024
	maxTxnBytes = 1 << 20 // etcd refuses requests above 1.5 MiB.
)

// A store mirrors the API server's keys in etcd, so that only values that changed cross the wire.
type store struct {
	etcd     *clientv3.Client
	values   map[string][]byte // The slices are never written to.
	revision int64             // values holds every change up to here.

	// unsettled has the keys whose last change the API server's caches may not have seen.
	unsettled sets.Set[string]
}

// A change puts a value under a key, or deletes the key if the value is nil.
type change struct {
	key   string
	value []byte
}

func openStore(endpoint string) (*store, error) {
	etcd, err := clientv3.New(clientv3.Config{
		Endpoints: []string{endpoint},
		Logger:    zap.NewNop(),
		// The client's service config would change the balancer during the first dial, which gRPC logs as a failure.
		DialOptions: []grpc.DialOption{grpc.WithNoProxy(), grpc.WithDisableServiceConfig()},
	})
	if err != nil {
		return nil, fmt.Errorf("connect to etcd: %w", err)
	}
	return &store{etcd: etcd, values: map[string][]byte{}, unsettled: sets.New[string]()}, nil
}

// refresh brings the mirror up to date.
func (s *store) refresh(ctx context.Context) error {
	changed, err := s.etcd.Get(ctx, registry, clientv3.WithPrefix(), clientv3.WithMinModRev(s.revision+1))
	if err != nil {
		return fmt.Errorf("read etcd: %w", err)
	}
	for _, kv := range changed.Kvs {
		s.record(change{string(kv.Key), kv.Value})
	}
	// Count ignores the revision filter, so it tells whether any key has gone.
	if int(changed.Count) != len(s.values) {
		all, err := s.etcd.Get(ctx, registry, clientv3.WithPrefix(), clientv3.WithKeysOnly(), clientv3.WithRev(changed.Header.Revision))
		if err != nil {
			return fmt.Errorf("read etcd: %w", err)
		}
		present := make(sets.Set[string], len(all.Kvs))
		for _, kv := range all.Kvs {
			present.Insert(string(kv.Key))
		}
		for key := range s.values {
			if !present.Has(key) {
				s.record(change{key: key})
			}
		}
	}
	s.revision = changed.Header.Revision
	return nil
}

func (s *store) record(c change) {
	if bytes.Equal(s.values[c.key], c.value) {
		return
	}
	s.unsettled.Insert(c.key)
	if c.value == nil {
		delete(s.values, c.key)
	} else {
		s.values[c.key] = c.value
	}
}

// changesTo lists what would turn the mirrored state into the wanted one.
func (s *store) changesTo(want map[string][]byte) []change {
	var changes []change
	for key, value := range s.values {
		if want[key] == nil && !keptByServer(key, value) {
			changes = append(changes, change{key: key})
		}
	}
	for key, value := range want {
		if !bytes.Equal(s.values[key], value) && !keptByServer(key, value) {
			changes = append(changes, change{key, value})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(a.key, b.key) })
	return changes
}

// keptByServer tells the keys that the API server maintains by itself: its
// leases, and the APIService that it registers for each CRD's group.
func keptByServer(key string, value []byte) bool {
	switch resourceOf(key) {
	case "masterleases", "peerserverleases":
		return true
	case "leases":
		return bytes.Contains(value, []byte("apiserver.kubernetes.io/identity"))
	case "apiregistration.k8s.io":
		return bytes.Contains(value, []byte(`"kube-aggregator.kubernetes.io/automanaged":"true"`))
	}
	return false
}

// resourceOf returns the first part of a key: a built-in resource, or the group of any other.
func resourceOf(key string) string {
	resource, _, _ := strings.Cut(strings.TrimPrefix(key, registry), "/")
	return resource
}

// write makes the changes in as few transactions as etcd allows.
func (s *store) write(ctx context.Context, changes []change) error {
	for len(changes) > 0 {
		var ops []clientv3.Op
		size := 0
		for _, c := range changes[:min(len(changes), maxTxnOps)] {
			if size += len(c.key) + len(c.value); size > maxTxnBytes && len(ops) > 0 {
				break
			}
			if c.value == nil {
				ops = append(ops, clientv3.OpDelete(c.key))
			} else {
				ops = append(ops, clientv3.OpPut(c.key, string(c.value)))
			}
		}
		if _, err := s.etcd.Txn(ctx).Then(ops...).Commit(); err != nil {
			return fmt.Errorf("write to etcd: %w", err)
		}
		for _, c := range changes[:len(ops)] {
			s.record(c)
		}
		changes = changes[len(ops):]
	}
	return nil
}
