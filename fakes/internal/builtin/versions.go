package builtin

import (
	"reflect"
	"sync"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/racer/racer/internal/kinds"
)

// equivalents has the kinds that are served in two versions. A webhook for one gets the writes to both.
var equivalents = sync.OnceValue(func() runtime.EquivalentResourceMapper {
	registry := runtime.NewEquivalentResourceRegistryWithIdentity(func(resource schema.GroupResource) string {
		if resource.Resource == "events" {
			return "events"
		}
		return ""
	})
	for _, r := range Resources() {
		if r.Kind == "Event" || r.Kind == "HorizontalPodAutoscaler" {
			for _, subresource := range append([]string{""}, r.Subresources...) {
				registry.RegisterKindFor(r.GroupVersionResource, subresource, r.GroupVersion().WithKind(r.Kind))
			}
		}
	}
	return registry
})

var equivalentTypes = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	for version, object := range map[schema.GroupVersion]runtime.Object{
		corev1.SchemeGroupVersion: &corev1.Event{}, eventsv1.SchemeGroupVersion: &eventsv1.Event{},
		autoscalingv1.SchemeGroupVersion: &autoscalingv1.HorizontalPodAutoscaler{}, autoscalingv2.SchemeGroupVersion: &autoscalingv2.HorizontalPodAutoscaler{},
	} {
		scheme.AddKnownTypes(version, object)
		scheme.AddTypeDefaultingFunc(object, func(object any) { kinds.Default(object.(runtime.Object)) })
	}
	return scheme
})

// withVersions lets admission convert a built-in kind, whose own scheme has one version and no conversions.
func withVersions(a admission.Attributes, o admission.ObjectInterfaces) admission.ObjectInterfaces {
	if o.GetEquivalentResourceMapper() != nil { // The handler of custom resources has seen to it.
		return o
	}
	all := &admission.RuntimeObjectInterfaces{
		ObjectCreater: o.GetObjectCreater(), ObjectTyper: o.GetObjectTyper(), ObjectDefaulter: o.GetObjectDefaulter(), //nolint:misspell // The field's name.
		ObjectConvertor: versionConvertor{o.GetObjectConvertor()}, EquivalentResourceMapper: equivalents(),
	}
	if scheme := equivalentTypes(); scheme.Recognizes(a.GetKind()) {
		all.ObjectCreater, all.ObjectTyper, all.ObjectDefaulter = scheme, scheme, scheme //nolint:misspell // The field's name.
	}
	return all
}

type versionConvertor struct{ runtime.ObjectConvertor }

func (c versionConvertor) Convert(in, out, context any) error {
	from, to := in.(runtime.Object).DeepCopyObject(), out.(runtime.Object)
	if reflect.TypeOf(from) == reflect.TypeOf(to) {
		reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem())
		return nil
	}
	switch from.(type) {
	case *eventsv1.Event:
		eventConversion.toStored(from, to)
	case *corev1.Event:
		eventConversion.fromStored(from, to)
	case *autoscalingv1.HorizontalPodAutoscaler:
		autoscalerToV2(from, to)
	case *autoscalingv2.HorizontalPodAutoscaler:
		autoscalerToV1(from, to)
	default:
		return c.ObjectConvertor.Convert(in, out, context)
	}
	return nil
}
