package builtin

import (
	"context"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// conversion links a served version to the stored one.
type conversion struct {
	newStored            func() message
	toStored, fromStored func(in, out runtime.Object)
	// loses reports whether a request reaches an object of which something does not survive the conversion. It may be nil.
	loses func(context.Context, *request.RequestInfo) bool
	// loss says what that is.
	loss string
}

var eventConversion = &conversion{
	newStored: func() message { return &corev1.Event{} },
	toStored: func(in, out runtime.Object) {
		e := in.(*eventsv1.Event)
		*out.(*corev1.Event) = corev1.Event{
			ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Series: (*corev1.EventSeries)(e.Series),
			ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
			Action: e.Action, Reason: e.Reason, Type: e.Type, Message: e.Note, InvolvedObject: e.Regarding, Related: e.Related,
			Source: e.DeprecatedSource, Count: e.DeprecatedCount,
			FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp,
		}
	},
	fromStored: func(in, out runtime.Object) {
		e := in.(*corev1.Event)
		*out.(*eventsv1.Event) = eventsv1.Event{
			ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Series: (*eventsv1.EventSeries)(e.Series),
			ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
			Action: e.Action, Reason: e.Reason, Type: e.Type, Note: e.Message, Regarding: e.InvolvedObject, Related: e.Related,
			DeprecatedSource: e.Source, DeprecatedCount: e.Count,
			DeprecatedFirstTimestamp: e.FirstTimestamp, DeprecatedLastTimestamp: e.LastTimestamp,
		}
	},
}

var autoscalerConversion = &conversion{
	newStored:  func() message { return &autoscalingv2.HorizontalPodAutoscaler{} },
	toStored:   autoscalerToV2,
	fromStored: autoscalerToV1,
	loses:      losesAutoscaling,
	loss:       "The fake keeps only the CPU target of a HorizontalPodAutoscaler that goes through autoscaling/v1.",
}

var autoscalerView = readOnlyView[autoscalingv2.HorizontalPodAutoscaler]("horizontalpodautoscalers")

func losesAutoscaling(ctx context.Context, info *request.RequestInfo) bool {
	return slices.ContainsFunc(stored[*autoscalingv2.HorizontalPodAutoscaler](ctx, autoscalerView, info.Namespace), func(a *autoscalingv2.HorizontalPodAutoscaler) bool {
		return (info.Name == "" || info.Name == a.Name) && !fitsV1(a)
	})
}

// fitsV1 reports whether an autoscaler has none of what a real server carries in annotations there.
func fitsV1(v2 *autoscalingv2.HorizontalPodAutoscaler) bool {
	for annotation := range v2.Annotations {
		if strings.HasPrefix(annotation, "autoscaling.alpha.kubernetes.io/") {
			return false
		}
	}
	var v1 autoscalingv1.HorizontalPodAutoscaler
	var back autoscalingv2.HorizontalPodAutoscaler
	autoscalerToV1(v2, &v1)
	autoscalerToV2(&v1, &back)
	return equality.Semantic.DeepEqual(v2.Spec, back.Spec) && equality.Semantic.DeepEqual(v2.Status, back.Status)
}

func autoscalerToV2(in, out runtime.Object) {
	v1, v2 := in.(*autoscalingv1.HorizontalPodAutoscaler), out.(*autoscalingv2.HorizontalPodAutoscaler)
	v2.ObjectMeta = v1.ObjectMeta
	v2.Spec = autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(v1.Spec.ScaleTargetRef),
		MinReplicas:    v1.Spec.MinReplicas, MaxReplicas: v1.Spec.MaxReplicas,
	}
	v2.Status = autoscalingv2.HorizontalPodAutoscalerStatus{
		ObservedGeneration: v1.Status.ObservedGeneration, LastScaleTime: v1.Status.LastScaleTime,
		CurrentReplicas: v1.Status.CurrentReplicas, DesiredReplicas: v1.Status.DesiredReplicas,
	}
	if target := v1.Spec.TargetCPUUtilizationPercentage; target != nil {
		v2.Spec.Metrics = []autoscalingv2.MetricSpec{{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricSource{
				Name:   corev1.ResourceCPU,
				Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: target},
			},
		}}
	}
	if current := v1.Status.CurrentCPUUtilizationPercentage; current != nil {
		v2.Status.CurrentMetrics = []autoscalingv2.MetricStatus{{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricStatus{
				Name: corev1.ResourceCPU, Current: autoscalingv2.MetricValueStatus{AverageUtilization: current},
			},
		}}
	}
}

func autoscalerToV1(in, out runtime.Object) {
	v2, v1 := in.(*autoscalingv2.HorizontalPodAutoscaler), out.(*autoscalingv1.HorizontalPodAutoscaler)
	v1.ObjectMeta = v2.ObjectMeta
	v1.Spec = autoscalingv1.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv1.CrossVersionObjectReference(v2.Spec.ScaleTargetRef),
		MinReplicas:    v2.Spec.MinReplicas, MaxReplicas: v2.Spec.MaxReplicas,
	}
	v1.Status = autoscalingv1.HorizontalPodAutoscalerStatus{
		ObservedGeneration: v2.Status.ObservedGeneration, LastScaleTime: v2.Status.LastScaleTime,
		CurrentReplicas: v2.Status.CurrentReplicas, DesiredReplicas: v2.Status.DesiredReplicas,
	}
	for _, metric := range v2.Spec.Metrics {
		if metric.Resource != nil && metric.Resource.Name == corev1.ResourceCPU {
			v1.Spec.TargetCPUUtilizationPercentage = metric.Resource.Target.AverageUtilization
		}
	}
	for _, metric := range v2.Status.CurrentMetrics {
		if metric.Resource != nil && metric.Resource.Name == corev1.ResourceCPU {
			v1.Status.CurrentCPUUtilizationPercentage = metric.Resource.Current.AverageUtilization
		}
	}
}
