// Package racer holds the source that `racer check` links into a project. The library is package
// [github.com/racer/racer/harness].
package racer

import "embed"

// Source is for racer's own use. It is declared here because a package can embed only what lies below it.
// A pattern cannot leave out tests, so whoever unpacks it does.
//
//go:embed go.mod go.sum hack/versions.txt
//go:embed fakes/*.go fakes/internal/*/*.go
//go:embed harness/*.go harness/*/*.go
//go:embed internal/*/*.go internal/*/*/*.go internal/kinds/learnt.json
//go:embed reports/*.go reports/page.*
var Source embed.FS
