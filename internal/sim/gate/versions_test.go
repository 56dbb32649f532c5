package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/gate"
	st "github.com/racer/racer/internal/sim/simtest"
)

// The history holds an autoscaler in v2, which has no such field.
func TestAWatchGetsItsEventsInItsOwnVersion(t *testing.T) {
	var got []string
	st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		autoscalers := c.Clientset.AutoscalingV1().HorizontalPodAutoscalers("default")
		o, err := autoscalers.Create(ctx, &autoscalingv1.HorizontalPodAutoscaler{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Spec:       autoscalingv1.HorizontalPodAutoscalerSpec{MaxReplicas: 2, TargetCPUUtilizationPercentage: new(int32(10))},
		}, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		events, err := autoscalers.Watch(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		defer events.Stop()
		o.Spec.TargetCPUUtilizationPercentage = new(int32(20))
		if _, err := autoscalers.Update(ctx, o, metav1.UpdateOptions{}); err != nil {
			return err
		}
		if err := autoscalers.Delete(ctx, "web", metav1.DeleteOptions{}); err != nil {
			return err
		}
		for range 3 {
			event := <-events.ResultChan()
			got = append(got, fmt.Sprint(event.Type, " ", ptr.Deref(event.Object.(*autoscalingv1.HorizontalPodAutoscaler).Spec.TargetCPUUtilizationPercentage, 0)))
		}
		return nil
	})}).Run()
	if want := []string{"ADDED 10", "MODIFIED 20", "DELETED 20"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

const gadgets = `
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  names: {kind: Gadget, plural: gadgets}
  scope: Cluster
  versions:
    - {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v2, served: true, storage: false, schema: *any}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: gadgets, path: /convert}}}
`

// convertGadgets calls "size" in v2 what v1 calls "count".
func convertGadgets(w http.ResponseWriter, request *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, o := range review.Request.Objects {
		converted := strings.NewReplacer("example.com/v1", "example.com/v2", `"count"`, `"size"`).Replace(string(o.Raw))
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Raw: []byte(converted)})
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(kube.JSON(review))
}

func TestAWatchGetsItsEventsThroughAConversionWebhook(t *testing.T) {
	var got []string
	scenario := &model.Scenario{Backend: backend.Fake, Scheme: scheme.Scheme, Attempts: 1, MaxCalls: 100, Timeout: time.Minute}
	scenario.VirtualTime, scenario.Operator.Admits = true, true
	scenario.Subjects = st.Function(func(ctx context.Context, c *model.Clients) error {
		gate.SessionOf(ctx).ServeWebhooks(http.HandlerFunc(convertGadgets))
		in := func(version string) dynamic.ResourceInterface {
			return c.Dynamic.Resource(schema.GroupVersionResource{Group: "example.com", Version: version, Resource: "gadgets"})
		}
		events, err := in("v2").Watch(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		defer events.Stop()
		if _, err := in("v1").Patch(ctx, "g", types.MergePatchType, []byte(`{"spec":{"count":2}}`), metav1.PatchOptions{}); err != nil {
			return err
		}
		if err := in("v1").Delete(ctx, "g", metav1.DeleteOptions{}); err != nil {
			return err
		}
		for range 3 {
			event := <-events.ResultChan()
			got = append(got, fmt.Sprint(event.Type, " ", event.Object.(*kube.Object).Object["spec"]))
		}
		return nil
	})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	crd := &backend.CRD{}
	must(yaml.Unmarshal([]byte(gadgets), crd))
	given, err := kube.Decode([]byte(`{"apiVersion":"example.com/v1","kind":"Gadget","metadata":{"name":"g"},"spec":{"count":1}}`))
	must(err)
	worker, err := sim.NewWorker(t.Context(), scenario)
	must(err)
	defer worker.Close()
	must(worker.Cluster.Install(t.Context(), []*backend.CRD{crd}))
	world, err := worker.Seed(t.Context(), model.World{Given: []*kube.Object{given}})
	must(err)
	run, err := worker.Run(t.Context(), world, sim.Plan{})
	must(err)
	if want := []string{"ADDED map[size:1]", "MODIFIED map[size:2]", "DELETED map[size:2]"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v; the attempts were %v", got, want, run.Attempts)
	}
}
