package kinds

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/fieldpath"
)

func parse(t testing.TB, apiVersion, kind, fields string) (*unstructured.Unstructured, runtime.Object) {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(`{apiVersion: ` + apiVersion + `, kind: ` + kind + `, ` + fields + `}`))
	if err != nil {
		t.Fatal(err)
	}
	generic := &unstructured.Unstructured{}
	if err := generic.UnmarshalJSON(text); err != nil {
		t.Fatal(err)
	}
	typed, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), text)
	if err != nil {
		t.Fatal(err)
	}
	return generic, typed
}

const template = `template: {metadata: {labels: {app: web, tier: a}}, spec: {containers: [{name: c, image: app, ports: [{containerPort: 80}]}]}}`

func TestEveryRowOfTheTableIsUsed(t *testing.T) {
	rules := map[string]int{}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		defaulterOf(goType)
		if kind.Version == "v1" {
			rules[kind.GroupKind().String()] = len(guardsOf(kind.GroupKind(), goType))
		}
	}
	constants := map[string]int{}
	for goType, d := range defaulters.Range {
		if d := d.(*defaulter); d != nil {
			constants[TypeName(goType.(reflect.Type))] = len(d.constants)
			for _, c := range d.constants {
				copied := reflect.New(c.value.Type()).Elem()
				copyValue(copied, c.value)
				if !reflect.DeepEqual(copied.Interface(), c.value.Interface()) {
					t.Errorf("a default of %v was copied as %v", goType, copied)
				}
			}
		}
	}
	for name, fields := range Learnt().Defaults {
		if constants[name] != len(fields) {
			t.Errorf("%s uses %d of %d defaults", name, constants[name], len(fields))
		}
	}
	for kind, paths := range Learnt().Immutable {
		if rules[kind] != len(paths) {
			t.Errorf("%s uses %d of %d rules", kind, rules[kind], len(paths))
		}
	}
	for kind, paths := range excuses {
		for path := range paths {
			if _, known := Learnt().Immutable[kind][path]; !known {
				t.Errorf("%s has an excuse for %s, and no rule", kind, path)
			}
		}
	}
}

func TestDefaultKeepsWhatIsSet(t *testing.T) {
	_, got := parse(t, "apps/v1", "Deployment", `spec: {replicas: 0, strategy: {rollingUpdate: {maxSurge: 0}}, template: {spec: {containers: [{image: app}]}}}`)
	_, want := parse(t, "apps/v1", "Deployment", `spec: {replicas: 0, revisionHistoryLimit: 10, progressDeadlineSeconds: 600,
		strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}},
		template: {spec: {dnsPolicy: ClusterFirst, restartPolicy: Always, schedulerName: default-scheduler, securityContext: {}, terminationGracePeriodSeconds: 30,
			containers: [{image: app, imagePullPolicy: Always, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}]}}}`)
	for range 2 {
		Default(got)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	const (
		unbound   = `spec: {resources: {requests: {storage: 2Gi}}}`
		bound     = unbound + `, status: {phase: Bound, capacity: {storage: 2Gi}}`
		elsewhere = `template: {spec: {nodeSelector: {zone: a}}}`
	)
	for _, c := range []struct{ apiVersion, kind, was, now, blames string }{
		{"apps/v1", "Deployment", `spec: {selector: {matchLabels: {a: b}}}`, `spec: {selector: {matchLabels: {a: c}}}`, "spec.selector"},
		{"apps/v1", "Deployment", `spec: {replicas: 1}`, `spec: {replicas: 2}`, ""},
		{"apps/v1", "StatefulSet", `spec: {}`, `spec: {serviceName: a, podManagementPolicy: Parallel}`, "spec"},
		{"apps/v1", "StatefulSet", `spec: {}`, `spec: {volumeClaimTemplates: []}`, ""},
		{"v1", "Node", `spec: {}`, `spec: {providerID: a}`, ""},
		{"v1", "Node", `spec: {providerID: a}`, `spec: {}`, "spec.providerID"},
		{"v1", "Pod", `spec: {containers: [{image: "a:1"}]}`, `spec: {containers: [{image: "a:2"}]}`, ""},
		{"v1", "Pod", `spec: {containers: [{image: "a:1"}]}`, `spec: {containers: [{image: "a:1", args: [x]}]}`, "spec"},
		{"v1", "PersistentVolumeClaim", bound, `spec: {resources: {requests: {storage: 3Gi}}}`, ""},
		{"v1", "PersistentVolumeClaim", bound, `spec: {resources: {requests: {storage: 1Gi}}}`, "spec"},
		{"v1", "PersistentVolumeClaim", unbound, `spec: {resources: {requests: {storage: 3Gi}}}`, "spec"},
		{"batch/v1", "Job", `spec: {suspend: true}`, `spec: {` + elsewhere + `}`, ""},
		{"batch/v1", "Job", `spec: {}`, `spec: {` + elsewhere + `}`, "spec.template"},
	} {
		generic, was := parse(t, c.apiVersion, c.kind, c.was)
		_, now := parse(t, c.apiVersion, c.kind, c.now)
		Default(was)
		Default(now)
		blames := ""
		for _, err := range Refusals(generic.GroupVersionKind().GroupKind(), now, was) {
			blames += err.Field
		}
		if blames != c.blames {
			t.Errorf("%s from %s to %s: blames %q, want %q", c.kind, c.was, c.now, blames, c.blames)
		}
	}
}

func TestImmutable(t *testing.T) {
	const workload = `spec: {selector: {matchLabels: {app: web}}, ` + template + `}`
	for _, c := range []struct {
		apiVersion, kind, fields string
		fixed, free              string
	}{
		{"apps/v1", "Deployment", workload, "spec.selector.matchLabels.app", "spec.replicas"},
		{"apps/v1", "Deployment", workload, "spec.template.metadata.labels.app", "spec.template.metadata.labels.tier"},
		{"v1", "Pod", "spec: {}", "spec.containers[name=c].args", "spec.containers[name=c].image"},
		{"v1", "Node", "spec: {podCIDR: 10.1.0.0/24}", "spec.podCIDR", "spec.providerID"},
		{"v1", "Service", "spec: {}", "spec.clusterIPs", "spec.selector.app"},
		{"v1", "ConfigMap", "immutable: true", "data.a", "metadata.labels.a"},
		{"v1", "Secret", "immutable: false", "type", "data.a"},
		{"storage.k8s.io/v1", "StorageClass", "provisioner: p", "reclaimPolicy", "allowVolumeExpansion"},
	} {
		o, _ := parse(t, c.apiVersion, c.kind, c.fields)
		for text, want := range map[string]bool{c.fixed: true, c.free: false} {
			path, err := fieldpath.Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			if got := Immutable(o, path); got != want {
				t.Errorf("%s %s: got %t", c.kind, text, got)
			}
		}
	}
}

func BenchmarkDefault(b *testing.B) {
	_, sparse := parse(b, "apps/v1", "Deployment", `spec: {`+template+`}`)
	for b.Loop() {
		Default(sparse.DeepCopyObject())
	}
}
