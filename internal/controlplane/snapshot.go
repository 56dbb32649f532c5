package controlplane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
)

// A Snapshot is every stored object at one moment. It can be restored any number of times.
type Snapshot struct {
	values map[string][]byte
}

// Snapshot records every stored object.
func (p *Plane) Snapshot(ctx context.Context) (*Snapshot, error) {
	snapshot := &Snapshot{}
	err := p.exclusively(ctx, func(ctx context.Context) error {
		err := p.store.refresh(ctx)
		snapshot.values = maps.Clone(p.store.values)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("snapshot the control plane: %w", err)
	}
	return snapshot, nil
}

// Restore puts every object back as the snapshot has it, UID included, and
// removes all others. It bypasses the API server, so no finalizer or policy can
// stop it. An object that it rewrites gets a new resourceVersion.
func (p *Plane) Restore(ctx context.Context, snapshot *Snapshot) error {
	if snapshot == nil || snapshot.values == nil {
		return errors.New("restore the control plane: no snapshot was given")
	}
	if err := p.exclusively(ctx, func(ctx context.Context) error { return p.restore(ctx, snapshot) }); err != nil {
		return fmt.Errorf("restore the control plane: %w", err)
	}
	return nil
}

func (p *Plane) restore(ctx context.Context, snapshot *Snapshot) error {
	if err := p.store.refresh(ctx); err != nil {
		return err
	}
	changes := p.store.changesTo(snapshot.values)

	var outdatedCRDs []string
	for _, c := range changes {
		if name, isCRD := strings.CutPrefix(c.key, crdKeyPrefix); isCRD && p.store.values[c.key] != nil {
			outdatedCRDs = append(outdatedCRDs, name)
		}
	}
	if len(outdatedCRDs) > 0 {
		for _, name := range outdatedCRDs {
			if err := p.finishCleanup(ctx, name); err != nil {
				return err
			}
		}
		if err := p.withdrawCRDs(ctx, outdatedCRDs); err != nil {
			return err
		}
		return p.restore(ctx, snapshot)
	}

	// The server makes an IPAddress again while its cache still has the Service, so those go last.
	var first, last []change
	for _, c := range changes {
		if c.value == nil && resourceOf(c.key) == "ipaddresses" {
			last = append(last, c)
		} else {
			first = append(first, c)
		}
	}
	if err := p.writeAndSettle(ctx, first); err != nil || len(last) == 0 {
		return err
	}
	return p.writeAndSettle(ctx, last)
}

func (p *Plane) writeAndSettle(ctx context.Context, changes []change) error {
	if err := p.store.write(ctx, changes); err != nil {
		return err
	}
	return p.settle(ctx)
}

// bootstrapKeys are written by the API server some time after it reports that it is healthy.
var bootstrapKeys = []string{
	"namespaces/default",
	"namespaces/kube-node-lease",
	"namespaces/kube-public",
	"namespaces/kube-system",
	"services/specs/default/kubernetes",
	"configmaps/kube-system/extension-apiserver-authentication",
	"configmaps/kube-system/kube-apiserver-legacy-service-account-token-tracking",
}

func (p *Plane) recordPristine(ctx context.Context) error {
	err := await(ctx, "the API server to be ready", func() error {
		if err := p.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		if err := p.store.refresh(ctx); err != nil {
			return err
		}
		for _, key := range bootstrapKeys {
			if p.store.values[registry+key] == nil {
				return fmt.Errorf("%s does not exist", key)
			}
		}
		return nil
	})
	p.pristine = &Snapshot{values: maps.Clone(p.store.values)}
	p.store.unsettled.Clear()
	return err
}
