package workloads_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sim/workloads"
	"github.com/racer/racer/internal/sim/workloads/workloadtest"
)

var (
	workload = workloadtest.Workload
	pod      = workloadtest.Pod
	node     = workloadtest.Node
)

// settled returns a fake with the objects, once the workloads have finished with them.
func settled(t *testing.T, objects ...string) workloadtest.Stage {
	t.Helper()
	server, err := fakes.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	s := workloadtest.NewStage(t, server, "ns")
	for _, o := range objects {
		s.Create(o)
	}
	s.Settle()
	return s
}

func names(objects []*kube.Object) (all []string) {
	for _, o := range objects {
		all = append(all, o.GetName())
	}
	return all
}

func wantLine(t *testing.T, s workloadtest.Stage, line string) {
	t.Helper()
	if summary := s.Summary(); !slices.Contains(strings.Split(summary, "\n"), line) {
		t.Errorf("no line %q in\n%s", line, summary)
	}
}

func TestStories(t *testing.T) {
	for _, story := range workloadtest.Stories() {
		t.Run(story.Name, func(t *testing.T) {
			s := settled(t)
			for i, step := range story.Steps {
				step.Do(s)
				s.Settle()
				if diff := cmp.Diff(step.Want(), s.Summary()); diff != "" {
					t.Fatalf("step %d (-want +got):\n%s", i+1, diff)
				}
			}
		})
	}
}

func TestAPlanChangesNoObject(t *testing.T) {
	for _, story := range workloadtest.Stories() {
		s := settled(t)
		for _, step := range story.Steps {
			step.Do(s)
			listing := s.Snapshot()
			workloads.Plan(listing, s.Options(listing))
			if diff := cmp.Diff(s.Snapshot(), listing); diff != "" {
				t.Fatalf("%s:\n%s", story.Name, diff)
			}
			s.Settle()
		}
	}
}

func TestNamesAreTheSameWhateverTheTimeOfARestart(t *testing.T) {
	after := func(time string) []string {
		s := settled(t, workload("Deployment", ""))
		s.Patch("Deployment.apps", "web", "", `{spec: {template: {metadata: {annotations: {restartedAt: "`+time+`"}}}}}`)
		s.Settle()
		return append(names(s.List("ReplicaSet.apps")), names(s.List("Pod"))...)
	}
	if early, late := after("9:00"), after("9:01"); len(early) != 3 || !slices.Equal(early, late) {
		t.Errorf("one run made %v and another %v", early, late)
	}
}

func TestADeletedPodsNameIsNotUsedAgain(t *testing.T) {
	for kind, nodes := range map[string][]string{"Deployment": nil, "ReplicaSet": {node("a", "", "")}, "DaemonSet": {node("a", "", "")}} {
		s, used := settled(t, append(nodes, workload(kind, ""))...), map[string]bool{}
		for range 3 {
			now := names(s.List("Pod"))
			if len(now) != 1 || used[now[0]] {
				t.Fatalf("a %s has the pods %v after %v", kind, now, used)
			}
			used[now[0]] = true
			s.Delete("Pod", now[0])
			s.Settle()
		}
	}
}

func TestAReplacementAvoidsACordonedNode(t *testing.T) {
	s := settled(t, node("a", "", ""), node("b", "", ""), workload("StatefulSet", ""))
	for _, want := range []string{"a", "b", ""} {
		if got, _, _ := unstructured.NestedString(s.List("Pod")[0].Object, "spec", "nodeName"); got != want {
			t.Fatalf("the pod is on %q, want %q", got, want)
		}
		if want != "" {
			s.Patch("Node", want, "", `{spec: {unschedulable: true}}`)
		}
		s.Delete("Pod", "web-0")
		s.Settle()
	}
}

func TestAnEmptyAffinityTermMatchesNoNode(t *testing.T) {
	const affinity = `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}, {matchExpressions: [{key: fast, operator: Exists}]}]}}}`
	s := settled(t, node("a", "", ""), node("b", "fast: disk", ""),
		`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, `+workloadtest.Template("app:1", affinity)+`}}`)
	if got := len(s.List("Pod")); got != 1 {
		t.Errorf("%d nodes got a pod, want 1", got)
	}
}

func TestRequestsAreFew(t *testing.T) {
	for replicas, want := range map[int]int{1: 6, 3: 10, 5000: 24} {
		s := settled(t)
		s.Create(workload("Deployment", fmt.Sprint("replicas: ", replicas)))
		if got := len(s.Settle()); got != want {
			t.Errorf("%d replicas took %d requests, want %d", replicas, got, want)
		}
	}
}

func TestAHugeWorkloadIsReadyWithFewPods(t *testing.T) {
	s := settled(t, workload("StatefulSet", "replicas: 500"), workloadtest.Budget("maxUnavailable: 1", "null"))
	s.Patch("StatefulSet.apps", "web", "", `{spec: {`+workloadtest.Template("app:2", "")+`}}`)
	s.Settle()
	wantLine(t, s, "StatefulSet web availableReplicas=500 currentReplicas=500 readyReplicas=500 replicas=500 updatedReplicas=500")
	wantLine(t, s, "PodDisruptionBudget web currentHealthy=500 desiredHealthy=499 disruptionsAllowed=1 expectedPods=500 DisruptionAllowed=True/SufficientPods")
	if pods := len(s.List("Pod")); pods != 10 {
		t.Errorf("it has %d pods", pods)
	}
}

func TestAGivenPodIsReplacedOnlyIfItDiffersFromTheTemplate(t *testing.T) {
	s := settled(t, pod("web-0", ""))
	given := s.List("Pod")[0].GetUID()
	s.Create(workload("StatefulSet", ""))
	s.Settle()
	if s.List("Pod")[0].GetUID() != given {
		t.Error("the pod was replaced")
	}
	s.Patch("StatefulSet.apps", "web", "", `{spec: {template: {metadata: {annotations: {restartedAt: now}}}}}`)
	s.Settle()
	if s.List("Pod")[0].GetUID() == given {
		t.Error("the pod was not restarted")
	}
}

func TestWhichPodsRunAndWhichFinish(t *testing.T) {
	for spec, phase := range map[string]string{
		"": "Running", "restartPolicy: Never": "Succeeded", "schedulingGates: [{name: example.com/hold}]": "Pending",
	} {
		wantLine(t, settled(t, pod("p", spec)), "Pod p app:1 "+phase)
	}
}

func TestAPodThatIsNeverReadyHoldsUpARollout(t *testing.T) {
	s := settled(t, workload("Deployment", ""))
	s.Patch("Deployment.apps", "web", "", `{spec: {`+workloadtest.Template("app:2", "readinessGates: [{conditionType: example.com/ok}]")+`}}`)
	s.Settle()
	wantLine(t, s, "Deployment web revision=2 availableReplicas=1 readyReplicas=1 replicas=2 unavailableReplicas=1 updatedReplicas=1 "+
		"Available=True/MinimumReplicasAvailable Progressing=True/ReplicaSetUpdated")
}

func TestAGivenBudgetKeepsForbidding(t *testing.T) {
	for status, want := range map[string]string{
		"{observedGeneration: 1}":              "PodDisruptionBudget web",
		"{desiredHealthy: 2, expectedPods: 2}": "PodDisruptionBudget web desiredHealthy=2 expectedPods=2",
	} {
		wantLine(t, settled(t, workload("Deployment", "replicas: 2"), workloadtest.Budget("minAvailable: 1", status)), want)
	}
}

func TestAClaimGrowsAndHoldsItsVolume(t *testing.T) {
	s := settled(t, `{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}}`)
	wantLine(t, s, "PersistentVolume disk phase=Available")
	s.Create(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk, resources: {requests: {storage: 1Gi}}}}`)
	s.Settle()
	s.Patch("PersistentVolumeClaim", "data", "", `{spec: {resources: {requests: {storage: 2Gi}}}}`)
	s.Delete("PersistentVolume", "disk")
	s.Settle()
	wantLine(t, s, "PersistentVolumeClaim data capacity=2Gi phase=Bound")
	wantLine(t, s, "PersistentVolume disk terminating phase=Bound")
	s.Delete("PersistentVolumeClaim", "data")
	s.Settle()
	if left := s.Summary(); left != "" {
		t.Errorf("left:\n%s", left)
	}
}

func TestNothingIsMadeInANamespaceThatIsBeingDeleted(t *testing.T) {
	s := settled(t, workload("Deployment", ""))
	s.Delete("Namespace", "ns")
	s.Delete("Pod", s.List("Pod")[0].GetName())
	s.Settle()
	if pods := names(s.List("Pod")); len(pods) > 0 {
		t.Errorf("there are the pods %v", pods)
	}
}

// The fake stores what a real server would refuse.
func TestInvalidWorkloadsComeToRest(t *testing.T) {
	for _, kind := range []string{"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"} {
		for _, spec := range []string{"", "replicas: -1", "selector: {matchLabels: {app: other}}, " + workloadtest.Template("app:1", "")} {
			s := settled(t, node("a", "", ""), `{apiVersion: apps/v1, kind: `+kind+`, metadata: {name: web}, spec: {`+spec+`}}`)
			if pods := len(s.List("Pod")); pods > 1 {
				t.Errorf("a %s with {%s} has %d pods", kind, spec, pods)
			}
		}
	}
}

func TestSlowPodsShowARolloutHalfway(t *testing.T) {
	for kind, want := range map[string]string{
		"Deployment": "Deployment web revision=2 availableReplicas=1 readyReplicas=1 replicas=2 unavailableReplicas=1 updatedReplicas=1 " +
			"Available=True/MinimumReplicasAvailable Progressing=True/ReplicaSetUpdated",
		"StatefulSet": "StatefulSet web availableReplicas=1 readyReplicas=1 replicas=1 updating",
		"DaemonSet":   "DaemonSet web currentNumberScheduled=1 desiredNumberScheduled=1 numberAvailable=1 numberReady=1",
	} {
		s := settled(t, workload(kind, ""))
		s.Slow = true
		s.Patch(kind+".apps", "web", "", `{spec: {`+workloadtest.Template("app:2", "")+`}}`)
		if first, _, _ := strings.Cut(s.States()[0], "\n"); first != want {
			t.Errorf("got  %s\nwant %s", first, want)
		}
	}
}

func TestWhatTakesTimeIsDueByTheClock(t *testing.T) {
	due := func(s workloadtest.Stage) time.Time {
		listing := s.Snapshot()
		options := s.Options(listing)
		options.Timed = true
		at, _ := workloads.Plan(listing, options).Due()
		return at
	}
	for grace, early := range map[int]time.Duration{5: 0, 3630: time.Hour} {
		s := settled(t, pod("p", fmt.Sprint("terminationGracePeriodSeconds: ", grace)))
		s.Delete("Pod", "p")
		if got, want := due(s), s.List("Pod")[0].GetDeletionTimestamp().Add(-early); !got.Equal(want) {
			t.Errorf("with a grace period of %d s the pod stops at %s, want %s", grace, got, want)
		}
	}
	s := settled(t, `{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {ttlSecondsAfterFinished: 3600, `+workloadtest.Template("app:1", "restartPolicy: Never")+`}}`)
	ended, _, _ := unstructured.NestedString(s.List("Job.batch")[0].Object, "status", "completionTime")
	if got := due(s).Add(-time.Hour).Format(time.RFC3339); got != ended {
		t.Errorf("the Job ended at %s, and its hour runs from %s", ended, got)
	}
	if _, expires := workloads.Plan(s.Snapshot(), workloads.Options{Timed: true, Began: time.Now().Add(2 * time.Hour)}).Due(); expires {
		t.Error("a Job that was given after its time to live expires")
	}
}

func TestInVirtualTimeAJobRunsForAWhile(t *testing.T) {
	s := settled(t, node("one", "", ""))
	s.Create(`{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {` + workloadtest.Template("app:1", "restartPolicy: Never") + `}}`)
	plan := func() workloads.Work {
		listing := s.Snapshot()
		options := s.Options(listing)
		options.Timed = true
		return workloads.Plan(listing, options)
	}
	do := func(request kube.Request) {
		if err := s.API.Call(t.Context(), request); err != nil {
			t.Fatal(err)
		}
	}
	for work := plan(); len(work.Pending) > 0; work = plan() {
		do(work.Pending[0])
	}
	if ready, _, _ := unstructured.NestedInt64(s.List("Job.batch")[0].Object, "status", "ready"); ready != 1 {
		t.Fatalf("want the Job running:\n%s", s.Summary())
	}
	finish := plan().Later[0]
	if began, _, _ := unstructured.NestedString(s.List("Pod")[0].Object, "status", "startTime"); finish.At.Add(-10*time.Second).Format(time.RFC3339) != began {
		t.Errorf("the pod began at %s, and ends at %s", began, finish.At)
	}
	do(finish.Request)
	if phase, _, _ := unstructured.NestedString(s.List("Pod")[0].Object, "status", "phase"); phase != "Succeeded" {
		t.Errorf("the pod is %s", phase)
	}
}

func TestANamespaceGetsItsAccountBack(t *testing.T) {
	s := settled(t)
	s.Delete("ServiceAccount", "default")
	s.Settle()
	if got := names(s.List("ServiceAccount")); !slices.Equal(got, []string{"default"}) {
		t.Errorf("it has the accounts %v", got)
	}
}

func TestADeploymentWithNoPodsEndsWithTheUsualStatus(t *testing.T) {
	usual, podless := settled(t, workload("Deployment", "replicas: 3")), settled(t)
	podless.Create(workload("Deployment", "replicas: 3"))
	pending := workloads.Plan(podless.Snapshot(), workloads.Options{Podless: true}).Pending
	status := pending[len(pending)-1]
	podless.Patch("Deployment.apps", status.Ref.Name, status.Subresource, string(status.Body))
	if len(podless.List("ReplicaSet.apps")) > 0 {
		t.Error("it has a ReplicaSet")
	}
	wantLine(t, usual, strings.TrimSpace(podless.Summary()))
}
