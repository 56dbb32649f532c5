package workloadtest

import (
	"fmt"
	"strings"
	"time"

	"github.com/racer/racer/internal/sim/workloads"
)

// A Story is a few changes, after each of which the controllers finish their work.
type Story struct {
	Name  string
	Steps []Step
}

// A Step is a change, and the Summary of what the controllers make of it.
type Step struct {
	Do   func(Stage)
	want []string
}

// Want returns the summary that the step must end in.
func (s Step) Want() string { return strings.Join(s.want, "\n") }

func step(do func(Stage), want ...string) Step { return Step{do, want} }

func create(objects ...string) func(Stage) {
	return func(s Stage) {
		for _, o := range objects {
			s.Create(o)
		}
	}
}

func patch(kind, name, spec string) func(Stage) {
	return func(s Stage) { s.Patch(kind, name, "", `{spec: {`+spec+`}}`) }
}

func remove(kind, name string) func(Stage) { return func(s Stage) { s.Delete(kind, name) } }

func crash(s Stage) {
	request, _ := workloads.Restart(s.List("Pod")[0], time.Now())
	s.check(s.API.Call(s.T.Context(), request))
}

// Template returns a pod template, as a field of a spec, with more fields for the pod's spec.
func Template(image, more string) string {
	return `template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: "` + image + `"}], ` + more + `}}`
}

// Workload returns an object of the apps group that is named web, with more fields for its spec.
func Workload(kind, more string) string {
	return `{apiVersion: apps/v1, kind: ` + kind + `, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, ` + Template("app:1", "") + `, ` + more + `}}`
}

// Pod returns a pod that a Workload would adopt, with more fields for its spec.
func Pod(name, more string) string {
	return `{apiVersion: v1, kind: Pod, metadata: {name: ` + name + `, labels: {app: web}}, spec: {containers: [{name: c, image: "app:1"}], ` + more + `}}`
}

// Budget returns a disruption budget for the pods of a Workload.
func Budget(spec, status string) string {
	return `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, ` + spec + `}, status: ` + status + `}`
}

// Node returns a node with those labels and fields for its spec.
func Node(name, labels, spec string) string {
	return `{apiVersion: v1, kind: Node, metadata: {name: ` + name + `, labels: {` + labels + `}}, spec: {` + spec + `}}`
}

func job(more string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {` + Template("app:1", "restartPolicy: Never") + `, ` + more + `}}`
}

const (
	deployment, statefulSet, daemonSet = "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps"

	claimSpec    = `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
	withClaims   = `volumeClaimTemplates: [{metadata: {name: data}, ` + claimSpec + `}]`
	rolledOut    = "Available=True/MinimumReplicasAvailable Progressing=True/NewReplicaSetAvailable"
	jobCompleted = "Complete=True/CompletionsReached SuccessCriteriaMet=True/CompletionsReached"
)

func readyDeployment(revision, n int) string {
	return fmt.Sprintf("Deployment web revision=%d availableReplicas=%d readyReplicas=%[2]d replicas=%[2]d updatedReplicas=%[2]d %s", revision, n, rolledOut)
}

func ownedSet(revision, n int) string {
	line := fmt.Sprint("ReplicaSet * of Deployment revision=", revision)
	if n == 0 {
		return line
	}
	return line + fmt.Sprintf(" availableReplicas=%d fullyLabeledReplicas=%[1]d readyReplicas=%[1]d replicas=%[1]d", n)
}

func readyStatefulSet(n int) string {
	return fmt.Sprintf("StatefulSet web availableReplicas=%d currentReplicas=%[1]d readyReplicas=%[1]d replicas=%[1]d updatedReplicas=%[1]d", n)
}

func readyDaemonSet(n int) string {
	return fmt.Sprintf("DaemonSet web currentNumberScheduled=%d desiredNumberScheduled=%[1]d numberAvailable=%[1]d numberReady=%[1]d updatedNumberScheduled=%[1]d", n)
}

func revision(of string, n int) string {
	return fmt.Sprint("ControllerRevision * of ", of, " revision=", n)
}

func running(of, image string) string { return "Pod * of " + of + " " + image + " Running" }

func member(ordinal int, image string) string {
	return fmt.Sprint("Pod web-", ordinal, " of StatefulSet ", image, " Running")
}

func bound(name string) string { return "PersistentVolumeClaim " + name + " capacity=1Gi phase=Bound" }

// Stories returns those in which the real controllers end as the workloads do.
func Stories() []Story {
	const set = "ReplicaSet"
	first, second := revision("StatefulSet", 1), revision("StatefulSet", 2)
	done := "Pod * of Job app:1 Succeeded"
	return []Story{
		{"deployment", []Step{
			step(create(Workload("Deployment", "replicas: 2")), readyDeployment(1, 2), ownedSet(1, 2), running(set, "app:1"), running(set, "app:1")),
			step(patch(deployment, "web", "replicas: 1"), readyDeployment(1, 1), ownedSet(1, 1), running(set, "app:1")),
			step(patch(deployment, "web", Template("app:2", "")), readyDeployment(2, 1), ownedSet(1, 0), ownedSet(2, 1), running(set, "app:2")),
			step(patch(deployment, "web", Template("app:1", "")), readyDeployment(3, 1), ownedSet(2, 0), ownedSet(3, 1), running(set, "app:1")),
			step(patch(deployment, "web", `revisionHistoryLimit: 1, template: {metadata: {annotations: {restarted: now}}}`),
				readyDeployment(4, 1), ownedSet(3, 0), ownedSet(4, 1), running(set, "app:1")),
			step(patch(deployment, "web", "replicas: 0"), "Deployment web revision=4 "+rolledOut, ownedSet(3, 0), ownedSet(4, 0)),
		}},
		{"recreated-and-paused", []Step{
			step(create(Workload("Deployment", "strategy: {type: Recreate}")), readyDeployment(1, 1), ownedSet(1, 1), running(set, "app:1")),
			step(patch(deployment, "web", "paused: true, replicas: 2, "+Template("app:2", "")),
				"Deployment web revision=1 availableReplicas=2 readyReplicas=2 replicas=2 Available=True/MinimumReplicasAvailable Progressing=Unknown/DeploymentPaused",
				ownedSet(1, 2), running(set, "app:1"), running(set, "app:1")),
			step(patch(deployment, "web", "paused: false"), readyDeployment(2, 2), ownedSet(1, 0), ownedSet(2, 2), running(set, "app:2"), running(set, "app:2")),
		}},
		{"adoption", []Step{
			step(create(Pod("stray", ""), Workload(set, "replicas: 1")),
				"ReplicaSet web availableReplicas=1 fullyLabeledReplicas=1 readyReplicas=1 replicas=1", running(set, "app:1")),
			step(func(s Stage) { s.Patch("Pod", "stray", "", `{metadata: {labels: {app: other}}}`) },
				"ReplicaSet web availableReplicas=1 fullyLabeledReplicas=1 readyReplicas=1 replicas=1", running(set, "app:1"), "Pod stray app:1 Running"),
		}},
		{"statefulset", []Step{
			step(create(Workload("StatefulSet", "replicas: 2, "+withClaims)),
				readyStatefulSet(2), first, member(0, "app:1"), member(1, "app:1"), bound("data-web-0"), bound("data-web-1")),
			step(patch(statefulSet, "web", "updateStrategy: {rollingUpdate: {partition: 1}}, "+Template("app:2", "")),
				"StatefulSet web availableReplicas=2 currentReplicas=1 readyReplicas=2 replicas=2 updatedReplicas=1 updating",
				first, second, member(0, "app:1"), member(1, "app:2"), bound("data-web-0"), bound("data-web-1")),
			step(remove("Pod", "web-0"),
				"StatefulSet web availableReplicas=2 currentReplicas=1 readyReplicas=2 replicas=2 updatedReplicas=1 updating",
				first, second, member(0, "app:1"), member(1, "app:2"), bound("data-web-0"), bound("data-web-1")),
			step(patch(statefulSet, "web", "replicas: 1, updateStrategy: {rollingUpdate: {partition: 0}}"),
				readyStatefulSet(1), first, second, member(0, "app:2"), bound("data-web-0"), bound("data-web-1")),
		}},
		{"claims-that-go-with-their-pods", []Step{
			step(create(Workload("StatefulSet", "replicas: 2, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}, "+withClaims)),
				readyStatefulSet(2), first, member(0, "app:1"), member(1, "app:1"), bound("data-web-0 of StatefulSet"), bound("data-web-1 of StatefulSet")),
			step(patch(statefulSet, "web", "replicas: 1"), readyStatefulSet(1), first, member(0, "app:1"), bound("data-web-0 of StatefulSet")),
		}},
		{"on-delete", []Step{
			step(create(Workload("StatefulSet", "updateStrategy: {type: OnDelete}, ordinals: {start: 3}")), readyStatefulSet(1), first, member(3, "app:1")),
			step(patch(statefulSet, "web", Template("app:2", "")),
				"StatefulSet web availableReplicas=1 currentReplicas=1 readyReplicas=1 replicas=1 updating", first, second, member(3, "app:1")),
			step(remove("Pod", "web-3"),
				"StatefulSet web availableReplicas=1 readyReplicas=1 replicas=1 updatedReplicas=1 updating", first, second, member(3, "app:2")),
		}},
		{"job", []Step{
			step(create(job("suspend: true, completions: 2")), "Job web Suspended=True/JobSuspended"),
			step(patch("Job.batch", "web", "suspend: false"), "Job web succeeded=2 "+jobCompleted+" Suspended=False/JobResumed", done, done),
		}},
		{"indexed-job", []Step{
			step(create(job("completionMode: Indexed, completions: 3")), "Job web completedIndexes=0-2 succeeded=3 "+jobCompleted, done, done, done),
		}},
		{"failed-job", []Step{
			step(create(strings.Replace(job("backoffLimit: 0"), "name: web", "name: doomed", 1)),
				"Job doomed failed=1 Failed=True/BackoffLimitExceeded FailureTarget=True/BackoffLimitExceeded", "Pod * of Job app:1 Failed"),
		}},
		{"time-to-live", []Step{
			step(create(job("")), "Job web succeeded=1 "+jobCompleted, done),
			step(patch("Job.batch", "web", "ttlSecondsAfterFinished: 0")),
		}},
		{"pod", []Step{
			step(create(strings.Replace(Pod("p", ""), "name: p", "name: p, finalizers: [example.com/hold]", 1)), "Pod p app:1 Running"),
			step(crash, "Pod p app:1 Running restarts=1 runs=app:1"),
			step(patch("Pod", "p", `containers: [{name: c, image: "app:2"}]`), "Pod p app:2 Running restarts=2 runs=app:2"),
			step(remove("Pod", "p"), "Pod p terminating app:2 Succeeded restarts=2 runs=app:2"),
			step(func(s Stage) { s.Patch("Pod", "p", "", `{metadata: {finalizers: null}}`) }),
		}},
		{"claim-in-use", []Step{
			step(create(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, `+claimSpec+`}`,
				Pod("user", "nodeName: far, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]")), "Pod user app:1 Running", bound("data")),
			step(remove("PersistentVolumeClaim", "data"), "Pod user app:1 Running", bound("data terminating")),
			step(remove("Pod", "user")),
		}},
		{"claim-that-grows", []Step{
			step(create(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: elastic}, provisioner: example.com/p, allowVolumeExpansion: true}`,
				`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
					spec: {storageClassName: elastic, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`), bound("data")),
			step(patch("PersistentVolumeClaim", "data", "resources: {requests: {storage: 2Gi}}"), "PersistentVolumeClaim data capacity=2Gi phase=Bound"),
		}},
		{"budget", []Step{
			step(create(Workload("StatefulSet", "replicas: 1"), Budget("minAvailable: 1", "null")), readyStatefulSet(1), first, member(0, "app:1"),
				"PodDisruptionBudget web currentHealthy=1 desiredHealthy=1 expectedPods=1 DisruptionAllowed=False/InsufficientPods"),
			step(patch(statefulSet, "web", "replicas: 2"), readyStatefulSet(2), first, member(0, "app:1"), member(1, "app:1"),
				"PodDisruptionBudget web currentHealthy=2 desiredHealthy=1 disruptionsAllowed=1 expectedPods=2 DisruptionAllowed=True/SufficientPods"),
			step(patch("PodDisruptionBudget.policy", "web", `minAvailable: null, maxUnavailable: "60%"`), readyStatefulSet(2), first, member(0, "app:1"), member(1, "app:1"),
				"PodDisruptionBudget web currentHealthy=2 disruptionsAllowed=2 expectedPods=2 DisruptionAllowed=True/SufficientPods"),
		}},
		{"load-balancer", []Step{
			step(create(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`), "Service web"),
			step(patch("Service", "web", "type: LoadBalancer"), "Service web addressed"),
		}},
		// This one is last, as its nodes are in no namespace.
		{"daemonset", []Step{
			step(create(Workload("DaemonSet", "")), readyDaemonSet(1), revision("DaemonSet", 1), running("DaemonSet", "app:1")),
			step(create(Node("a", "disk: fast", ""), Node("b", "", "unschedulable: true"), Node("c", "", "taints: [{key: special, effect: NoSchedule}]")),
				readyDaemonSet(3), revision("DaemonSet", 1), running("DaemonSet", "app:1"), running("DaemonSet", "app:1"), running("DaemonSet", "app:1")),
			step(patch(daemonSet, "web", Template("app:2", "nodeSelector: {disk: fast}")),
				readyDaemonSet(1), revision("DaemonSet", 1), revision("DaemonSet", 2), running("DaemonSet", "app:2")),
		}},
	}
}
