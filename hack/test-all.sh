#!/usr/bin/env bash
# Runs the tests that need more than Go, passing its arguments on to `go test`.
# `make test-all` runs it through with-controlplane.sh, after `make test`.
source "$(dirname "$0")/common.sh"
cd "$root"

missing=
for program in kube-controller-manager kubectl helm; do
	have "$program" || missing="$missing\n  $program: install micromamba, which then gets it from conda-forge"
done
have chromium || have chromium-browser || have google-chrome || missing="$missing\n  chromium: install it with your system's package manager"
[ "$(go env CGO_ENABLED)" = 1 ] || missing="$missing\n  cgo, for the race detector: install a C compiler, and leave CGO_ENABLED unset"
[ -z "$missing" ] || die "$(printf 'these tests need what is missing here:%b' "$missing")"

racer=$(go list -m)
flags=("$@")
failed=

# step TITLE MODULE ARGUMENT... runs `go test` in a module. `make lint` vets, so this does not.
step() {
	local title=$1 module=$2 start=$SECONDS
	shift 2
	say "Testing $title"
	go -C "$module" test -vet=off -timeout 30m ${flags[@]+"${flags[@]}"} "$@" || failed="$failed\n  $title"
	say "That took $((SECONDS - start)) s"
}

step "the test module" test ./...
step "the engine on envtest" test -run 'OnEitherBackend$' "$racer/harness" "$racer/harness/drivers" -backend=envtest
step "the example operator" examples/operator ./...
step "the upstream module" scenarios/upstream ./...

[ -z "$failed" ] || die "$(printf 'these failed:%b' "$failed")"
