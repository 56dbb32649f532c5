package drivers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/racer/racer/harness"
)

// Config describes a subject and the worlds to try it in. Only Marks is required.
type Config struct {
	Marks Marks

	// Kinds defaults to all of this package's that Marks.Owner can own. The fixed world uses the first.
	Kinds []Kind
	// Namespaces defaults to "default" and "second", or to that of a namespaced Marks.Owner.
	Namespaces []string
	// MinObjects and MaxObjects bound the objects in a generated world, not
	// counting Marks.Owner. They default to 1, and to 7 more than MinObjects.
	MinObjects, MaxObjects int
	// Scheme becomes the scenario's. It is needed if Marks.Owner is of a custom Go type.
	Scheme *runtime.Scheme

	// TakesOver says that the subject is meant to overwrite or delete strangers' objects.
	TakesOver bool
	// GoneCountsAsPruned says that a pruner is meant to report an object that it found already gone.
	GoneCountsAsPruned bool
}

const (
	defaultSpread = 7
	// In a given world these only stand for UIDs: the owner's, and that of an earlier object of its name.
	ownerUID    types.UID = "00000000-0000-4000-8000-000000000001"
	namesakeUID types.UID = "00000000-0000-4000-8000-000000000002"
)

// complete checks the configuration, and returns a copy with its defaults.
func (c Config) complete() (Config, error) {
	if err := c.completeMarks(); err != nil {
		return c, err
	}
	if c.MinObjects < 0 || c.MaxObjects < 0 || c.MaxObjects > 0 && c.MaxObjects < c.MinObjects {
		return c, fmt.Errorf("MinObjects %d and MaxObjects %d make no range", c.MinObjects, c.MaxObjects)
	}
	c.MinObjects = cmp.Or(c.MinObjects, 1)
	c.MaxObjects = cmp.Or(c.MaxObjects, c.MinObjects+defaultSpread)
	home := ""
	if c.Marks.Owner != nil {
		home = c.Marks.Owner.GetNamespace()
	}
	err := errors.Join(c.completeKinds(home), c.completeNamespaces(home))
	return c, err
}

func (c *Config) completeMarks() error {
	m := c.Marks
	if len(m.Labels) == 0 && len(m.Annotations) == 0 && m.Owner == nil {
		return errors.New("the Marks are empty: set the Labels, Annotations or Owner by which the subject knows its objects")
	}
	faults := metavalidation.ValidateLabels(m.Labels, field.NewPath("Marks", "Labels"))
	if faults = append(faults, apivalidation.ValidateAnnotations(m.Annotations, field.NewPath("Marks", "Annotations"))...); len(faults) > 0 {
		return faults.ToAggregate()
	}
	if m.Owner != nil && (reflect.ValueOf(m.Owner).IsNil() || m.Owner.GetName() == "") {
		return errors.New("the object in Marks.Owner has no name")
	}
	if c.Marks = m.clone(); m.Owner == nil {
		return nil
	}
	kind, err := apiutil.GVKForObject(m.Owner, cmp.Or(c.Scheme, scheme.Scheme))
	if err != nil {
		return fmt.Errorf("the type of Marks.Owner must be in the Scheme: %w", err)
	}
	c.Marks.Owner.GetObjectKind().SetGroupVersionKind(kind)
	c.Marks.Owner.SetUID(ownerUID)
	return nil
}

// completeKinds takes the namespace to which the owner confines its objects, if it does.
func (c *Config) completeKinds(home string) error {
	outOfReach := func(k Kind) bool { return k.ClusterScoped && home != "" }
	if c.Kinds = slices.Clone(c.Kinds); len(c.Kinds) == 0 {
		c.Kinds = slices.DeleteFunc([]Kind{ConfigMaps(), Secrets(), Deployments(), ClusterRoles(), Widgets(), ClusterWidgets()}, outOfReach)
	}
	for i, k := range c.Kinds {
		switch {
		case k.GVK.Kind == "" || k.GVK.Version == "" || k.Content == nil:
			return fmt.Errorf("kind %d needs a GVK and a Content generator", i+1)
		case slices.ContainsFunc(c.Kinds[:i], func(other Kind) bool { return other.GVK.GroupKind() == k.GVK.GroupKind() }):
			return fmt.Errorf("the kind %s is listed twice", k.GVK.Kind)
		case outOfReach(k):
			return fmt.Errorf("an owner in namespace %s cannot own the cluster-scoped kind %s", home, k.GVK.Kind)
		}
	}
	return nil
}

func (c *Config) completeNamespaces(home string) error {
	switch {
	case len(c.Namespaces) > 0:
		c.Namespaces = slices.Clone(c.Namespaces)
	case home != "":
		c.Namespaces = []string{home}
	default:
		c.Namespaces = []string{metav1.NamespaceDefault, "second"}
	}
	for i, name := range c.Namespaces {
		switch faults := apivalidation.ValidateNamespaceName(name, false); {
		case len(faults) > 0:
			return fmt.Errorf("namespace %q: %s", name, strings.Join(faults, "; "))
		case slices.Contains(c.Namespaces[:i], name):
			return fmt.Errorf("the namespace %s is listed twice", name)
		case home != "" && name != home:
			return fmt.Errorf("an owner in namespace %s cannot own objects in %s", home, name)
		}
	}
	return nil
}

// scenario returns what both drivers share.
func (c Config) scenario(fixed harness.World) harness.Scenario {
	s := harness.Scenario{
		Given: fixed.Given, Input: fixed.Input, Scheme: c.Scheme,
		ProtectStrangers: !c.TakesOver, Own: []harness.Selector{{Name: ownPrefix + "*"}},
	}
	if owner := c.Marks.Owner; owner != nil {
		kind := owner.GetObjectKind().GroupVersionKind().GroupKind()
		selector := harness.Selector{Kind: kind.String(), Namespace: owner.GetNamespace(), Name: owner.GetName()}
		s.Own, s.SubjectOnly = append(s.Own, selector), []harness.Selector{selector}
	} else if len(c.Marks.Annotations) == 0 {
		s.Own = []harness.Selector{{Labels: labels.Set(c.Marks.Labels).String()}}
	}
	for _, k := range c.Kinds {
		if k.CRD != nil {
			s.CRDs = append(s.CRDs, k.CRD)
		}
	}
	return s
}

// invalid returns a scenario that every search refuses, for that reason.
func invalid(err error) harness.Scenario {
	refuse := func(context.Context, *harness.Env) error { return fmt.Errorf("drivers: %w", err) }
	return harness.Scenario{Setup: refuse, Subject: refuse}
}
