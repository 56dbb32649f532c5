package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/harness/deletionguard"
	"github.com/racer/racer/internal/deletion"
	"github.com/racer/racer/internal/input/guardfile"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/spelling"
	"github.com/racer/racer/reports"
)

type guardFlags struct {
	users, objects, paths, crds []string
	name, namespace, breakGlass string
	expected, newExpected       string
	ownRoles                    bool
}

func addGuardFlags(cmd *cobra.Command) *guardFlags {
	f, flags := &guardFlags{}, cmd.Flags()
	flags.StringArrayVar(&f.users, "user", nil, "try as the user `NAME[,GROUP]...`")
	flags.BoolVar(&f.ownRoles, "own-roles", false, "give each --user only the roles that the manifests bind, in place of cluster-admin")
	flags.StringArrayVar(&f.objects, "object", nil, "try to delete `KIND[/NAMESPACE]/NAME` too (default without --expect: each object that a policy matches)")
	flags.StringSliceVar(&f.paths, "path", nil, "try these `PATHS`, besides those of --expect (default with neither: all that apply)")
	flags.StringVar(&f.breakGlass, "break-glass", "", "the `JSON` merge patch after which the policy lets an object go")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "put the objects that name no namespace in `NAMESPACE` (default \"default\")")
	flags.StringArrayVar(&f.crds, "crds", nil, "take only the CRDs from `PATH`, such as config/crd")
	flags.StringVar(&f.expected, "expect", "", "fail where a table differs from the one in `FILE`")
	flags.StringVar(&f.newExpected, "write-expect", "", "accept the tables as they are, and write them to `FILE`")
	flags.StringVar(&f.name, "name", "guard", "start the name of each table in reports and baselines with `NAME`")
	return f
}

// guardPlan is what the flags, the manifests and the expected tables ask for together.
type guardPlan struct {
	// settings is the file of --expect, or an empty one, with the flags laid over it.
	settings *guardfile.Expected
	world    *guardfile.World
	surveys  []*survey
}

// survey is the making of one object's table.
type survey struct {
	object string
	guard  deletionguard.Guard
	wants  []deletionguard.Cell
	given  []manifest.Object
}

// plan finds every mistake that shows without a server.
func (f *guardFlags) plan(cmd *cobra.Command, files []string, stdin io.Reader) (p *guardPlan, err error) {
	if err := f.check(cmd); err != nil {
		return nil, err
	}
	p = &guardPlan{}
	if p.settings, err = f.settings(); err != nil {
		return nil, err
	}
	if p.world, err = f.world(files, stdin, cmp.Or(p.settings.Namespace, metav1.NamespaceDefault)); err != nil {
		return nil, err
	}
	if err := f.addSurveys(p); err != nil {
		return nil, errors.New(strings.Join(append([]string{err.Error()}, p.world.Notes...), "\n"))
	}
	return p, cmp.Or(p.checkNothingIsDropped(f.newExpected), p.checkNamespace(f.newExpected != ""))
}

// checkNamespace refuses a gate that passes whatever the policy says, only because nobody chose a namespace.
func (p *guardPlan) checkNamespace(recording bool) error {
	for _, s := range p.surveys {
		for _, path := range []deletionguard.Path{deletionguard.ByNamespace, deletionguard.ByNamespaceNoSA} {
			expectsDenial := slices.ContainsFunc(s.wants, func(c deletionguard.Cell) bool { return c.Path == path && c.Outcome == deletionguard.Denied })
			gated := expectsDenial || recording && s.tries(guardfile.Everyone, deletion.Path(path))
			if gated && p.settings.Namespace == "" && s.guard.Object.GetNamespace() == metav1.NamespaceDefault {
				return fmt.Errorf("%s: Kubernetes never lets the namespace default be deleted, so the path %s would be denied whatever the policy says. "+
					"Name the namespace that it is installed in with -n, even if that is default", s.object, path)
			}
		}
	}
	return nil
}

// checkNothingIsDropped refuses to replace a file of expected tables by one that would judge less.
func (p *guardPlan) checkNothingIsDropped(path string) error {
	earlier, err := guardfile.Load(path)
	if err != nil {
		return nil //nolint:nilerr // There is no such file yet, or it is empty.
	}
	for _, name := range earlier.Objects() {
		object, _ := p.world.Find(name)
		i := slices.IndexFunc(p.surveys, func(s *survey) bool { return s.guard.Object == object.Unstructured })
		for _, user := range slices.Sorted(maps.Keys(earlier.Tables[name])) {
			for _, way := range slices.Sorted(maps.Keys(earlier.Tables[name][user])) {
				if i < 0 || !p.surveys[i].tries(user, way) {
					return fmt.Errorf("--write-expect would drop what %s expects of %s for %q on the path %s. "+
						"To try that too, add --expect %[1]s; or take it out of the file", path, name, user, way)
				}
			}
		}
	}
	return nil
}

func (s *survey) tries(user string, path deletion.Path) bool {
	tried := slices.Contains(s.guard.Paths, deletionguard.Path(path)) || len(s.guard.Paths) == 0 && (path != deletion.Path(deletionguard.ByBreakGlass) || s.guard.BreakGlass != "")
	return tried && (user == guardfile.Everyone || slices.ContainsFunc(s.guard.Users, func(u deletionguard.User) bool { return u.Name == user }))
}

func (f *guardFlags) check(cmd *cobra.Command) error {
	// An unset shell variable must not turn a gate into a mere table.
	for _, name := range []string{"expect", "write-expect", "break-glass", "namespace", "name"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("the value of --%s is empty", name)
		}
	}
	for _, word := range f.paths {
		if path := deletion.Path(word); !slices.Contains(deletion.Paths, path) {
			return fmt.Errorf("--path %q: %s", path, spelling.Suggest(path, deletion.Paths))
		}
	}
	if info, err := os.Stat(f.newExpected); err == nil && info.Size() > 0 {
		if _, err := guardfile.Load(f.newExpected); err != nil {
			return fmt.Errorf("--write-expect replaces only a file of expected tables: %w", err)
		}
	}
	return nil
}

func (f *guardFlags) settings() (settings *guardfile.Expected, err error) {
	settings = &guardfile.Expected{}
	if f.expected != "" {
		if settings, err = guardfile.Load(f.expected); err != nil {
			return nil, err
		}
	}
	settings.Namespace = cmp.Or(f.namespace, settings.Namespace)
	if f.breakGlass != "" {
		var patch map[string]any
		if utiljson.Unmarshal([]byte(f.breakGlass), &patch) != nil || len(patch) == 0 {
			return nil, errors.New(`--break-glass: want a JSON merge patch, such as {"metadata":{"annotations":{"example.com/allow-deletion":"true"}}}`)
		}
		settings.BreakGlass = patch
	}
	for _, text := range f.users {
		words := strings.Split(text, ",")
		switch {
		case slices.Contains(words, "") || words[0] == guardfile.Everyone:
			return nil, fmt.Errorf("--user %q: want a name, and then any groups after commas", text)
		case slices.ContainsFunc(settings.Users, func(other guardfile.User) bool { return other.Name == words[0] }):
			return nil, fmt.Errorf("--user %q: that user is given twice", text)
		}
		settings.Users = append(settings.Users, guardfile.User{Name: words[0], Groups: words[1:], OwnRoles: f.ownRoles})
	}
	if f.ownRoles && len(f.users) == 0 {
		return nil, errors.New(`--own-roles is for the users of --user; in a file, give a user "ownRoles: true"`)
	}
	return settings, nil
}

func (f *guardFlags) world(files []string, stdin io.Reader, namespace string) (*guardfile.World, error) {
	objects, err := manifest.Read(files, stdin, f.expected, f.newExpected)
	if err != nil {
		return nil, err
	}
	crds, err := manifest.ReadCRDs(f.crds)
	if err != nil {
		return nil, fmt.Errorf("--crds: %w", err)
	}
	if len(crds) == 0 && len(f.crds) > 0 {
		return nil, errors.New("--crds: there is no CustomResourceDefinition in them")
	}
	return guardfile.NewWorld(append(crds, objects...), namespace)
}

// addSurveys adds one for each expected table, and then one for each other object that is asked for.
func (f *guardFlags) addSurveys(p *guardPlan) error {
	for _, name := range p.settings.Objects() {
		object, err := p.world.Find(name)
		if err == nil && p.has(object) {
			err = errors.New("another table is of the same object")
		}
		if err == nil {
			err = f.addSurvey(p, object, p.settings.Tables[name])
		}
		if err != nil {
			return p.settings.Explain(name, err)
		}
	}
	others, err := f.otherObjects(p)
	if err != nil {
		return err
	}
	for _, object := range others {
		if p.has(object) {
			continue
		}
		if err := f.addSurvey(p, object, nil); err != nil {
			return err
		}
	}
	return nil
}

func (f *guardFlags) otherObjects(p *guardPlan) (objects []manifest.Object, err error) {
	for _, name := range f.objects {
		object, err := p.world.Find(name)
		if err != nil {
			return nil, fmt.Errorf("--object %q: %w", name, err)
		}
		objects = append(objects, object)
	}
	if len(objects)+len(p.surveys) > 0 {
		return objects, nil
	}
	if objects, err = p.world.Guarded(); err == nil && len(objects) == 0 {
		err = errors.New("no ValidatingAdmissionPolicy in the manifests matches DELETE of an object in them. " +
			"Add a sample object and its CRD (helm template needs --include-crds), or name an object with --object")
	}
	return objects, err
}

func (f *guardFlags) addSurvey(p *guardPlan, object manifest.Object, table guardfile.Table) error {
	s := &survey{object: p.world.Name(object), given: p.world.Objects, guard: deletionguard.Guard{Object: object.Unstructured}}
	for _, o := range p.world.Objects {
		if o != object {
			s.guard.Given = append(s.guard.Given, o.Unstructured)
		}
	}
	for _, user := range p.settings.Users {
		s.guard.Users = append(s.guard.Users, deletionguard.User(user))
	}
	for _, path := range f.paths {
		s.guard.Paths = append(s.guard.Paths, deletionguard.Path(path))
	}
	s.expect(table)
	if f.newExpected != "" {
		s.wants = nil
	}
	if len(p.settings.BreakGlass) > 0 {
		patch, err := json.Marshal(p.settings.BreakGlass)
		if err != nil {
			return err
		}
		s.guard.BreakGlass = string(patch)
	}
	switch {
	case len(s.guard.Users) == 0:
		return errors.New("there is nobody to try as: name a user with --user")
	case s.guard.BreakGlass == "" && slices.Contains(s.guard.Paths, deletionguard.ByBreakGlass):
		return errors.New(`the path break-glass needs a patch: give --break-glass, or "breakGlass" in the file of --expect`)
	}
	p.surveys = append(p.surveys, s)
	return nil
}

// expect adds the table's users, paths and outcomes. No flag can take one away, so no cell goes unjudged.
func (s *survey) expect(table guardfile.Table) {
	for _, path := range table.Paths() {
		s.guard.Paths = append(s.guard.Paths, deletionguard.Path(path))
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		user := name
		if name == guardfile.Everyone {
			user = ""
		} else if !slices.ContainsFunc(s.guard.Users, func(other deletionguard.User) bool { return other.Name == name }) {
			s.guard.Users = append(s.guard.Users, deletionguard.User{Name: name})
		}
		for _, path := range slices.Sorted(maps.Keys(table[name])) {
			s.wants = append(s.wants, deletionguard.Cell{User: user, Path: deletionguard.Path(path), Outcome: deletionguard.Outcome(table[name][path])})
		}
	}
}

func (p *guardPlan) has(object manifest.Object) bool {
	return slices.ContainsFunc(p.surveys, func(s *survey) bool { return s.guard.Object == object.Unstructured })
}

func (p *guardPlan) judges() bool {
	return slices.ContainsFunc(p.surveys, func(s *survey) bool { return len(s.wants) > 0 })
}

// record writes the report's tables as the expected ones.
func (p *guardPlan) record(a *app, path string, report *reports.Report) (trouble []error) {
	if slices.ContainsFunc(report.Scenarios, hasNoTable) {
		a.say("%s was not written: a table is missing.", path)
		return nil
	}
	file := *p.settings
	file.Users = slices.DeleteFunc(slices.Clone(file.Users), func(user guardfile.User) bool { return len(user.Groups) == 0 && !user.OwnRoles })
	file.Tables = map[string]guardfile.Table{}
	for i, result := range report.Scenarios {
		table := guardfile.Table{}
		for _, cell := range result.DeletionTable.Deletions {
			if table[cell.User] == nil {
				table[cell.User] = guardfile.Row{}
			}
			table[cell.User][deletion.Path(cell.Path)] = deletion.Outcome(cell.Outcome)
		}
		file.Tables[p.surveys[i].object] = table
	}
	if err := reports.WriteFile(path, file.Write); err != nil {
		return []error{err}
	}
	a.say("Wrote the expected tables to %s.", path)
	return nil
}
