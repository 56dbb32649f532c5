package deletion

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Validate finds the mistakes that show without a server.
func (s *Spec) Validate() error {
	if len(s.Users) == 0 {
		return errors.New("it needs at least one user")
	}
	for i, user := range s.Users {
		switch {
		case user.Name == "" || s.userIndex(user.Name) != i:
			return fmt.Errorf("user %d needs a Name of its own", i+1)
		case strings.TrimSpace(user.Name) != user.Name || strings.ContainsFunc(user.Name, unicode.IsControl):
			return fmt.Errorf("the user name %q has a control character, or a space at one end", user.Name)
		}
	}
	for _, path := range s.Paths {
		if err := path.validate(); err != nil {
			return err
		}
	}
	if s.BreakGlass != "" {
		var patch map[string]json.RawMessage
		if err := json.Unmarshal([]byte(s.BreakGlass), &patch); err != nil || len(patch) == 0 {
			return fmt.Errorf("BreakGlass must be a JSON merge patch that sets something, and is %q", s.BreakGlass)
		}
	}
	return nil
}

// ValidateWants finds the wants that could never be met, or never fail.
func (s *Spec) ValidateWants(wants []Want) error {
	if len(wants) == 0 {
		return errors.New("it wants no outcome, so it could not fail")
	}
	for i, want := range wants {
		err := want.Path.validate()
		switch {
		case err != nil:
		case !slices.Contains(Outcomes, want.Outcome):
			err = fmt.Errorf("unknown outcome %q: want %s, %s or %s", want.Outcome, Deleted, Denied, Hangs)
		case want.User != "" && s.userIndex(want.User) < 0:
			err = fmt.Errorf("%q is not one of the Users", want.User)
		case len(s.Paths) > 0 && !slices.Contains(s.Paths, want.Path):
			err = fmt.Errorf("%s is not one of the Paths", want.Path)
		}
		if err != nil {
			return fmt.Errorf("want %d: %w", i+1, err)
		}
	}
	return nil
}

func (s *Spec) userIndex(name string) int {
	return slices.IndexFunc(s.Users, func(user User) bool { return user.Name == name })
}

func (p Path) validate() error {
	if !slices.Contains(Paths, p) {
		return fmt.Errorf("unknown path %q: want one of %v", p, Paths)
	}
	return nil
}
