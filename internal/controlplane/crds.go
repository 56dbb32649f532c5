package controlplane

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
)

const crdKeyPrefix = registry + "apiextensions.k8s.io/customresourcedefinitions/"

// InstallCRDs creates the definitions, in place of any of the same name, and
// returns when they are served and in discovery.
func (p *Plane) InstallCRDs(ctx context.Context, crds ...*apiextensionsv1.CustomResourceDefinition) error {
	if slices.Contains(crds, nil) {
		return errors.New("install CRDs: one of them is nil")
	}
	return p.exclusively(ctx, func(ctx context.Context) error {
		for _, step := range []func(context.Context, *apiextensionsv1.CustomResourceDefinition) error{p.createCRD, p.establishCRD} {
			for _, crd := range crds {
				if err := step(ctx, crd); err != nil {
					return fmt.Errorf("install CRD %s: %w", crd.Name, err)
				}
			}
		}
		if err := p.store.refresh(ctx); err != nil {
			return err
		}
		return p.settle(ctx)
	})
}

func (p *Plane) createCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	crd = crd.DeepCopy()
	crd.ResourceVersion = ""
	_, err := p.crds.Create(ctx, crd, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		if err = p.withdrawCRDs(ctx, []string{crd.Name}); err == nil {
			_, err = p.crds.Create(ctx, crd, metav1.CreateOptions{})
		}
	}
	return err
}

// establishCRD waits for the Established condition and backdates it, since the
// server delays each create by 2 s while that condition is under 5 s old.
func (p *Plane) establishCRD(ctx context.Context, wanted *apiextensionsv1.CustomResourceDefinition) error {
	var refusal error
	err := await(ctx, "it to be established", func() error {
		crd, err := p.crds.Get(ctx, wanted.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if names := apihelpers.FindCRDCondition(crd, apiextensionsv1.NamesAccepted); names != nil && names.Status == apiextensionsv1.ConditionFalse {
			refusal = fmt.Errorf("its names were refused: %s", names.Message)
			return nil
		}
		if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
			return errors.New("it is not established")
		}
		apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Hour))
		_, err = p.crds.UpdateStatus(ctx, crd, metav1.UpdateOptions{})
		return err
	})
	return errors.Join(err, refusal)
}

// finishCleanup lets the server finish emptying a terminating CRD, by removing
// the objects that finalizers hold. Until it has seen them gone, which it checks
// every 5 s, it would not begin on another deletion of that name.
func (p *Plane) finishCleanup(ctx context.Context, name string) error {
	plural, group, _ := strings.Cut(name, ".")
	return await(ctx, "the server to empty CRD "+name, func() error {
		crd, err := p.crds.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil || crd.DeletionTimestamp == nil || !apihelpers.CRDHasFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer) {
			return err
		}
		if err := p.store.refresh(ctx); err != nil {
			return err
		}
		var deletes []change
		for key := range p.store.values {
			if strings.HasPrefix(key, registry+group+"/"+plural+"/") {
				deletes = append(deletes, change{key: key})
			}
		}
		return cmp.Or(p.store.write(ctx, deletes), errors.New("it is still terminating"))
	})
}

// withdrawCRDs removes definitions, but not their objects, and waits until they
// are no longer served. A definition is replaced this way because nothing shows
// when the server has taken up a changed schema.
func (p *Plane) withdrawCRDs(ctx context.Context, names []string) error {
	var deletes []change
	for _, name := range names {
		deletes = append(deletes, change{key: crdKeyPrefix + name})
	}
	if err := p.store.write(ctx, deletes); err != nil {
		return err
	}
	return p.awaitDiscovery(ctx, names)
}

// awaitDiscovery waits until the server offers just those versions of the named CRDs that are stored as served.
func (p *Plane) awaitDiscovery(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	return await(ctx, "discovery to agree with the stored CRDs", func() error {
		body, err := p.client.Discovery().RESTClient().Get().AbsPath("/apis").SetHeader("Accept", discovery.AcceptV2).DoRaw(ctx)
		if err != nil {
			return err
		}
		var groups discoveryv2.APIGroupDiscoveryList
		if err := json.Unmarshal(body, &groups); err != nil {
			return err
		}
		for _, name := range names {
			if err := p.checkServed(ctx, name, groups.Items); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	})
}

func (p *Plane) checkServed(ctx context.Context, name string, groups []discoveryv2.APIGroupDiscovery) error {
	plural, group, _ := strings.Cut(name, ".")
	want, err := p.servedVersions(ctx, name)
	if err != nil {
		return err
	}
	var got []string
	for _, g := range groups {
		if g.Name != group {
			continue
		}
		for _, v := range g.Versions {
			if v.Freshness == discoveryv2.DiscoveryFreshnessStale || len(v.Resources) == 0 {
				return fmt.Errorf("version %s of its group is stale", v.Version)
			}
			if slices.ContainsFunc(v.Resources, func(r discoveryv2.APIResourceDiscovery) bool { return r.Resource == plural }) {
				got = append(got, v.Version)
			}
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		return fmt.Errorf("discovery has versions %v, want %v", got, want)
	}
	for _, version := range want {
		// The older form of discovery is kept apart, and is what RESTMappers fall back on.
		var list metav1.APIResourceList
		if err := p.client.Discovery().RESTClient().Get().AbsPath("/apis", group, version).Do(ctx).Into(&list); err != nil {
			return err
		}
		if !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == plural }) {
			return fmt.Errorf("/apis/%s/%s does not list it", group, version)
		}
	}
	return nil
}

func (p *Plane) servedVersions(ctx context.Context, name string) ([]string, error) {
	crd, err := p.crds.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted) && !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return nil, nil
	}
	var versions []string
	for _, version := range crd.Spec.Versions {
		if version.Served {
			versions = append(versions, version.Name)
		}
	}
	slices.Sort(versions)
	return versions, nil
}
