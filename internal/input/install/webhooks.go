package install

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/internal/input/manifest"
)

const defaultServicePort = 443

// addWebhooks brings the configurations to v1, finds the operator's port, and
// drops the webhooks that another workload serves. p is nil if there is no workload.
func (r *reader) addWebhooks(p *pod, workloads []*workload) error {
	services, err := decodeAll[corev1.Service](r.objects, "", "Service")
	if err != nil {
		return err
	}
	// route returns the other workload that a Service leads to, if it does.
	route := func(namespace, name string, port *int32) *workload {
		i := slices.IndexFunc(services, func(s *corev1.Service) bool { return s.Namespace == namespace && s.Name == name })
		if i < 0 || p == nil {
			return nil
		}
		selects := func(w *workload) bool {
			return w.Namespace == namespace && labels.SelectorFromSet(services[i].Spec.Selector).Matches(labels.Set(w.Spec.Template.Labels))
		}
		if other := slices.IndexFunc(workloads, selects); other >= 0 && !selects(p.workload) {
			return workloads[other]
		}
		r.Operator.WebhookPort = cmp.Or(r.Operator.WebhookPort, p.portBehind(services[i], ptr.Deref(port, defaultServicePort)))
		return nil
	}
	for _, o := range r.objects {
		if gvk := o.GroupVersionKind(); gvk.Group != admissionv1.GroupName || !strings.HasSuffix(gvk.Kind, "WebhookConfiguration") {
			continue
		}
		webhooks := modernize(o)
		var configuration admissionv1.ValidatingWebhookConfiguration
		if err := o.Decode(&configuration); err != nil {
			return err
		}
		kept := []any{}
		for i, webhook := range configuration.Webhooks {
			if to := webhook.ClientConfig.Service; to != nil {
				if other := route(to.Namespace, to.Name, to.Port); other != nil {
					r.skip("the webhook %s: %s serves it, and only the operator runs", webhook.Name, other.Name)
					continue
				}
			}
			kept = append(kept, webhooks[i])
		}
		o.Object["webhooks"] = kept
	}
	for _, crd := range r.CRDs {
		if c := crd.Spec.Conversion; c != nil && c.Webhook != nil && c.Webhook.ClientConfig != nil && c.Webhook.ClientConfig.Service != nil {
			to := c.Webhook.ClientConfig.Service
			if other := route(to.Namespace, to.Name, to.Port); other != nil {
				r.skip("the conversion webhook of %s: %s serves it, and only the operator runs", crd.Name, other.Name)
				crd.Spec.Conversion = nil
			}
		}
	}
	return nil
}

// modernize returns a configuration's webhooks without their CA bundles and, from v1beta1, with its defaults spelt out.
func modernize(o manifest.Object) []any {
	old := o.GroupVersionKind().Version == "v1beta1"
	if old {
		o.SetAPIVersion(admissionv1.SchemeGroupVersion.String())
	}
	webhooks, _ := o.Object["webhooks"].([]any)
	for _, item := range webhooks {
		webhook, ok := item.(map[string]any)
		if !ok {
			continue
		}
		unstructured.RemoveNestedField(webhook, "clientConfig", "caBundle")
		if !old {
			continue
		}
		for key, value := range map[string]any{
			"failurePolicy": "Ignore", "matchPolicy": "Exact", "timeoutSeconds": int64(30), "admissionReviewVersions": []any{"v1beta1"},
		} {
			if webhook[key] == nil {
				webhook[key] = value
			}
		}
		if webhook["sideEffects"] != "None" {
			webhook["sideEffects"] = "NoneOnDryRun"
		}
	}
	return webhooks
}

func (p *pod) portBehind(service *corev1.Service, port int32) int {
	for _, offered := range service.Spec.Ports {
		if offered.Port != port {
			continue
		}
		if offered.TargetPort.Type == intstr.Int {
			return int(cmp.Or(offered.TargetPort.IntVal, port))
		}
		for _, open := range p.container.Ports {
			if open.Name == offered.TargetPort.StrVal {
				return int(open.ContainerPort)
			}
		}
	}
	return 0
}
