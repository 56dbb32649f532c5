package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/install"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/projectfile"
	"github.com/racer/racer/internal/input/scenariofile"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/project/steps"
)

// draft is a life cycle up to the end of the steps of racer.yaml.
type draft struct {
	group []*sample
	// live has the objects that exist by then, as the user has written them.
	live map[kube.Ref]*kube.Object
	own  []steps.Step
	// created are the objects of those steps.
	created []manifest.Object
}

func (p *Project) addLifeCycles(t *tree) error {
	given, err := p.File.Scenario().Objects(form.Place{"given"}, p.File.Given...)
	if err != nil {
		return err
	}
	if err := manifest.Validate(given, p.Install.CRDs, nil); err != nil {
		return err
	}
	kinds := p.kinds(given)
	if p.Rules, err = p.File.Scenario().Rules(kinds); err != nil {
		return err
	}
	s, err := p.readSamples(t, kinds)
	if err != nil {
		return err
	}
	home := p.namespaceFor(schema.GroupKind{})
	if len(s.samples) > 0 {
		home = p.namespaceFor(s.samples[0].kind())
	}
	for _, o := range given {
		s.place(o, home)
	}
	existing := refsOf(slices.Concat(given, p.Install.Objects))
	groups, err := s.choose(existing)
	if err != nil {
		return err
	}
	creates := slices.ContainsFunc(p.File.Steps, func(step projectfile.Step) bool { return step.Create != nil })
	if len(groups) == 0 && len(given) == 0 && !creates {
		return p.noSamples()
	} else if len(groups) == 0 {
		groups = [][]*sample{nil}
	}
	var drafts []*draft
	for _, group := range groups {
		d := &draft{group: group, live: map[kube.Ref]*kube.Object{}}
		for _, o := range slices.Concat(p.Install.Objects, given, s.givenFor(group)) {
			d.live[kube.RefOf(o.Unstructured)] = o.Unstructured
		}
		for _, one := range group {
			d.live[one.ref()] = one.Unstructured
		}
		drafts = append(drafts, d)
	}
	if err := s.addOwnSteps(drafts, given, home); err != nil {
		return err
	}
	for _, d := range drafts {
		example := len(d.group) > 0 && d.root().source > samplesFolder && !s.isAskedFor(d.root())
		cycle := LifeCycle{Name: d.name(drafts), Steps: d.steps(), Example: example}
		if cycle.Given, err = s.given(d, given); err != nil {
			return err
		}
		p.LifeCycles = append(p.LifeCycles, cycle)
	}
	return nil
}

func (p *Project) noSamples() error {
	problem := "found no sample: the manifests have no CRD, so racer cannot tell which objects the operator is about"
	if len(p.Install.CRDs) > 0 {
		where := cmp.Or(strings.Join(p.File.Samples, ", "), "config/samples, examples or elsewhere")
		problem = strings.Join(append([]string{"found no sample to race in " + where}, p.Notes...), "; ")
	}
	return p.unsettled(problem, "samples: [path/to/sample.yaml]")
}

func refsOf(objects []manifest.Object) map[kube.Ref]bool {
	refs := map[kube.Ref]bool{}
	for _, o := range objects {
		refs[kube.RefOf(o.Unstructured)] = true
	}
	return refs
}

func (s *shelf) givenFor(group []*sample) (objects []manifest.Object) {
	for _, one := range group {
		for _, needed := range s.needs(one) {
			objects = append(objects, needed.Object)
		}
	}
	return objects
}

// given returns each object once, after the namespaces that they and the steps need.
func (s *shelf) given(d *draft, own []manifest.Object) ([]manifest.Object, error) {
	have, objects := refsOf(slices.Concat(s.Install.Objects, own, d.created)), slices.Clone(own)
	add := func(o manifest.Object) {
		if ref := kube.RefOf(o.Unstructured); !have[ref] {
			have[ref], objects = true, append(objects, o)
		}
	}
	for _, o := range s.givenFor(d.group) {
		add(o)
	}
	if err := manifest.Validate(objects[len(own):], nil, nil); err != nil {
		return nil, err
	}
	// What the project or the user has of a kind takes the place of what any cluster would have.
	made := slices.Concat(s.Install.Objects, objects, d.created)
	for _, usual := range slices.Concat(s.nodesFor(d.group), s.storageClassesFor(d.group)) {
		if !slices.ContainsFunc(made, func(o manifest.Object) bool { return o.GetKind() == usual.GetKind() }) {
			add(usual)
		}
	}
	users := slices.Concat(objects, d.created)
	for _, one := range d.group {
		users = append(users, one.Object)
	}
	for _, o := range users {
		if !slices.Contains([]string{"", metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}, o.GetNamespace()) {
			add(install.Namespace(o.GetNamespace(), o.Origin))
		}
	}
	isNamespace := func(o manifest.Object) bool { return o.GroupVersionKind().GroupKind() == kube.NamespaceKind }
	return append(filter(objects, isNamespace), slices.DeleteFunc(objects, isNamespace)...), nil
}

func (d *draft) root() *sample { return d.group[len(d.group)-1] }

func (d *draft) name(all []*draft) string {
	if len(d.group) == 0 {
		return scenariofile.ProjectFile
	}
	name, root := d.root().file, d.root()
	if slices.ContainsFunc(all, func(other *draft) bool { return other != d && other.root().file == name }) {
		name = fmt.Sprintf("%s (%s)", name, root.ref())
	}
	// Two versions of one object.
	if twins := filter(all, func(other *draft) bool { return other.root().file == root.file && other.root().ref() == root.ref() }); len(twins) > 1 {
		name = fmt.Sprintf("%s %d", name, slices.Index(twins, d)+1)
	}
	return name
}

func (d *draft) steps() []steps.Step {
	if len(d.group) == 0 {
		return d.own
	}
	var (
		objects []json.RawMessage
		refs    []kube.Ref
		changes []steps.Step
	)
	for _, one := range d.group {
		objects = append(objects, kube.JSON(one.Object.Object))
	}
	for _, one := range slices.Backward(d.group) {
		o, prefix := d.live[one.ref()], ""
		if o == nil {
			continue
		}
		if one != d.root() {
			prefix = one.ref().String() + "'s "
		}
		refs, changes = append(refs, one.ref()), append(changes, changesOf(o, one.schema, prefix)...)
	}
	what, them := d.root().ref().String(), "it"
	if more := len(d.group) - 1; more == 1 {
		what, them = fmt.Sprintf("%s and %s", d.group[0].ref(), what), "them"
	} else if more > 1 {
		what, them = fmt.Sprintf("%s and the %d objects that it needs", what, more), "them"
	}
	all := slices.Concat([]steps.Step{{Name: "create " + what, Create: objects}}, d.own, changes)
	if len(refs) > 0 {
		all = append(all, steps.Step{Name: "delete " + them, Delete: refs})
	}
	return append(all, steps.Step{Name: "create " + them + " again", Create: objects})
}
