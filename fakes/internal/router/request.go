package router

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/transport"
)

var admin = &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}

// userOf returns who makes a request, with the groups that a real server adds to an impersonated user.
func userOf(req *http.Request) user.Info {
	// The second header is how an authenticating proxy names a user.
	name := cmp.Or(req.Header.Get(transport.ImpersonateUserHeader), req.Header.Get("X-Remote-User"))
	if name == "" {
		return admin
	}
	groups := slices.Clone(req.Header.Values(transport.ImpersonateGroupHeader))
	if namespace, _, err := serviceaccount.SplitUsername(name); err == nil && len(groups) == 0 {
		groups = serviceaccount.MakeGroupNames(namespace)
	}
	implied := user.AllAuthenticated
	if name == user.Anonymous {
		implied = user.AllUnauthenticated
	}
	if !slices.Contains(groups, implied) && !slices.Contains(groups, user.AllUnauthenticated) {
		groups = append(groups, implied)
	}
	return &user.DefaultInfo{Name: name, UID: req.Header.Get(transport.ImpersonateUIDHeader), Groups: groups}
}

// untimed is a context that no timeout ends, such as the 34 seconds that the
// handlers give a write, or a webhook's timeoutSeconds. context.WithTimeout sets
// no timer under a parent whose deadline comes first, and this one never acts on its own.
type untimed struct{ context.Context }

func (untimed) Deadline() (time.Time, bool) { return time.Time{}, true }
