package controlplane

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A sentinel shows that a cache inside the API server has caught up. The server
// learns of changes to a resource in order, so once a new object of that
// resource has its effect, all earlier changes have theirs.
type sentinel struct {
	objects map[string]runtime.Object // By key, without the registry prefix.
	seen    func(context.Context) error
}

// A cache is a part of the API server that acts on its own copy of some resources.
type cache struct {
	name      string
	resources []string
	sentinel  func(p *Plane, name string) sentinel
}

var caches = []cache{
	{"namespace admission", []string{
		"namespaces",
		// These have no sentinel of their own. The server hears of them from etcd
		// before it hears of the namespace sentinel, but on other goroutines, so
		// for them the wait is a close bound and no proof.
		"apiextensions.k8s.io", "ingressclasses", "ipaddresses", "limitranges", "priorityclasses",
		"resourcequotas", "runtimeclasses", "servicecidrs", "services", "storageclasses",
	}, namespaceSentinel},
	{"authorization", []string{"clusterroles", "clusterrolebindings", "roles", "rolebindings"}, rbacSentinel},
	{"mutating webhooks", []string{"mutatingwebhookconfigurations"}, mutatingWebhookSentinel},
	{"mutating policies", []string{"mutatingadmissionpolicies", "mutatingadmissionpolicybindings"}, mutatingPolicySentinel},
	{"admission policies", []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings"}, policySentinel},
	{"validating webhooks", []string{"validatingwebhookconfigurations"}, validatingWebhookSentinel},
}

// Settle returns when the API server acts on the namespaces, RBAC rules,
// admission policies, webhook configurations and CRDs that are stored now. If
// none of them has changed, it costs one read of etcd. A changed policy takes
// up to a second, which is how often the server compiles them.
func (p *Plane) Settle(ctx context.Context) error {
	err := p.exclusively(ctx, func(ctx context.Context) error {
		if err := p.store.refresh(ctx); err != nil {
			return err
		}
		return p.settle(ctx)
	})
	if err != nil {
		return fmt.Errorf("settle the control plane: %w", err)
	}
	return nil
}

func (p *Plane) settle(ctx context.Context) error {
	changed := sets.New[string]()
	var crds []string
	for key := range p.store.unsettled {
		changed.Insert(resourceOf(key))
		if name, isCRD := strings.CutPrefix(key, crdKeyPrefix); isCRD {
			crds = append(crds, name)
		}
	}
	for _, c := range caches {
		if slices.ContainsFunc(c.resources, changed.Has) {
			if err := p.catchUp(ctx, c); err != nil {
				return err
			}
		}
	}
	if err := p.awaitDiscovery(ctx, crds); err != nil {
		return err
	}
	p.store.unsettled.Clear()
	return nil
}

func (p *Plane) catchUp(ctx context.Context, c cache) error {
	s := c.sentinel(p, p.sentinelName())
	return p.withObjects(ctx, s.objects, func() error {
		return await(ctx, c.name+" to catch up", func() error { return s.seen(ctx) })
	})
}

// sentinelName is new each time, since the last sentinel may linger in a cache.
// It sorts first, as the server consults webhooks in the order of their names.
func (p *Plane) sentinelName() string {
	p.sentinels++
	return fmt.Sprintf("0-racer-sentinel-%d", p.sentinels)
}

// withObjects keeps the objects in etcd while work runs.
func (p *Plane) withObjects(ctx context.Context, objects map[string]runtime.Object, work func() error) error {
	var puts, deletes []change
	for key, object := range objects {
		value, err := json.Marshal(object)
		if err != nil {
			return err
		}
		puts = append(puts, change{registry + key, value})
		deletes = append(deletes, change{key: registry + key})
	}
	err := p.store.write(ctx, puts)
	if err == nil {
		err = work()
	}
	// They must go even if the caller has given up, or a snapshot would keep them.
	cleanup, cancel := context.WithTimeout(p.life, 10*time.Second)
	defer cancel()
	if cleanupErr := p.store.write(cleanup, deletes); err == nil {
		err = cleanupErr
	}
	return err
}
