package workloadtest

// A Rollout is a few changes, each of which is followed through the states that slow pods show.
type Rollout struct {
	Name    string
	Changes []func(Stage)
}

// Rollouts returns those in which the real controllers pass through the same states.
func Rollouts() []Rollout {
	next := Template("app:2", "")
	life := func(name, kind, spec string, more ...func(Stage)) Rollout {
		changes := append([]func(Stage){create(Workload(kind, spec)), patch(kind+".apps", "web", next)}, more...)
		return Rollout{name, append(changes, remove(kind+".apps", "web"))}
	}
	return []Rollout{
		life("rolling", "Deployment", "replicas: 2", patch(deployment, "web", "replicas: 3"), patch(deployment, "web", "replicas: 1")),
		life("no-surge", "Deployment", "replicas: 2, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}"),
		life("recreate", "Deployment", "strategy: {type: Recreate}"),
		life("ordered", "StatefulSet", "replicas: 2, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, "+withClaims,
			remove("Pod", "web-0"), patch(statefulSet, "web", "replicas: 1")),
		life("parallel", "StatefulSet", "replicas: 3, podManagementPolicy: Parallel", patch(statefulSet, "web", "replicas: 1")),
		{"task", []func(Stage){create(job(""))}},
		// These are last, as their node is in no namespace.
		life("daemons", "DaemonSet", "", create(Node("second", "", "")), patch(daemonSet, "web", Template("app:3", ""))),
		life("surging-daemons", "DaemonSet", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"),
	}
}
