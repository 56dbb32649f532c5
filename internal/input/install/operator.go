package install

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/input/manifest"
)

// workload is what Deployments, StatefulSets and DaemonSets of any version share.
type workload struct {
	Kind              string `json:"kind"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

func isWorkload(o manifest.Object) bool {
	gvk := o.GroupVersionKind()
	return (gvk.Group == "apps" || gvk.Group == "extensions") && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, gvk.Kind)
}

func (w *workload) serviceAccount() string {
	return cmp.Or(w.Spec.Template.Spec.ServiceAccountName, w.Spec.Template.Spec.DeprecatedServiceAccount, "default")
}

func (r *reader) addOperator() error {
	roles, err := readRoles(r.objects)
	if err != nil {
		return err
	}
	workloads, err := r.workloads()
	if err != nil {
		return err
	}
	if len(workloads) == 0 && r.options.Deployment == "" {
		if r.Operator, err = roles.soleHolder(); err != nil {
			return err
		}
		return r.addWebhooks(nil, nil)
	}
	w, err := choose("deployment", r.options.Deployment, workloads, func(w *workload) string { return w.Name },
		func(w *workload) bool { return r.watchesCRDs(roles.holder(w.Namespace, w.serviceAccount())) },
		func(w *workload) bool { return operatorName.MatchString(w.Name) },
		func(w *workload) bool { return !strings.Contains(w.Name, "webhook") },
	)
	if err != nil {
		return err
	}
	template := &w.Spec.Template
	container, err := choose("container", r.options.Container, template.Spec.Containers, func(c corev1.Container) string { return c.Name },
		func(c corev1.Container) bool {
			return c.Name == template.Annotations["kubectl.kubernetes.io/default-container"]
		},
		func(c corev1.Container) bool { return !strings.Contains(c.Name, "proxy") },
		func(c corev1.Container) bool { return operatorName.MatchString(c.Name) },
	)
	if err != nil {
		return err
	}
	r.Operator = roles.holder(w.Namespace, w.serviceAccount())
	r.Operator.Kind, r.Operator.Name, r.Operator.Image, r.Operator.Template = w.Kind, w.Name, container.Image, template
	for _, c := range template.Spec.InitContainers {
		r.skip("the init container %s: only the operator runs", c.Name)
	}
	p := &pod{r, w, &container}
	return cmp.Or(p.addEnv(), p.addFiles(), r.addWebhooks(p, workloads))
}

func (r *reader) workloads() ([]*workload, error) {
	var workloads []*workload
	for _, o := range r.objects {
		if !isWorkload(o) {
			continue
		}
		w := &workload{}
		if err := o.Decode(w); err != nil {
			return nil, err
		}
		if len(w.Spec.Template.Spec.Containers) == 0 {
			return nil, o.Problem(errors.New("it has no containers"))
		}
		workloads = append(workloads, w)
	}
	return workloads, nil
}

var operatorName = regexp.MustCompile(`(operator|controller|manager)$`)

func (r *reader) watchesCRDs(o *Operator) bool {
	return slices.ContainsFunc(r.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return len(o.Watches(crd)) > 0 })
}

// choose takes the one that is named, or else the one that is left once each hint that fits any has narrowed them.
func choose[T any](what, named string, all []T, name func(T) string, hints ...func(T) bool) (chosen T, err error) {
	left := all
	if named != "" {
		left = slices.DeleteFunc(slices.Clone(all), func(one T) bool { return name(one) != named })
	}
	for _, hint := range hints {
		if fitting := slices.DeleteFunc(slices.Clone(left), func(one T) bool { return !hint(one) }); len(fitting) > 0 {
			left = fitting
		}
	}
	if len(left) == 1 || named != "" && len(left) > 0 {
		return left[0], nil
	}
	problem := &ChoiceError{What: what, Named: named}
	for _, one := range all {
		problem.Choices = append(problem.Choices, name(one))
	}
	return chosen, problem
}
