package project

import (
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/internal/kube"
)

func stepNames(cycle LifeCycle) string {
	var names []string
	for _, step := range cycle.Steps {
		names = append(names, step.Name)
	}
	return strings.Join(names, "; ")
}

func TestChangesKeepToTheSchema(t *testing.T) {
	const fixed = "x-kubernetes-validations: [{rule: self == oldSelf}]"
	for _, c := range []struct{ properties, spec, want string }{
		{"size: {type: integer, default: 1, maximum: 1}", "{}", `{"size":0} {"size":1}`},
		{"replicas: {type: integer, " + fixed + "}, shardCount: {type: integer}", "{replicas: 1, shardCount: 3}", `{"shardCount":4} {"shardCount":3}`},
		{"replicas: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}", "{replicas: 1}", ""},
		{"replicas: {type: integer, enum: [1, 3]}", "{replicas: 1}", `{"replicas":3} {"replicas":1}`},
		{"nodesPerRack: {type: integer}, tokensPerNode: {type: integer}", "{nodesPerRack: 1, tokensPerNode: 8}", `{"nodesPerRack":2} {"nodesPerRack":1}`},
		{"replicas: {type: integer}", "{}", `{"replicas":2} {"replicas":null}`},
		{"suspend: {type: boolean}, tlsEnabled: {type: boolean}", "{tlsEnabled: true}", `{"tlsEnabled":false} {"tlsEnabled":true}`},
		{"enabled: {type: boolean, " + fixed + "}, maxSize: {type: integer}", "{enabled: true, maxSize: 1}", ""},
		{
			"pools: {type: array, items: {type: object, properties: {id: {type: string}, size: {type: integer}}}}", "{pools: [{id: a, size: 1}, {id: b}]}",
			`{"pools":[{"id":"a","size":2},{"id":"b"}]} {"pools":[{"id":"a","size":1},{"id":"b"}]}`,
		},
	} {
		p := find(t, files{"deploy/crd.yaml": crd("Widget", "properties: {"+c.properties+"}"), "config/samples/w.yaml": object("Widget", "w", c.spec)})
		var got []string
		for _, step := range p.LifeCycles[0].Steps {
			if step.Patch != nil {
				got = append(got, strings.TrimSuffix(strings.TrimPrefix(string(step.Patch.Merge), `{"spec":`), "}"))
			}
		}
		same(t, strings.Join(got, " "), c.want)
	}
}

func TestAScaffoldIsFilled(t *testing.T) {
	p := find(t, files{
		"config/samples/w.yaml": object("Widget", "w", "# TODO"),
		"deploy/crd.yaml": crd("Widget", `required: [at, disk, hosts, mode, size, tier], properties: {
  at: {type: string, format: date-time}, disk: {type: string, pattern: "Gi$"}, hosts: {type: array, items: {type: string}}, note: {type: string},
  mode: {type: string, enum: [a, b]}, size: {type: integer, minimum: 2, exclusiveMinimum: true}, tier: {type: string, default: gold}}`),
	})
	same(t, string(kube.JSON(must(kube.Decode(p.LifeCycles[0].Steps[0].Create[0])).Object["spec"])),
		`{"at":"2030-01-01T00:00:00Z","disk":"1Gi","hosts":["sample"],"mode":"a","size":3,"tier":"gold"}`)
}

const anything = "x-kubernetes-preserve-unknown-fields: true"

func TestSamplesThatReferToEachOther(t *testing.T) {
	p := find(t, files{
		"deploy/crd.yaml":       crd("Widget", anything) + "\n---\n" + crd("WidgetTemplate", anything),
		"config/samples/w.yaml": object("Widget", "w", "{templateRef: {name: t}, secretName: s, title: other}"),
		"config/samples/t.yaml": object("WidgetTemplate", "t", "{size: 1}"),
		"config/samples/s.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: other}}\n---\nno: manifest",
		"deploy/operator.yaml":  deployment("operator", "env: [{name: WATCH_NAMESPACE, value: team}]"),
	})
	same(t, len(p.LifeCycles), 1)
	same(t, stepNames(p.LifeCycles[0]), "create WidgetTemplate team/t and Widget team/w; set WidgetTemplate team/t's spec.size to 2; "+
		"set WidgetTemplate team/t's spec.size back to 1; delete them; create them again")
	var given []string
	for _, o := range p.LifeCycles[0].Given {
		given = append(given, kube.RefOf(o.Unstructured).String())
	}
	same(t, given, []string{"Namespace team", "Secret team/s"})
}

func TestTheBuiltInObjectsOfANamedFileAreGiven(t *testing.T) {
	text := object("Widget", "w", "replicas: 1") + "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: app}}"
	for settings, want := range map[string]int{"version: 1": 0, "version: 1\nsamples: [config/samples/w.yaml]": 1} {
		same(t, len(find(t, files{"config/samples/w.yaml": text, "racer.yaml": settings}).LifeCycles[0].Given), want)
	}
}

func TestSamplesOfANamedFileThatShareAnObjectMeet(t *testing.T) {
	p := find(t, files{
		"deploy/crd.yaml": crd("Widget", anything) + "\n---\n" + crd("WidgetTemplate", anything), "racer.yaml": "version: 1\nsamples: [all.yaml]",
		"all.yaml": strings.Join([]string{
			object("WidgetTemplate", "t", "{}"), object("Widget", "a", "{templateRef: {name: t}}"), object("Widget", "b", "{templateRef: {name: t}}"), object("Widget", "c", "{}"),
		}, "\n---\n"),
	})
	var created []int
	for _, cycle := range p.LifeCycles {
		created = append(created, len(cycle.Steps[0].Create))
	}
	slices.Sort(created)
	same(t, created, []int{1, 2, 3})
}

func TestAFewOfManySamples(t *testing.T) {
	many := files{"deploy/crd.yaml": crd("Widget", anything), "config/samples/w.yaml": "", "examples/kustomization.yaml": "patches: [{path: p.yaml}]"}
	for name, spec := range map[string]string{"a": "{a: 1, b: 1}", "b": "{a: 1}", "c": "{a: 22222}", "d": "{c: 1, d: 1}", "p": "{}"} {
		many["examples/"+name+".yaml"] = object("Widget", name, spec)
	}
	p := find(t, many)
	var names []string
	for _, cycle := range p.LifeCycles {
		names = append(names, cycle.Name)
	}
	same(t, names, []string{"examples/b.yaml", "examples/d.yaml", "examples/a.yaml"})
	same(t, p.Notes, []string{"left out 1 sample of Widget, since at most 3 unlike ones are raced unless racer.yaml names more: examples/c.yaml"})
}

func TestAnOutdatedExampleOfOneKindDoesNotStopTheOthers(t *testing.T) {
	many := files{"deploy/gadget.yaml": crd("Gadget", "properties: "+sizeAndPause), "examples/g.yaml": object("Gadget", "g", "renamed: 1")}
	for _, name := range []string{"a", "b"} {
		many["examples/"+name+".yaml"] = object("Widget", name, "replicas: 1")
	}
	if p := find(t, many); len(p.LifeCycles) == 0 || !strings.Contains(strings.Join(p.Notes, ""), `Gadget g: unknown field "spec.renamed"`) {
		t.Errorf("got %s", p)
	}
}

func TestAScaffoldGivesWayToASampleThatSomeoneWrote(t *testing.T) {
	for written, want := range map[string]string{"replicas: 1": "create Widget default/written", "replicas: many": "create Widget default/w"} {
		p := find(t, files{"config/samples/w.yaml": object("Widget", "w", ""), "site/guide/w.yaml": object("Widget", "written", written)})
		if len(p.LifeCycles) != 1 {
			t.Fatalf("with %q there are %d life cycles", written, len(p.LifeCycles))
		}
		same(t, p.LifeCycles[0].Steps[0].Name, want)
	}
}

func TestStepsFollowTheSampleThatTheyAreAbout(t *testing.T) {
	p := find(t, files{"config/samples/x.yaml": object("Widget", "xyz", "replicas: 1"), "racer.yaml": `version: 1
steps:
  - {name: grow, target: {kind: widgets, name: xyz}, patch: {spec: {replicas: 5}}}
  - {name: configure, create: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: c-}}}
  - {name: evict, delete: {kind: Pod, name: xyz-0}}
  - {name: end, sample: config/samples/w.yaml, delete: {kind: Widget, name: w}}
`})
	same(t, stepNames(p.LifeCycles[0]), "create Widget default/w; end; create it again")
	same(t, stepNames(p.LifeCycles[1]), "create Widget default/xyz; grow; configure; evict; set spec.replicas to 6; set spec.replicas back to 5; "+
		"set spec.paused to true; set spec.paused back to false; delete it; create it again")
	same(t, p.LifeCycles[1].Steps[3].Delete, []kube.Ref{{Kind: "Pod", Namespace: "default", Name: "xyz-0"}})
}

func TestStepsAloneAreALifeCycle(t *testing.T) {
	p := find(t, files{"config/samples/w.yaml": "", "racer.yaml": "version: 1\nsteps: [{name: configure, create: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}}]"})
	same(t, stepNames(p.LifeCycles[0]), "configure")
	same(t, p.LifeCycles[0].Example, false)
}

func TestAControllerOfBuiltInKinds(t *testing.T) {
	p := find(t, files{"deploy/crd.yaml": "", "racer.yaml": "version: 1\nsamples: [app.yaml]", "app.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: 1}}"})
	same(t, stepNames(p.LifeCycles[0]), "create Deployment default/a; set spec.replicas to 2; set spec.replicas back to 1; delete it; create it again")
}

// withRule finds a project whose role has one rule, and whose sample has that spec.
func withRule(t *testing.T, rule, spec, settings string) *Project {
	t.Helper()
	return find(t, files{
		"deploy/crd.yaml": crd("Widget", anything), "config/samples/w.yaml": object("Widget", "w", spec), "racer.yaml": settings,
		"deploy/role.yaml": "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: cluster-admin}, rules: [" + rule + "]}",
	})
}

func TestAnOperatorThatWritesNodesGetsThoseThatItsSampleAsksFor(t *testing.T) {
	nodes := func(verb, spec, settings string) (given []string) {
		for _, o := range withRule(t, "{apiGroups: [''], resources: [nodes], verbs: ["+verb+"]}", spec, settings).LifeCycles[0].Given {
			given = append(given, o.GetName()+o.GetLabels()["role"])
		}
		return given
	}
	same(t, nodes("patch", "{nodeName: one, nodes: [one, two, not a name], nodePool: three}", ""), []string{"one", "two"})
	same(t, nodes("update", "nodeSelector: {matchLabels: {role: x}}", ""), []string{"racer-nodex"})
	same(t, nodes("update", "nodeSelector: {role: z}", ""), []string{"racer-nodez"})
	same(t, nodes("list", "nodeName: one", ""), nil)
	same(t, nodes("patch", "nodeName: one", "version: 1\ngiven: [{apiVersion: v1, kind: Node, metadata: {name: mine}}]"), []string{"mine"})
}

func TestAnOperatorThatLooksForAStorageClassGetsOne(t *testing.T) {
	classes := func(resource, spec, settings string) (given []string) {
		for _, o := range withRule(t, "{apiGroups: ['*'], resources: ["+resource+"], verbs: [list]}", spec, settings).LifeCycles[0].Given {
			given = append(given, o.GetName()+" "+o.GetAnnotations()["storageclass.kubernetes.io/is-default-class"])
		}
		return given
	}
	same(t, classes("storageclasses", "size: 1", ""), []string{"standard true"})
	same(t, classes("storageclasses", "{data: {storageClassName: fast}, logs: {storageClass: slow}}", ""), []string{"fast true", "slow "})
	same(t, classes("'*'", "storageClassName: fast", ""), nil)
	same(t, classes("storageclasses", "size: 1", "version: 1\ngiven: [{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: mine}, provisioner: a}]"), []string{"mine "})
}

func TestAFieldMayNameABuiltInKindByAnyOfItsWords(t *testing.T) {
	p := find(t, files{
		"deploy/crd.yaml": crd("Widget", anything), "config/samples/w.yaml": object("Widget", "w", "{customConfig: a, pvcName: b, title: c}"),
		"config/samples/others.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: b}}\n---\n" +
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}",
	})
	var given []string
	for _, o := range p.LifeCycles[0].Given {
		given = append(given, o.GetName())
	}
	same(t, given, []string{"a", "b"})
}
