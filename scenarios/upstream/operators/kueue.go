package operators

import (
	"context"
	"errors"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	config "sigs.k8s.io/kueue/apis/config/v1beta2"
	api "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/cache/queue"
	cache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/controller/core"
	"sigs.k8s.io/kueue/pkg/controller/core/indexer"
	"sigs.k8s.io/kueue/pkg/controller/jobframework"
	"sigs.k8s.io/kueue/pkg/controller/jobs/job"
	"sigs.k8s.io/kueue/pkg/scheduler"
	"sigs.k8s.io/kueue/pkg/scheduler/preemption/expectations"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func kueue(crds string) []harness.Scenario {
	quota := &api.ClusterQueue{ObjectMeta: metav1.ObjectMeta{Name: "shared"}, Spec: api.ClusterQueueSpec{
		NamespaceSelector: &metav1.LabelSelector{},
		ResourceGroups: []api.ResourceGroup{{CoveredResources: []corev1.ResourceName{"cpu"}, Flavors: []api.FlavorQuotas{{
			Name: "plain", Resources: []api.ResourceQuota{{Name: "cpu", NominalQuota: resource.MustParse("1")}},
		}}}},
	}}
	train := &batchv1.Job{ObjectMeta: inDefault("train"), Spec: batchv1.JobSpec{Suspend: new(true), Template: podOf("busybox")}}
	train.Labels, train.Spec.Template.Spec.RestartPolicy = map[string]string{"kueue.x-k8s.io/queue-name": "team"}, corev1.RestartPolicyNever
	train.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("1")}
	s := harness.Scenario{Scheme: schemeWith(api.AddToScheme), CRDPaths: []string{crds}, Manager: setUpKueue, Given: []client.Object{
		&api.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: "plain"}}, quota,
		&api.LocalQueue{ObjectMeta: inDefault("team"), Spec: api.LocalQueueSpec{ClusterQueue: "shared"}},
	}}
	return []harness.Scenario{story("kueue/submit", "a Job is queued, admitted, run and finished", s,
		func(ctx context.Context, env *harness.Env) error { return env.Client.Create(ctx, train.DeepCopy()) },
		reports.Unfinished, reports.Resurrected, reports.LostWrite, reports.WroteReplacement, reports.NotWoken)}
}

// setUpKueue registers the core controllers, the scheduler and the integration for Jobs.
func setUpKueue(mgr manager.Manager) error {
	ctx, c, settings := context.Background(), mgr.GetClient(), &config.Configuration{}
	config.SetDefaults_Configuration(settings)
	admitted, requeuer, preemptions := cache.New(c), queue.NewRequeuer(), expectations.New()
	queues := queue.NewManager(c, admitted, requeuer, queue.WithPreemptionExpectations(preemptions))
	jobs := []jobframework.Option{jobframework.WithEnabledFrameworks([]string{job.FrameworkName}), jobframework.WithCache(admitted), jobframework.WithQueues(queues)}
	_, err := core.SetupControllers(mgr, queues, admitted, settings, nil, preemptions, nil)
	return errors.Join(err, indexer.Setup(ctx, mgr.GetFieldIndexer()), jobframework.SetupIndexes(ctx, mgr.GetFieldIndexer(), jobs...),
		jobframework.SetupControllers(ctx, withoutWebhooks{mgr}, mgr.GetLogger(), jobs...), mgr.Add(requeuer),
		mgr.Add(scheduler.New(queues, admitted, c, mgr.GetEventRecorderFor("kueue-admission"), scheduler.WithPreemptionExpectations(preemptions))), //nolint:staticcheck // Kueue takes the old recorder.
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { queues.CleanUpOnContext(ctx); return nil })))
}

// withoutWebhooks has them registered with a server that never starts, since the scenario has no manifests that call them.
type withoutWebhooks struct{ manager.Manager }

func (withoutWebhooks) GetWebhookServer() webhook.Server { return webhook.NewServer(webhook.Options{}) }
