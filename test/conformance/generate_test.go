package conformance

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// target is a resource that the differential test writes to.
type target struct {
	collection              string
	custom, createsOnUpdate bool
	// base is a valid object that leaves its defaults to the server.
	base object
	// variants are laid over base, or sent as patches.
	variants []object
	statuses []object
	// edits are JSON patch operations.
	edits        []object
	subresources []string
	fields       []string
}

func parseAll(sources ...string) []object {
	all := make([]object, len(sources))
	for i, source := range sources {
		all[i] = parse(source)
	}
	return all
}

func containers(names ...string) string {
	list := ""
	for _, name := range names {
		list += fmt.Sprintf(`{name: %s, image: "%[1]s:1", ports: [{containerPort: 80}], readinessProbe: {httpGet: {port: 80}}},`, name)
	}
	return `template: {metadata: {labels: {app: web, tier: a}}, spec: {containers: [` + list + `]}}`
}

const selector, otherSelector = `selector: {matchLabels: {app: web}}`, `selector: {matchLabels: {app: web, tier: a}}`

func widgets(version string) *target {
	return &target{
		collection: "/apis/example.com/" + version + "/namespaces/default/widgets", custom: true,
		base: parse(`{apiVersion: example.com/` + version + `, kind: Widget, spec: {}}`),
		variants: parseAll(`spec: {color: red}`, `spec: {color: blue, replicas: 3}`, `spec: {color: pink}`, `spec: {replicas: 9}`,
			`spec: {ports: [{name: a, port: 1}]}`, `spec: {ports: [{name: b, port: 2}, {name: a}]}`, `spec: {unknown: 1}`, `spec: {color: null}`),
		statuses:     parseAll(`status: {phase: Up}`, `status: {phase: Down, replicas: 2}`, `status: {replicas: -1}`),
		edits:        parseAll(`{op: remove, path: /spec/ports/0}`, `{op: remove, path: /spec/replicas}`, `{op: test, path: /spec/color, value: red}`),
		subresources: []string{"status", "scale"},
		fields:       []string{"spec.color=red"},
	}
}

// families are the targets that share objects.
var families = [][]*target{
	{{
		collection: "/api/v1/namespaces/default/configmaps",
		base:       parse(`{apiVersion: v1, kind: ConfigMap}`),
		variants: parseAll(`data: {a: "1"}`, `data: {a: "2", b: "1"}`, `data: {b: "2"}`, `data: {}`, `binaryData: {c: AAE=}`,
			`{immutable: true, data: {a: "1"}}`, `unknown: 1`),
		edits: parseAll(`{op: remove, path: /data/a}`, `{op: add, path: /data/b, value: "3"}`, `{op: test, path: /data/a, value: "1"}`),
	}},
	{{
		collection: "/api/v1/namespaces/default/secrets",
		base:       parse(`{apiVersion: v1, kind: Secret}`),
		variants:   parseAll(`data: {a: MQ==}`, `stringData: {a: "2"}`, `{data: {a: MQ==}, stringData: {a: "3", b: "1"}}`, `type: example.com/own`, `data: {b: Mg==}`),
		edits:      parseAll(`{op: remove, path: /data/a}`, `{op: add, path: /stringData, value: {b: "4"}}`),
		fields:     []string{"type=Opaque"},
	}},
	{{
		collection: "/apis/apps/v1/namespaces/default/deployments",
		base:       parse(`{apiVersion: apps/v1, kind: Deployment, spec: {` + selector + `, ` + containers("main") + `}}`),
		variants: parseAll(`spec: {replicas: 2}`, `spec: {replicas: 3, paused: true}`, `spec: {minReadySeconds: 5}`, `spec: {replicas: null}`,
			`spec: {strategy: {rollingUpdate: {maxSurge: 1}}}`, `spec: {`+otherSelector+`}`,
			`spec: {`+containers("main", "side")+`}`, `spec: {`+containers("other", "main")+`}`),
		statuses: parseAll(`status: {replicas: 2}`, `status: {observedGeneration: 1, conditions: [{type: A, status: "True"}]}`,
			`status: {conditions: [{type: B, status: "False"}]}`),
		edits:        parseAll(`{op: replace, path: /spec/replicas, value: 4}`, `{op: remove, path: /spec/template/spec/containers/1}`),
		subresources: []string{"status", "scale"},
	}},
	{{
		collection: "/apis/apps/v1/namespaces/default/statefulsets",
		base:       parse(`{apiVersion: apps/v1, kind: StatefulSet, spec: {` + selector + `, ` + containers("main") + `}}`),
		variants: parseAll(`spec: {replicas: 2}`, `spec: {revisionHistoryLimit: 2}`, `spec: {updateStrategy: {rollingUpdate: {partition: 1}}}`,
			`spec: {`+containers("main", "side")+`}`, `spec: {serviceName: web}`,
			`spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}`),
		statuses:     parseAll(`status: {replicas: 2}`),
		edits:        parseAll(`{op: remove, path: /spec/replicas}`, `{op: replace, path: /spec/podManagementPolicy, value: Parallel}`),
		subresources: []string{"status", "scale"},
	}},
	{{
		collection: "/api/v1/namespaces/kube-public/services", createsOnUpdate: true, // In default, a real server has one of its own.
		base: parse(`{apiVersion: v1, kind: Service, spec: {ports: [{name: a, port: 80}]}}`),
		variants: parseAll(`spec: {selector: {app: web}}`, `spec: {type: NodePort}`, `spec: {type: LoadBalancer}`, `spec: {type: ClusterIP}`,
			`spec: {sessionAffinity: ClientIP}`,
			`spec: {ports: [{name: a, port: 80, targetPort: web}, {name: b, port: 81}]}`),
		edits:  parseAll(`{op: remove, path: /spec/clusterIP}`, `{op: remove, path: /spec/sessionAffinity}`, `{op: remove, path: /spec/ports/1}`),
		fields: []string{"spec.type=NodePort"},
	}},
	{{
		collection:   "/api/v1/namespaces/default/pods",
		base:         parse(`{apiVersion: v1, kind: Pod, spec: {containers: [{name: c, image: "app:1"}]}}`),
		variants:     parseAll(`spec: {}`, `spec: {containers: [{name: c, image: "app:2"}]}`, `spec: {containers: [{name: c, image: app}]}`, `spec: {hostname: h}`),
		statuses:     parseAll(`status: {phase: Running}`),
		edits:        parseAll(`{op: remove, path: /spec/tolerations}`, `{op: remove, path: /spec/priority}`, `{op: replace, path: /spec/containers/0/image, value: "app:3"}`),
		subresources: []string{"status"},
		fields:       []string{"spec.restartPolicy=Always"},
	}},
	{{
		collection: "/apis/batch/v1/namespaces/default/cronjobs",
		base:       parse(`{apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: app}]}}}}}}`),
		variants:   parseAll(`spec: {suspend: true}`, `spec: {concurrencyPolicy: Forbid}`, `spec: {jobTemplate: {spec: {parallelism: 2}}}`),
		edits:      parseAll(`{op: remove, path: /spec/suspend}`),
	}},
	{{
		collection: "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings", createsOnUpdate: true,
		base:     parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}}`),
		variants: parseAll(`subjects: [{kind: User, name: u}]`, `subjects: [{kind: ServiceAccount, name: s}]`, `roleRef: {kind: Role, name: b}`),
		edits:    parseAll(`{op: remove, path: /roleRef/apiGroup}`),
	}},
	{{
		collection: "/apis/rbac.authorization.k8s.io/v1/clusterroles", createsOnUpdate: true,
		base:     parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}`),
		variants: parseAll(`rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`, `rules: [{nonResourceURLs: [/x], verbs: [get]}]`, `rules: []`),
		edits:    parseAll(`{op: remove, path: /rules/0}`),
	}},
	{{
		collection: "/apis/coordination.k8s.io/v1/namespaces/default/leases", createsOnUpdate: true,
		base:     parse(`{apiVersion: coordination.k8s.io/v1, kind: Lease}`),
		variants: parseAll(`spec: {holderIdentity: a}`, `spec: {holderIdentity: b, leaseDurationSeconds: 5}`),
		edits:    parseAll(`{op: test, path: /spec/holderIdentity, value: a}`),
	}},
	{{
		collection:   "/api/v1/namespaces",
		base:         parse(`{apiVersion: v1, kind: Namespace}`),
		variants:     parseAll(`spec: {}`, `spec: {finalizers: [example.com/content]}`),
		statuses:     parseAll(`status: {conditions: [{type: A, status: "True"}]}`),
		edits:        parseAll(`{op: remove, path: /spec/finalizers}`),
		subresources: []string{"finalize"},
		fields:       []string{"status.phase=Active"},
	}},
	{widgets("v1")},
	{widgets("v1"), widgets("v1beta1")},
}

var (
	metadataVariants = parseAll(`{}`, `{}`, `{}`, `labels: {tier: a}`, `labels: {tier: b}`, `annotations: {note: "1"}`, `annotations: {note: "2"}`,
		`finalizers: [example.com/one]`, `finalizers: [example.com/two]`, `finalizers: []`, `finalizers: null`, `labels: {tier: "not valid"}`,
		`ownerReferences: [{apiVersion: v1, kind: Node, name: first, uid: first, controller: true}]`,
		`ownerReferences: [{apiVersion: v1, kind: Node, name: second, uid: second}]`)
	metadataEdits = parseAll(`{op: remove, path: /metadata/finalizers}`, `{op: remove, path: /metadata/finalizers/0}`,
		`{op: add, path: /metadata/finalizers/-, value: example.com/three}`, `{op: add, path: /metadata/labels/tier, value: a}`,
		`{op: remove, path: /metadata/ownerReferences/0}`, `{op: replace, path: /metadata/managedFields, value: [{}]}`)
)

type verb string

const (
	create           verb = "create"
	get              verb = "get"
	list             verb = "list"
	watch            verb = "watch"
	update           verb = "update"
	patchJSON        verb = "JSON patch"
	patchMerge       verb = "merge patch"
	patchStrategic   verb = "strategic patch"
	apply            verb = "apply"
	remove           verb = "delete"
	removeCollection verb = "delete collection"
	nextPage         verb = "next page"
)

// age says which of a server's past UIDs or versions a request carries.
type age string

const (
	absent age = ""
	right  age = "right"
	stale  age = "stale"
	wrong  age = "wrong"
)

// step is a request with its UID and version left open, since they differ between the servers.
type step struct {
	target       *target
	verb         verb
	name         string
	subresource  string
	uid, version age
	manager      string
	// content is laid over the target's base, or is the patch.
	content object
	edits   []object
	// fromLast starts an update from the object last seen rather than from the base.
	fromLast       bool
	force, dryRun  bool
	generateName   bool
	strict         bool
	policy         string
	labels, fields string
	limit          int
	format         string
}

func oneOf[T any](t *rapid.T, choices ...T) T {
	// Permuting first evens out rapid's taste for the first choices.
	return rapid.Permutation(choices).Draw(t, "order")[rapid.IntRange(0, len(choices)-1).Draw(t, "index")]
}

func oneIn(t *rapid.T, n int) bool {
	odds := make([]bool, n)
	odds[n/2] = true
	return oneOf(t, odds...)
}

func sequence(family []*target) *rapid.Generator[[]step] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step { return drawStep(t, oneOf(t, family...)) }), stepsPerSequence, stepsPerSequence)
}

func drawStep(t *rapid.T, target *target) step {
	s := step{
		target: target,
		verb: oneOf(t, create, create, create, create, get, list, list, nextPage, watch, update, update, update, update, patchJSON, patchJSON,
			patchMerge, patchMerge, patchMerge, patchStrategic, patchStrategic, apply, apply, apply, apply, remove, remove, remove, removeCollection),
		name:         oneOf(t, "a", "a", "b", "b", "c"),
		uid:          oneOf(t, absent, absent, absent, absent, absent, absent, right, right, right, right, stale, wrong),
		version:      oneOf(t, absent, absent, absent, absent, absent, absent, right, right, right, right, stale, wrong),
		manager:      oneOf(t, "alpha", "beta"),
		content:      merged(oneOf(t, target.variants...), object{"metadata": merged(oneOf(t, metadataVariants...), oneOf(t, metadataVariants...))}),
		edits:        []object{oneOf(t, oneOf(t, target.edits, metadataEdits)...)},
		fromLast:     oneIn(t, 2),
		force:        oneIn(t, 2),
		dryRun:       oneIn(t, 12),
		generateName: oneIn(t, 12),
		strict:       oneIn(t, 6),
		policy:       oneOf(t, "", "", "", "Background", "Foreground", "Orphan"),
		labels:       oneOf(t, "", "", "tier=a", "tier!=b"),
		fields:       oneOf(t, append([]string{"", "", "", "metadata.name=a", "metadata.name!=b", "spec.nothing=1"}, target.fields...)...),
		limit:        oneOf(t, 0, 1, 1, 2),
		format:       oneOf(t, "json", "json", "protobuf", "protobuf", "metadata", "table"),
	}
	if len(target.subresources) > 0 && oneIn(t, 3) {
		s.subresource = oneOf(t, target.subresources...)
	}
	if len(target.statuses) > 0 && (s.subresource == "status" || oneIn(t, 5)) {
		s.content = merged(s.content, oneOf(t, target.statuses...))
	}
	// Two accepted differences.
	if path := s.edits[0]["path"]; target.base["kind"] == "Namespace" && path == "/metadata/finalizers/0" ||
		target.custom && path == "/metadata/managedFields" {
		s.edits = target.edits
	}
	if s.ownsOnlyStatus() { // an accepted difference
		s.content = object{"status": s.content["status"]}
		s.edits = []object{{"op": "add", "path": "/status", "value": s.content["status"]}}
	}
	if s.subresource == "scale" {
		s.content = object{"spec": object{"replicas": oneOf(t, 1, 2, 4, 9, -1)}}
	}
	return s
}

func (s step) ownsOnlyStatus() bool {
	return s.target.custom && s.subresource == "status" && s.verb != create
}

func (t *target) clusterScoped() bool { return !strings.Contains(t.collection, "/namespaces/") }
