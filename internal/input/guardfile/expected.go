// Package guardfile reads what racer guard takes: the manifests of a policy and
// its samples, and the file of expected tables.
package guardfile

import (
	"io"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/racer/racer/internal/deletion"
	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/spelling"
)

// Version is the format version of the expected tables that this release reads and writes.
const Version = 1

// Everyone names the row that holds for each user with no cell of their own on a path.
const Everyone = "*"

// Expected is the content of a file of expected tables.
type Expected struct {
	Version int `json:"version" yaml:"version"`
	// Namespace is where the objects go that name none.
	Namespace string `json:"namespace" yaml:"namespace,omitempty"`
	// BreakGlass is the merge patch after which the policy lets an object go.
	BreakGlass map[string]any `json:"breakGlass" yaml:"breakGlass,omitempty"`
	// Users needs only those who are more than the name of a row.
	Users []User `json:"users" yaml:"users,omitempty"`
	// Tables has one for each object, under the name that [World.Find] takes.
	Tables map[string]Table `json:"tables" yaml:"tables"`

	source *form.Source
}

// User is an identity that tries to delete.
type User struct {
	Name   string   `json:"name" yaml:"name"`
	Groups []string `json:"groups" yaml:"groups,flow,omitempty"`
	// OwnRoles leaves the user with the roles that the manifests bind, in place of cluster-admin.
	OwnRoles bool `json:"ownRoles" yaml:"ownRoles,omitempty"`
}

// Table has a row for each user.
type Table map[string]Row

// Row has one user's outcome on each path.
type Row map[deletion.Path]deletion.Outcome

// Load reads and checks a file of expected tables.
func Load(path string) (*Expected, error) {
	data, err := manifest.ReadFile(path)
	if err != nil {
		return nil, err
	}
	source, err := form.Parse(path, data, "a file of expected tables")
	if err != nil {
		return nil, err
	}
	if source.Fields["apiVersion"] != nil {
		return nil, source.Errorf(nil, "this is a Kubernetes manifest, not a file of expected tables")
	}
	e := &Expected{source: source}
	if err := source.Decode(Version, e); err != nil {
		return nil, err
	}
	return e, e.check()
}

func (e *Expected) check() error {
	named := map[string]bool{"": true, Everyone: true}
	for i, user := range e.Users {
		if named[user.Name] {
			return e.source.Errorf(form.Place{"users"}.Index(i), `each user needs a "name" of their own`)
		}
		named[user.Name] = true
	}
	if len(e.Tables) == 0 {
		return e.source.Errorf(nil, `it has no "tables", so it could not fail`)
	}
	for _, object := range e.Objects() {
		table, at := e.Tables[object], form.Place{"tables", object}
		if len(table) == 0 {
			return e.source.Errorf(at, "it has no row, so it could not fail")
		}
		for _, user := range slices.Sorted(maps.Keys(table)) {
			if err := e.checkRow(at.Key(user), user, table[user]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Expected) checkRow(at form.Place, user string, row Row) error {
	if user == "" || len(row) == 0 {
		return e.source.Errorf(at, "a row needs a user's name and at least one outcome")
	}
	for _, path := range slices.Sorted(maps.Keys(row)) {
		switch outcome := row[path]; {
		case !slices.Contains(deletion.Paths, path):
			return e.source.Errorf(at.Key(string(path)), "unknown path; %s", spelling.Suggest(path, deletion.Paths))
		case !slices.Contains(deletion.Outcomes, outcome):
			return e.source.Errorf(at.Key(string(path)), "unknown outcome %q; %s", outcome, spelling.Suggest(outcome, deletion.Outcomes))
		}
	}
	return nil
}

// Objects returns the names of the tables, sorted.
func (e *Expected) Objects() []string { return slices.Sorted(maps.Keys(e.Tables)) }

// Explain adds the file and line of an object's table to an error.
func (e *Expected) Explain(object string, err error) error {
	return e.source.Errorf(form.Place{"tables", object}, "%w", err)
}

// Paths returns the paths that any row names, in the order of a table's columns.
func (t Table) Paths() []deletion.Path {
	return slices.DeleteFunc(slices.Clone(deletion.Paths), func(path deletion.Path) bool {
		for _, row := range t {
			if row[path] != "" {
				return false
			}
		}
		return true
	})
}

// Write writes the file as YAML, in the current version.
func (e Expected) Write(w io.Writer) error {
	e.Version = Version
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(e); err != nil {
		return err
	}
	return encoder.Close()
}

// MarshalYAML puts a row on one line, in the order of a table's columns.
func (r Row) MarshalYAML() (any, error) {
	row := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for _, path := range deletion.Paths {
		if outcome, tried := r[path]; tried {
			row.Content = append(row.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: string(path)}, &yaml.Node{Kind: yaml.ScalarNode, Value: string(outcome)})
		}
	}
	return row, nil
}
